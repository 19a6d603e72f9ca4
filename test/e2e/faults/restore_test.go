package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/lakefs"
	"daybook/test/helpers/oracle"
)

type checkpoint struct {
	ID      int64  `json:"id"`
	GTIDSet string `json:"gtid_set"`
	Damage  string `json:"damage"`
}

func (s *site) checkpoints(t *testing.T) (list []checkpoint) {
	require.NoError(t, json.Unmarshal([]byte(s.Run(t, "checkpoints", "--json", "--check").Stdout), &list))
	return list
}

func (s *site) newest(t *testing.T) checkpoint {
	list := s.checkpoints(t)
	return list[len(list)-1]
}

func (s *site) newestSound(t *testing.T) checkpoint {
	list := slices.DeleteFunc(s.checkpoints(t), func(c checkpoint) bool { return c.Damage != "" })
	return list[len(list)-1]
}

func (s *site) restore(t *testing.T, id int64) { s.Run(t, "restore", fmt.Sprint(id)) }

func (s *site) checkpointFile(id int64) string {
	return filepath.Join(s.StateFolder(), "checkpoints", fmt.Sprintf("%010d.json", id))
}

// publishedFiles gives the time of each file of a partition or receipt.
func (s *site) publishedFiles(t *testing.T) map[string]int64 {
	return fileTimes(t, filepath.Join(s.Root, s.database), filepath.Join(s.StateFolder(), "receipts"))
}

func fileTimes(t *testing.T, folders ...string) map[string]int64 {
	times := map[string]int64{}
	for _, folder := range folders {
		files, err := lakefs.Files(folder)
		require.NoError(t, err)
		for _, file := range files {
			info, err := os.Stat(file)
			require.NoError(t, err)
			times[file] = info.ModTime().UnixNano()
		}
	}
	return times
}

// stateFiles lists a table's files in the state.
func (s *site) stateFiles(t *testing.T, table string) []string {
	folder := filepath.Join(s.StateFolder(), "state")
	files, err := lakefs.Files(folder)
	require.NoError(t, err)
	return slices.DeleteFunc(files, func(file string) bool { return !strings.Contains(strings.TrimPrefix(file, folder), table) })
}

func flipByte(file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	content[len(content)/2] ^= 1
	return os.WriteFile(file, content, 0o644)
}

var damages = map[string]func(string) error{
	"garbled":   flipByte,
	"cut short": func(file string) error { return os.Truncate(file, 100) },
	"missing":   os.Remove,
}

func TestRestoreRewindsOnlyTheState(t *testing.T) {
	s := newSite(t, sharedServer)
	s.closeDay(t, day1)
	early := s.newest(t)
	for _, day := range []string{day2, day3} {
		s.write(t)
		s.closeDay(t, day)
	}
	s.write(t)
	service := s.serve(t)
	daybooktest.Mentions(t, s.Expect(t, 2, "restore", fmt.Sprint(early.ID)).Stderr, "stop the service")
	service.Stop(t)
	daybooktest.Mentions(t, s.Expect(t, 2, "restore", "999").Stderr, "daybook checkpoints")

	before := s.publishedFiles(t)
	s.restore(t, early.ID)
	if at := s.Status(t).GTIDSet; at != early.GTIDSet {
		t.Errorf("the position is %s, want %s", at, early.GTIDSet)
	}
	s.Run(t, "sync", day2)
	s.Run(t, "sync")
	if after := s.publishedFiles(t); !maps.Equal(before, after) {
		t.Errorf("published files were %v, and are %v", before, after)
	}
	s.closeDay(t, day4)
	s.Run(t, "rebuild", day3)
	s.compare(t, day3)
}

