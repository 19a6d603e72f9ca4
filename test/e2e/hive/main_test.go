// Package hive_test drives the binary under a Hive warehouse: text, DDL, readers, shaped rows and verify --against.
package hive_test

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

const day1, day2 = "2020-06-14", "2020-06-15"

func TestMain(m *testing.M) { mysqltest.Main(m) }

// site is a database of the shared server, and an instance that lands it.
type site struct {
	*daybooktest.Daybook
	t        *testing.T
	server   *mysqltest.Server
	database string
}

// newSite runs a script in a new database. The settings are YAML.
func newSite(t *testing.T, lake daybooktest.Lake, script, settings string) *site {
	t.Helper()
	s := &site{t: t, server: mysqltest.Shared(t, mysqltest.Versions()[0])}
	s.database = s.server.NewDatabase(t)
	s.Daybook = daybooktest.New(t, lake, s.server.URL(s.database))
	s.ConfigureYAML(t, settings)
	s.exec(script)
	return s
}

func (s *site) exec(script string) {
	s.t.Helper()
	s.server.Exec(s.t, s.database, "SET sql_mode = ''; "+script)
}

func (s *site) selected(table string) oracle.Table {
	s.t.Helper()
	return oracle.Select(s.t, s.server.DB, oracle.Query{Database: s.database, Table: table})
}

// lines gives the sorted rows of a partition of plain text.
func (s *site) lines(table, day string) []string {
	s.t.Helper()
	return slices.Sorted(strings.Lines(string(read(s.t, s.Folder(table, day)+"/part-00000"))))
}

func read(t *testing.T, location string) []byte {
	t.Helper()
	content, err := lakefs.ReadFile(location)
	require.NoError(t, err)
	return content
}
