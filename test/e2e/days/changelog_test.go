package days_test

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/oracle"
)

// inLogOrder sorts a changelog by _seq, which must rise above after. Snapshot rows may share a number.
func inLogOrder(t *testing.T, log oracle.Table, after int64) (sorted oracle.Table, last int64) {
	t.Helper()
	seqAt, opAt := slices.Index(log.Columns, "_seq"), slices.Index(log.Columns, "_op")
	seq := func(row oracle.Row) int64 {
		n, err := strconv.ParseInt(row[seqAt].Text, 10, 64)
		require.NoError(t, err)
		return n
	}
	slices.SortFunc(log.Rows, func(a, b oracle.Row) int {
		return cmp.Or(cmp.Compare(seq(a), seq(b)), cmp.Compare(a[0].Text, b[0].Text))
	})
	for _, row := range log.Rows {
		if seq(row) <= after && row[opAt].Text != "snapshot" {
			t.Errorf("_seq %d follows %d", seq(row), after)
		}
		after = seq(row)
	}
	return log, after
}

func TestChangelogHasEveryChangeInOrder(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		s := newSite(t, version, "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT t VALUES (1, 1), (2, 1), (9, -1);",
			`{calendar: {timezone: UTC}, tables: [{match: t, strategy: changelog, where: "v > 0"}]}`)
		var seq int64
		closeDay := func(day string, want ...string) (log oracle.Table) {
			t.Helper()
			s.Run(t, "sync", day)
			log, seq = inLogOrder(t, s.Rows(t, "t", day), seq)
			if got := lines(log.Only(t, "id", "v", "_op")); !slices.Equal(got, want) {
				t.Fatalf("%s holds %q, want %q", day, got, want)
			}
			return log
		}
		s.Run(t, "sync")
		s.exec("UPDATE t SET v = 2 WHERE id = 1;")
		log := closeDay(day1, "1 1 snapshot", "2 1 snapshot", "1 2 update")
		if !slices.Equal(log.Columns, []string{"id", "v", "_op", "_seq", "_commit_time", "_gtid"}) {
			t.Errorf("the columns are %v", log.Columns)
		}

		began := time.Now().Truncate(time.Second)
		s.exec(`BEGIN; INSERT t VALUES (3, 1); UPDATE t SET v = 2 WHERE id = 3; DELETE FROM t WHERE id = 3; COMMIT;
			UPDATE t SET id = 4 WHERE id = 2; UPDATE t SET v = -v WHERE id IN (1, 9); TRUNCATE t; INSERT t VALUES (5, 1), (6, -1);`)
		ended := time.Now()
		log = closeDay(day2, "3 1 insert", "3 2 update", "3 2 delete", "2 1 delete", "4 1 insert",
			"1 2 delete", "9 1 insert", "NULL NULL truncate", "5 1 insert")
		for _, text := range lines(log.Only(t, "_commit_time")) {
			if at, err := time.Parse(time.DateTime, text); err != nil || at.Before(began.Add(-time.Second)) || at.After(ended) {
				t.Errorf("_commit_time %s is not between %s and %s", text, began, ended)
			}
		}
		gtids := slices.Compact(lines(log.Only(t, "_gtid")))
		if len(gtids) != 5 {
			t.Errorf("five transactions have the GTIDs %v", gtids)
		}
		if version != "mariadb" {
			var within, earlier bool
			require.NoError(t, s.server.DB.QueryRow("SELECT GTID_SUBSET(?, ?), GTID_SUBSET(?, ?)", strings.Join(gtids, ","), s.Receipt(t, day2).GTIDSet,
				gtids[0], s.Receipt(t, day1).GTIDSet).Scan(&within, &earlier))
			if !within || earlier {
				t.Errorf("%v do not lie between the receipts' GTID sets", gtids)
			}
		}
		closeDay(day3)
	})
}

func TestChangelogOfAKeylessTableTellsWhichRowAnUpdateReplaced(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), "CREATE TABLE t (v INT); INSERT t VALUES (1), (1);", "tables: [{match: t, strategy: changelog}]")
	s.Run(t, "sync")
	s.exec("UPDATE t SET v = 2 LIMIT 1;")
	s.Run(t, "sync", day1)
	log, _ := inLogOrder(t, s.Rows(t, "t", day1), 0)
	if got, want := lines(log.Only(t, "v", "_op")), rows("1 snapshot", "1 snapshot", "1 delete", "2 insert"); !slices.Equal(got, want) {
		t.Errorf("the day holds %q, want %q", got, want)
	}
}

func TestChangelogFilesRollInAndAreCompactedAtTheClose(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), "CREATE TABLE t (id INT PRIMARY KEY); INSERT t VALUES (1);",
		"{lake: {checkpoint_interval: 1s}, tables: [{match: t, strategy: changelog}]}")
	clock := s.useRealClock()
	service, want := s.Start(t, "run"), []string{"1 snapshot"}
	awaitShown := func() {
		t.Helper()
		service.Await(t, "the open day's changes", func() bool {
			log, err := oracle.ReadPartition(s.Folder("t", clock.day), false)
			return err == nil && len(log.Rows) >= len(want)
		})
		log, _ := inLogOrder(t, oracle.OpenPartition(t, s.Folder("t", clock.day)), 0)
		if got, files := lines(log.Only(t, "id", "_op")), namesIn(t, s.Folder("t", clock.day)); !slices.Equal(got, want) || len(files) != len(want) {
			t.Fatalf("the open day holds %q in %v, want %q in a file each", got, files, want)
		}
	}
	awaitShown()
	s.exec("INSERT t VALUES (2);")
	want = append(want, "2 insert")
	awaitShown()
	service.Stop(t)
	s.exec("DELETE FROM t WHERE id = 1;")
	service, want = s.Start(t, "run"), append(want, "1 delete")
	awaitShown()
	service.Stop(t)

	shown := oracle.OpenPartition(t, s.Folder("t", clock.day))
	clock.endDayIn(time.Second)
	s.Start(t, "run")
	s.Run(t, "wait", clock.day)
	oracle.Same(t, "the closed day", shown, s.Rows(t, "t", clock.day))
	if files := namesIn(t, s.Folder("t", clock.day)); len(files) != 2 {
		t.Errorf("the closed day has %v, want one file and _SUCCESS", files)
	}
}
