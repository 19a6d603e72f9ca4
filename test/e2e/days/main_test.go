// Package days_test drives the binary through whole days: strategies, cuts, files, receipts and commands.
package days_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/lakefs"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

const day1, day2, day3, day4 = "2020-06-14", "2020-06-15", "2020-06-16", "2020-06-17"

type config = daybooktest.Config

func TestMain(m *testing.M) { mysqltest.Main(m) }

// eachVersion runs a test of what depends on the server's version.
func eachVersion(t *testing.T, test func(t *testing.T, version string)) {
	t.Parallel()
	for _, version := range mysqltest.Versions() {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, version)
		})
	}
}

// anyVersion is for a test of what does not.
func anyVersion() string { return mysqltest.Versions()[0] }

// site is a database, and an instance that lands it.
type site struct {
	*daybooktest.Daybook
	t        *testing.T
	server   *mysqltest.Server
	database string
}

// newSite runs a script in a new database of a shared server. The settings are YAML.
func newSite(t *testing.T, version, script, settings string) *site {
	t.Helper()
	return newSiteOn(t, mysqltest.Shared(t, version), script, settings)
}

func newSiteOn(t *testing.T, server *mysqltest.Server, script, settings string) *site {
	t.Helper()
	s := &site{t: t, server: server, database: server.NewDatabase(t)}
	s.Daybook = daybooktest.New(t, daybooktest.Local, server.URL(s.database))
	s.ConfigureYAML(t, settings)
	s.exec(script)
	return s
}

func (s *site) exec(script string) {
	s.t.Helper()
	s.server.Exec(s.t, s.database, script)
}

// selected is what MySQL holds now.
func (s *site) selected(table, where string, columns ...string) oracle.Table {
	s.t.Helper()
	return oracle.Select(s.t, s.server.DB, oracle.Query{Database: s.database, Table: table, Where: where, Columns: columns})
}

// equalsSource compares a closed partition with the whole of its table.
func (s *site) equalsSource(table, day string) {
	s.t.Helper()
	oracle.Same(s.t, table+" on "+day, s.selected(table, ""), s.Rows(s.t, table, day))
}

// holds compares a closed partition, and its count in the receipt, with rows as lines spells them.
func (s *site) holds(output, day string, want ...string) {
	s.t.Helper()
	got := lines(s.Rows(s.t, output, day))
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.t.Errorf("%s on %s holds %q, want %q", output, day, got, want)
	}
	if entry := s.Receipt(s.t, day).Tables[output]; entry.Rows != int64(len(want)) || !entry.Exact {
		s.t.Errorf("the receipt of %s on %s has %d rows, exact: %t; want %d, exact", output, day, entry.Rows, entry.Exact, len(want))
	}
}

func (s *site) hasNoFolder(output, day string) {
	s.t.Helper()
	if daybooktest.Exists(s.t, s.Folder(output, day)) {
		s.t.Errorf("%s has a folder for %s", output, day)
	}
}

// lines spells each row as its values, with spaces between.
func lines(table oracle.Table) []string {
	var spelled []string
	for _, row := range table.Rows {
		values := make([]string, len(row))
		for i, value := range row {
			if values[i] = value.Text; value.Kind == oracle.Null {
				values[i] = "NULL"
			}
		}
		spelled = append(spelled, strings.Join(values, " "))
	}
	return spelled
}

func namesIn(t *testing.T, folder string) []string {
	t.Helper()
	entries, err := lakefs.List(folder)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}
