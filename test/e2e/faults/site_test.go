// Package faults takes the binary through each bad night of docs/recovery.md, and then compares with MySQL.
package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

const (
	day1 = "2020-06-14"
	day2 = "2020-06-15"
	day3 = "2020-06-16"
	day4 = "2020-06-17"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

func version() string { return mysqltest.Versions()[0] }

// sharedServer is for the tests that do not break it.
func sharedServer(t *testing.T) *mysqltest.Server { return mysqltest.Shared(t, version()) }

// site is a database with a keyed and a keyless table, its lake, and what the open day should come to hold.
type site struct {
	*daybooktest.Daybook
	server   *mysqltest.Server
	database string
	// readFrom, if set, is the root under which the test's own HDFS client finds the lake.
	readFrom string
	// stamp marks the rows of the last write, and closedAt those of the last one before the open day.
	stamp, closedAt int
	// logged is each version of an order that the open day has seen.
	logged []oracle.Row
	// published has what MySQL held for each output of each closed day.
	published map[string]map[string]oracle.Table
}

// newSite lets its test run beside others.
func newSite(t *testing.T, server func(*testing.T) *mysqltest.Server) *site {
	t.Parallel()
	s := &site{server: server(t), closedAt: -1, published: map[string]map[string]oracle.Table{}}
	s.database = s.server.NewDatabase(t)
	s.exec(t, `CREATE TABLE orders (id INT PRIMARY KEY, stamp INT NOT NULL); CREATE TABLE visits (page VARCHAR(9), stamp INT NOT NULL);
		INSERT INTO orders VALUES (1, 0), (2, 0), (3, 0); INSERT INTO visits VALUES ('home', 0), ('home', 0), ('cart', 0);`)
	s.logged = s.mysql(t, "orders", "").Rows
	s.Daybook = daybooktest.New(t, daybooktest.Local, s.server.URL(s.database))
	s.ConfigureYAML(t, `
tables:
  - {match: "*", strategy: full}
  - {match: orders, also: true, as: changed, strategy: changed}
  - {match: orders, also: true, as: log, strategy: changelog}`)
	return s
}

func ownServer(t *testing.T) *mysqltest.Server { return mysqltest.Start(t, version()) }

func (s *site) set(t *testing.T, section, key string, value any) {
	s.Configure(t, daybooktest.Config{section: daybooktest.Config{key: value}})
}

func (s *site) exec(t *testing.T, script string) { s.server.Exec(t, s.database, script) }

func (s *site) mysql(t *testing.T, table, where string) oracle.Table {
	return oracle.Select(t, s.server.DB, oracle.Query{Database: s.database, Table: table, Where: where})
}

// write inserts, updates and deletes in both tables.
func (s *site) write(t *testing.T) {
	s.stamp++
	s.exec(t, strings.ReplaceAll(`BEGIN;
		DELETE FROM orders WHERE id = 99 + $; INSERT INTO orders VALUES (100 + $, $); UPDATE orders SET stamp = $ WHERE id = 1 + $ % 2;
		DELETE FROM visits WHERE page = 'home' ORDER BY stamp LIMIT 2; INSERT INTO visits VALUES ('home', $), ('home', $);
		COMMIT;`, "$", fmt.Sprint(s.stamp)))
	s.logged = append(s.logged, s.mysql(t, "orders", fmt.Sprintf("stamp = %d", s.stamp)).Rows...)
}

// closeDay closes a day, and compares all its outputs with MySQL.
func (s *site) closeDay(t *testing.T, day string) {
	t.Helper()
	s.Run(t, "sync", day)
	s.noteClosed(t, day)
	s.compare(t, day)
}

func (s *site) noteClosed(t *testing.T, day string) {
	s.published[day] = map[string]oracle.Table{"orders": s.mysql(t, "orders", ""), "visits": s.mysql(t, "visits", ""),
		"changed": s.mysql(t, "orders", fmt.Sprintf("stamp > %d", s.closedAt)), "log": {Columns: []string{"id", "stamp"}, Rows: s.logged}}
	s.closedAt, s.logged = s.stamp, nil
}

// compare checks a day's partitions against what MySQL held when it was closed.
func (s *site) compare(t *testing.T, day string) {
	t.Helper()
	for output, want := range s.published[day] {
		folder := s.Folder(output, day)
		if s.readFrom != "" {
			folder = s.readFrom + "/" + s.database + "/" + output + "/dt=" + day
		}
		got := oracle.Partition(t, folder)
		if output == "log" {
			op := slices.Index(got.Columns, "_op")
			got.Rows = slices.DeleteFunc(got.Rows, func(row oracle.Row) bool { return row[op].Text == "delete" })
			got = got.Only(t, want.Columns...)
		}
		oracle.Same(t, day+" "+output, want, got)
	}
}

// begin closes a first day and a second, which has changes.
func (s *site) begin(t *testing.T) {
	s.closeDay(t, day1)
	s.write(t)
	s.closeDay(t, day2)
}

func (s *site) serve(t *testing.T) *daybooktest.Process {
	service := s.Start(t, "run")
	service.AwaitLog(t, "reading the binlog")
	return service
}
