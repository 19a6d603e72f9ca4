package faults

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/lakefs"
	"daybook/test/helpers/oracle"
)

func TestRebuildNeedsNeitherMySQLNorTheFolders(t *testing.T) {
	s := newSite(t, sharedServer)
	s.begin(t)
	s.write(t)
	s.exec(t, "ALTER TABLE visits ADD seconds INT DEFAULT 5; TRUNCATE visits;")
	s.Run(t, "reread", "--all")
	s.closeDay(t, day3)

	s.behindRelay(t).LeadTo("")
	require.NoError(t, os.RemoveAll(filepath.Join(s.Root, s.database)))
	for _, day := range []string{day2, day1, day3} {
		first := s.Receipt(t, day)
		s.Run(t, "rebuild", day)
		s.compare(t, day)
		if again := s.Receipt(t, day); string(again.JSON) != string(first.JSON) || first.Tables["orders"].Checksum == "" {
			t.Errorf("the receipt was\n%s\nand is\n%s", first.JSON, again.JSON)
		}
	}
	daybooktest.Mentions(t, s.Expect(t, 2, "rebuild", day4).Stderr, day1+" to "+day3)
}

func TestRebuildWithLateRows(t *testing.T) {
	s := newSite(t, sharedServer)
	s.exec(t, "CREATE TABLE payments (id INT PRIMARY KEY, paid DATETIME); INSERT INTO payments VALUES (1, '2020-06-14 10:00:00');")
	s.ConfigureYAML(t, `tables: [{match: payments, strategy: incremental, day_columns: [paid]}]`)
	s.Run(t, "sync", day1)
	s.exec(t, "INSERT INTO payments VALUES (2, '2020-06-15 10:00:00');")
	s.Run(t, "sync", day2)
	onTime := s.mysql(t, "payments", "DATE(paid) = '2020-06-15'")
	s.exec(t, "INSERT INTO payments VALUES (3, '2020-06-15 23:59:59'), (4, '2020-06-16 00:00:00');")
	s.Run(t, "sync")

	s.Run(t, "rebuild", day2, "--with-late")
	oracle.Same(t, "with late rows", s.mysql(t, "payments", "DATE(paid) = '2020-06-15'"), s.Rows(t, "payments", day2))
	daybooktest.Mentions(t, string(s.Receipt(t, day2).JSON), `"with_late": true`)
	s.Run(t, "rebuild", day2, "payments")
	oracle.Same(t, "as at the cut", onTime, s.Rows(t, "payments", day2))

	s.exec(t, "DROP TABLE payments;")
	s.Run(t, "sync", day3)
	s.Run(t, "rebuild", day2, "--with-late")
	oracle.Same(t, "of a table that is gone", onTime, s.Rows(t, "payments", day2))
}

func TestStateStaysBoundedOverMonths(t *testing.T) {
	s := newSite(t, sharedServer)
	const days, kept = 90, 3
	s.set(t, "lake", "keep_state_days", kept)
	name := func(n int) string { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
	// The first and the last third are compared at their peaks, since bases roll forward in waves.
	var mostFiles, mostBytes [3]int64
	for n := 1; n <= days; n++ {
		s.Run(t, "sync", name(n))
		s.noteClosed(t, name(n))
		s.write(t)
		if n%10 == 0 {
			s.Run(t, "reread", "visits")
		}
		files, bytes := s.stateSize(t)
		third := (n - 1) * 3 / days
		mostFiles[third], mostBytes[third] = max(mostFiles[third], files), max(mostBytes[third], bytes)
	}
	if mostFiles[2] > mostFiles[0]*5/4 || mostBytes[2] > mostBytes[0]*5/4 {
		t.Errorf("month by month, the state grew to %v files of %v bytes", mostFiles, mostBytes)
	}
	// Each kept day has a checkpoint, and at most a base and a journal of each table. The newest checkpoints add as many.
	tables := len(oracle.BaseTables(t, s.server.DB, s.database))
	require.Less(t, mostFiles[2], int64(2*(kept+2)*(1+2*tables)+20))
	t.Logf("month by month: %v files of %v bytes", mostFiles, mostBytes)

	s.compare(t, name(1))
	daybooktest.Mentions(t, s.Expect(t, 2, "rebuild", name(days-kept-1)).Stderr, "keep_state_days")
	require.NoError(t, os.RemoveAll(filepath.Join(s.Root, s.database)))
	for n := days - kept; n <= days; n++ {
		s.Run(t, "rebuild", name(n))
		s.compare(t, name(n))
	}
	s.restore(t, s.checkpoints(t)[0].ID)
	s.closeDay(t, name(days+1))
}

// stateSize measures the instance's folder without the receipts, which are kept for good.
func (s *site) stateSize(t *testing.T) (files, bytes int64) {
	all, err := lakefs.Files(s.StateFolder())
	require.NoError(t, err)
	for _, file := range all {
		if filepath.Base(filepath.Dir(file)) != "receipts" {
			info, err := os.Stat(file)
			require.NoError(t, err)
			files, bytes = files+1, bytes+info.Size()
		}
	}
	return files, bytes
}
