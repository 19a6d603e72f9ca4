package histories

import (
	"testing"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

// scene is one database with an instance of its own.
type scene struct {
	*testing.T
	*daybooktest.Daybook
	server   *mysqltest.Server
	database string
	closed   int
}

func newScene(t *testing.T, server *mysqltest.Server, script string) *scene {
	s := &scene{T: t, server: server, database: server.NewDatabase(t)}
	s.Daybook = newInstance(t, server, s.database)
	s.do(script)
	return s
}

func (s *scene) do(script string) {
	s.Helper()
	s.server.Exec(s.T, s.database, script)
}

// day is the last day that was closed.
func (s *scene) day() string { return dayName(s.closed - 1) }

// closeDay closes the next day with that exit code, and compares the tables with MySQL.
func (s *scene) closeDay(code int, tables ...string) daybooktest.Result {
	s.Helper()
	s.closed++
	result := s.Expect(s.T, code, "sync", s.day())
	for _, table := range tables {
		s.matches(table)
	}
	return result
}

func (s *scene) matches(table string, columns ...string) {
	s.Helper()
	want := oracle.Select(s.T, s.server.DB, oracle.Query{Database: s.database, Table: table, Columns: columns})
	oracle.Same(s.T, table+" on "+s.day(), want, s.Rows(s.T, table, s.day()))
}

func (s *scene) number(query string) (n int) {
	s.Helper()
	if err := s.server.DB.QueryRow(query).Scan(&n); err != nil {
		s.Fatal(err)
	}
	return n
}

const twoTables = `CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES (1, 10, 100), (2, 20, 200);
	CREATE TABLE keyless (v INT); INSERT INTO keyless VALUES (1), (1);`

// followsWrites checks a first read of twoTables, and a day of rows and DDL after it.
func (s *scene) followsWrites() {
	s.Helper()
	s.closeDay(0, "t", "keyless")
	s.do(`UPDATE t SET a = 0 WHERE id = 1; ALTER TABLE t ADD c INT DEFAULT 5; DELETE FROM keyless LIMIT 1`)
	s.closeDay(0, "t", "keyless")
}
