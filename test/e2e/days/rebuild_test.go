package days_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/lakefs"
)

// rebuildsAlike deletes the database's partitions, and compares those of the rebuilt days with what they held.
func (s *site) rebuildsAlike(closed map[string]string, days ...string) {
	s.t.Helper()
	folder := s.Root + "/" + s.database
	require.NoError(s.t, lakefs.RemoveAll(folder))
	for _, day := range days {
		s.Run(s.t, "rebuild", day)
	}
	if rebuilt := daybooktest.Contents(s.t, folder); !maps.Equal(rebuilt, closed) {
		s.t.Errorf("the days were closed as %q, and rebuilt as %q", closed, rebuilt)
	}
}

func TestRebuildGivesADayAsItWasClosed(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), `CREATE TABLE t (id INT PRIMARY KEY, v TEXT, at TIMESTAMP NULL);
		INSERT t VALUES (1, 'a', '2020-06-14 10:00:00'), (2, NULL, '2020-06-14 10:00:00'), (3, 'c', NULL);
		CREATE TABLE shard_1 (id INT PRIMARY KEY); CREATE TABLE shard_2 LIKE shard_1; INSERT shard_1 VALUES (1); INSERT shard_2 VALUES (2);`, `
lake: {format: text, text: {delimiter: "|"}}
tables:
  - {match: t, strategy: changed, deletes: mark}
  - {match: t, also: true, as: dated, strategy: changed, day_columns: [at]}
  - {match: t, also: true, as: log, strategy: changelog}
  - {match: "shard_*", as: shards}`)
	s.Run(t, "sync", day1)
	s.exec("UPDATE t SET v = 'b' WHERE id = 2; DELETE FROM t WHERE id = 1; INSERT t VALUES (4, 'd', '2020-06-15 01:00:00');")
	s.Run(t, "sync", day2)
	closed := daybooktest.Contents(t, s.Root+"/"+s.database)

	s.exec("ALTER TABLE t ADD w INT DEFAULT 1 FIRST; DROP TABLE shard_2;")
	s.ConfigureYAML(t, `
calendar: {timezone: America/Lima}
lake: {format: parquet, text: null, path: "new/{table}/{day}"}
tables:
  - {match: t, where: "id > 3"}
  - {match: t, also: true, as: dated, strategy: once}
  - {match: "shard_*", strategy: skip}`)
	s.Run(t, "sync", day3)
	s.rebuildsAlike(closed, day1, day2)
	s.hasNoFolder("t", day2)

	s.ConfigureYAML(t, `tables: [{match: t, where: "id > 3"}, {match: t, also: true, as: added}]`)
	s.Run(t, "rebuild", day2, "added")
	if got := lines(s.Rows(t, "added", day2).Only(t, "id", "v")); !slices.Equal(slices.Sorted(slices.Values(got)), rows("2 b", "3 c", "4 d")) {
		t.Errorf("the added output holds %q", got)
	}
	s.Run(t, "wait", day2, "added", "log", "shards")
}

func TestReplacingADayLeavesNoRowInTwoOutputs(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), "CREATE TABLE t (id INT PRIMARY KEY, d DATE);", "tables: [{match: t, strategy: incremental, day_columns: [d]}]")
	s.Run(t, "sync", day1)
	s.exec("INSERT t VALUES (1, '2020-06-01'), (2, '2020-06-15');")
	s.Run(t, "sync", day2)
	s.holds("t__late", day2, "1 2020-06-01")
	s.ConfigureYAML(t, "tables: [{match: t, strategy: incremental}]")
	for _, args := range [][]string{{"rebuild", "--replace", day2}, {"rebuild", day2}} {
		s.Run(t, args...)
		s.equalsSource("t", day2)
		s.holds("t__late", day2)
	}
}

func TestAReplacedFolderKeepsOneEntryInTheReceipt(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), oneTable, "")
	other := s.server.NewDatabase(t)
	s.server.Exec(t, other, oneTable)
	s.ConfigureYAML(t, fmt.Sprintf("tables: [{match: t, strategy: incremental}, {database: %s, match: t}]", other))
	s.Run(t, "sync", day1)
	s.exec("INSERT t VALUES (2);")
	s.Run(t, "sync", day2)
	s.ConfigureYAML(t, "tables: [{match: t}]")
	for _, args := range [][]string{{"rebuild", "--replace", day2}, {"rebuild", day2}} {
		s.Run(t, args...)
		s.equalsSource("t", day2)
		if receipt := s.Receipt(t, day2); len(receipt.Tables) != 2 || receipt.Tables[s.database+".t"].Rows != 2 {
			t.Errorf("after %s, the receipt is %s", strings.Join(args, " "), receipt.JSON)
		}
	}
	daybooktest.Mentions(t, s.Run(t, "hive-ddl").Stdout, "dt="+day2)
}