func TestARestoredStateCutsNoDayEarlyOnAReplicaThatIsBehind(t *testing.T) {
	s := newSite(t, ownServer)
	replica := s.server.StartReplica(t)
	s.closeDay(t, day1)
	early := s.newest(t)
	replica.CatchUp(t, s.server)
	replica.PauseApplying(t)
	s.write(t)
	s.closeDay(t, day2)
	s.restore(t, early.ID)
	s.set(t, "source", "url", replica.URL(s.database))
	daybooktest.Mentions(t, s.Expect(t, 2, "sync", day3).Stderr, day2, "let it catch up")

	s.write(t)
	replica.ResumeApplying(t)
	replica.CatchUp(t, s.server)
	s.closeDay(t, day3)
}

func TestRestoreToBeforeATableWasReadDoublesNothingSilently(t *testing.T) {
	s := newSite(t, sharedServer)
	s.ConfigureYAML(t, `tables: [{match: visits}]`)
	s.Run(t, "sync", day1)
	early := s.newest(t)
	s.ConfigureYAML(t, `tables: [{match: visits}, {match: orders, strategy: incremental}]`)
	s.Run(t, "sync", day2)
	s.restore(t, early.ID)
	s.write(t)
	s.Try(t, "sync", day3)
	if s.Receipt(t, day3).Tables["orders"].Exact {
		oracle.Same(t, "a partition that is said to be exact", s.mysql(t, "orders", "id > 3"), s.Rows(t, "orders", day3))
	}
}

func TestADamagedNewestCheckpointIsNamed(t *testing.T) {
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, sharedServer)
			s.begin(t)
			s.write(t)
			s.Run(t, "sync")
			file := s.checkpointFile(s.newest(t).ID)
			require.NoError(t, damage(file))
			for _, command := range []string{"run", "sync", "status"} {
				daybooktest.Mentions(t, s.Expect(t, 2, command).Stderr, filepath.Base(file), "daybook restore")
			}
			s.restore(t, s.newestSound(t).ID)
			s.write(t)
			s.closeDay(t, day3)
		})
	}
}

func TestADamagedJournalIsNamedAndReplayed(t *testing.T) {
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, sharedServer)
			s.begin(t)
			old := s.stateFiles(t, "orders")
			s.write(t)
			s.Run(t, "sync")
			file := slices.DeleteFunc(s.stateFiles(t, "orders"), func(file string) bool { return slices.Contains(old, file) })[0]
			require.NoError(t, damage(file))

			daybooktest.Mentions(t, s.Expect(t, 3, "sync", day3).Stderr, filepath.Base(file), "daybook restore")
			s.noteClosed(t, day3)
			oracle.Same(t, "the sound table", s.mysql(t, "visits", ""), s.Rows(t, "visits", day3))
			s.Expect(t, 3, "wait", day3)
			s.Run(t, "wait", day3, "visits")
			daybooktest.Mentions(t, s.Expect(t, 2, "restore", fmt.Sprint(s.newest(t).ID)).Stderr, filepath.Base(file))

			s.write(t)
			s.restore(t, s.newestSound(t).ID)
			s.Run(t, "sync")
			s.Run(t, "rebuild", day3)
			s.compare(t, day3)
			s.Run(t, "wait", day3)
			s.closeDay(t, day4)
		})
	}
}

func TestRereadGetsPastStateThatIsLostForGood(t *testing.T) {
	s := newSite(t, sharedServer)
	s.begin(t)
	require.NoError(t, os.RemoveAll(filepath.Join(s.StateFolder(), "state")))
	s.write(t)
	if result := s.Try(t, "verify"); result.Code == 0 || !strings.Contains(result.Stdout+result.Stderr, "is missing") {
		t.Errorf("verify gave %+v", result)
	}
	s.Run(t, "reread", "--all")
	s.Expect(t, 3, "sync", day3)
	s.noteClosed(t, day3)
	for _, table := range []string{"orders", "visits"} {
		oracle.Same(t, table, s.mysql(t, table, ""), s.Rows(t, table, day3))
	}
	s.write(t)
	s.closeDay(t, day4)
}
