package upgrade

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"daybook/test/helpers/daybooktest"
)

func TestAnInterruptionLosesNothing(t *testing.T) {
	t.Parallel()
	s := atTheEndOfDay4(t)
	s.logQueries(t)

	t.Run("the release had not published all that it had committed", func(t *testing.T) {
		l := interruptedLake.open(t, s)
		l.pin(t, l.lines...)
		l.closeDay(t, day4)
		l.expectDay(t, s, day4)
		// The numbers in a changelog depend on the order of the first reads.
		third := clockLake.openAlone(t).publishedDay(t, day3)
		maps.DeleteFunc(third.entries, func(name string, _ daybooktest.TableReceipt) bool { return isChangelog(name) })
		l.expectAgain(t, third)
		l.expectRebuilds(t, day3)
	})

	for _, f := range []fixture{parquetLake, clockLake} {
		t.Run("kills/"+f.name, func(t *testing.T) {
			l := f.open(t, s)
			l.pin(t, l.lines...)
			third := l.publishedDay(t, day3)
			steps := 1
			for l.killAfter(t, steps, "sync") {
				steps += 1 + steps/4
			}
			t.Logf("the first start ended by itself within %d steps", steps)
			l.closeDay(t, day4)
			l.expectDay(t, s, day4)
			l.expectLiveOutputs(t, s)
			l.Run(t, "rebuild", day3)
			l.expectAgain(t, third)
		})
	}

	if queries := s.reads(t); queries != "" {
		t.Errorf("tables have been read again:\n%s", queries)
	}
}

// killAfter kills a command once files have been seen to come or go so many times in the instance's folder. It
// reports whether it did, before the command succeeded.
func (l *lake) killAfter(t *testing.T, steps int, command string) bool {
	t.Helper()
	seen := namesUnder(l.StateFolder())
	process := l.Start(t, command)
	deadline := time.Now().Add(daybooktest.Patience)
	for steps > 0 && process.Running() && time.Now().Before(deadline) {
		if now := namesUnder(l.StateFolder()); !slices.Equal(now, seen) {
			seen = now
			steps--
		}
	}
	if steps == 0 {
		process.Kill()
	}
	code := process.Wait(t).Code
	if code > 0 {
		t.Fatalf("%s exited %d after a kill", command, code)
	}
	return code < 0
}

// namesUnder lists a folder that is being written to, and so passes over what has just gone.
func namesUnder(folder string) (names []string) {
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		names = append(names, path)
		return nil
	})
	return names
}
