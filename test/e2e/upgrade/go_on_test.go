package upgrade

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/oracle"
)

// The lakes share a server, so they go through each step together.
func TestLakesOfVersion1GoOn(t *testing.T) {
	t.Parallel()
	s := sameServer(t)
	s.logQueries(t)
	var lakes []*lake
	for _, f := range []fixture{parquetLake, textLake, clockLake} {
		l := f.open(t, s)
		l.pin(t, f.lines...)
		lakes = append(lakes, l)
	}
	each := func(step string, do func(*testing.T, *lake)) {
		for _, l := range lakes {
			t.Run(step+"/"+l.name, func(t *testing.T) { do(t, l) })
		}
	}

	each("the first start", func(t *testing.T, l *lake) {
		l.Run(t, "sync")
		l.expectLiveOutputs(t, s)
		l.expectPrivateState(t)
	})
	for _, day := range []string{day4, day5} {
		s.playLater(t, day)
		each("the evening of "+day, func(t *testing.T, l *lake) { l.expectOpenDay(t, s, day) })
		s.endDay(t, day)
		each("the close of "+day, func(t *testing.T, l *lake) {
			l.closeDay(t, day)
			l.expectDay(t, s, day)
			l.expectLiveOutputs(t, s)
		})
	}
	each("rebuilds", func(t *testing.T, l *lake) {
		l.expectRisingNumbers(t, day3, day4, day5)
		l.expectRebuilds(t, day1, day2, day3, day4)
	})
	each("a restore", func(t *testing.T, l *lake) { l.expectReplayFromDay2(t, s) })
	if !testingTheRelease() {
		s.playLater(t, day6)
		s.endDay(t, day6)
		each("new columns", func(t *testing.T, l *lake) {
			l.closeDay(t, day6)
			l.expectDay(t, s, day6)
			l.expectLiveOutputs(t, s)
		})
	}

	queries := s.reads(t)
	if queries != "" {
		t.Errorf("tables have been read again:\n%s", queries)
	}
	each("verify", func(t *testing.T, l *lake) { l.Run(t, "verify") })
	if s.reads(t) == "" {
		t.Error("the check for reads does not see those of verify")
	}
}

func (l *lake) expectLiveOutputs(t *testing.T, s *source) {
	t.Helper()
	if l.isLive {
		l.expectTopics(t, s)
		l.expectIndexes(t, s)
	}
}

// expectPrivateState checks that other users, who could read the state of the release, cannot reach any file of it.
func (l *lake) expectPrivateState(t *testing.T) {
	t.Helper()
	if testingTheRelease() {
		return
	}
	const othersRead, othersEnter = 0o044, 0o011
	require.NoError(t, filepath.WalkDir(l.StateFolder()+"/state", func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		if entry.IsDir() && info.Mode()&othersEnter == 0 {
			return fs.SkipDir
		}
		if !entry.IsDir() && info.Mode()&othersRead != 0 {
			t.Errorf("other users can read %s", path)
		}
		return nil
	}))
}

// expectOpenDay checks the folders without _SUCCESS that a lake shows under the clock. Those of the fourth day were
// begun by the release.
func (l *lake) expectOpenDay(t *testing.T, s *source, day string) {
	t.Helper()
	if !l.byClock {
		return
	}
	l.Run(t, "sync")
	for _, name := range []string{"customers", "coupons", "orders_log"} {
		o := l.outputs[name]
		open := s.expected.open[o.table]
		columns := comparedColumns(name, o.columns(open.end))
		oracle.Same(t, "the open day of "+name, tableOf(columns, o.rows(open)), oracle.OpenPartition(t, l.Folder(name, day)).Only(t, columns...))
	}
}

// expectRisingNumbers checks that the _seq of each day's changelog is above all of the day before.
func (l *lake) expectRisingNumbers(t *testing.T, days ...string) {
	t.Helper()
	if l.isText {
		return
	}
	highest := 0
	for _, day := range days {
		var numbers []int
		for _, value := range l.Rows(t, "orders_log", day).Column(t, "_seq") {
			number, err := strconv.Atoi(value.Text)
			require.NoError(t, err)
			numbers = append(numbers, number)
		}
		if slices.Min(numbers) <= highest {
			t.Errorf("%s has the numbers %v, and the day before reaches %d", day, numbers, highest)
		}
		highest = slices.Max(numbers)
	}
}

func isChangelog(output string) bool { return strings.HasSuffix(output, "_log") }

// expectReplayFromDay2 goes back to a checkpoint of the release, and replays a day that it closed and two that followed.
func (l *lake) expectReplayFromDay2(t *testing.T, s *source) {
	t.Helper()
	var checkpoints []struct {
		ID      int    `json:"id"`
		GTIDSet string `json:"gtid_set"`
	}
	require.NoError(t, json.Unmarshal([]byte(l.Run(t, "checkpoints", "--json", "--check").Stdout), &checkpoints))
	id := 0
	for _, c := range checkpoints {
		if c.GTIDSet == l.Receipt(t, day2).GTIDSet {
			id = max(id, c.ID)
		}
	}
	third := l.publishedDay(t, day3)
	partitions := daybooktest.Contents(t, l.Root+"/"+database)
	l.Run(t, "restore", strconv.Itoa(id))
	l.Run(t, "sync")
	expectUnchanged(t, partitions, l.Root+"/"+database)
	l.expectLiveOutputs(t, s)

	// A replayed changelog has other numbers, so it cannot be shown to be what the release published.
	if !testingTheRelease() {
		refusals := l.Expect(t, 3, "rebuild", day3).Stderr
		daybooktest.Mentions(t, refusals, "restore", "--replace "+day3+" orders_log")
		for name := range third.entries {
			if !isChangelog(name) {
				daybooktest.Omits(t, refusals, day3+" of "+name+" is not published")
			}
		}
	}
	l.expectAgain(t, third)
	for _, day := range []string{day4, day5} {
		l.Run(t, "rebuild", day)
		l.expectDay(t, s, day)
	}
}
