// Package hive_test drives the binary under a Hive warehouse: text, DDL, readers, shaped rows and verify --against.
package hive_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"daybook/test/daybooktest"
	"daybook/test/lakefs"
	"daybook/test/mysqltest"
	"daybook/test/oracle"
)

const day1, day2 = "2020-06-14", "2020-06-15"

var (
	shared *mysqltest.Server
	launch = sync.OnceValue(func() error {
		program, err := mysqltest.Install(mysqltest.Versions()[0])
		if err == nil {
			shared, err = mysqltest.Launch(program)
		}
		return err
	})
)

func TestMain(m *testing.M) {
	code := m.Run()
	if shared != nil {
		if err := shared.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// site is a database of the shared server, and an instance that lands it.
type site struct {
	*daybooktest.Daybook
	t        *testing.T
	database string
}

// newSite runs a script in a new database. The settings are YAML.
func newSite(t *testing.T, lake daybooktest.Lake, script, settings string) *site {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a MySQL server")
	}
	must(t, launch())
	s := &site{t: t, database: shared.NewDatabase(t)}
	s.Daybook = daybooktest.New(t, lake, shared.URL(s.database))
	s.ConfigureYAML(t, settings)
	s.exec(script)
	return s
}

func (s *site) exec(script string) {
	s.t.Helper()
	shared.Exec(s.t, s.database, "SET sql_mode = ''; "+script)
}

func (s *site) selected(table string) oracle.Table {
	s.t.Helper()
	return oracle.Select(s.t, shared.DB, oracle.Query{Database: s.database, Table: table})
}

// lines gives the sorted rows of a partition of plain text.
func (s *site) lines(table, day string) []string {
	s.t.Helper()
	return slices.Sorted(strings.Lines(string(read(s.t, s.Folder(table, day)+"/part-00000"))))
}

func read(t *testing.T, location string) []byte {
	t.Helper()
	content, err := lakefs.ReadFile(location)
	must(t, err)
	return content
}

func mentions(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func omits(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%q is in:\n%s", word, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
