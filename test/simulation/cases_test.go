package simulation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"daybook/binlog"
	"daybook/checkpoint"
	"daybook/internal/fault"
	"daybook/internal/lifecycle"
	"daybook/internal/service"
	"daybook/test/helpers/seed"
	"daybook/test/helpers/storetest"
)

// touch gives a table's first row a new value.
func (w *world) touch(name string) {
	w.server.commit(func(tx *transaction) {
		old := tx.tables[name].rows[0]
		tx.update(name, old, old.with("v", old["v"]+1000))
	})
}

// awaitTopic waits until the live output has a table's present rows.
func (w *world) awaitTopic(name string) {
	w.t.Helper()
	w.await(name+" in the live output", func() bool {
		want, _ := w.server.table(name)
		w.topic.mu.Lock()
		defer w.topic.mu.Unlock()
		return slices.Equal(want.lines(), w.topic.tables[name].lines())
	})
}

// checkpoint waits until one holds all of the log, and gives its ID.
func (w *world) checkpoint() int64 {
	w.t.Helper()
	time.Sleep(time.Millisecond)
	end := coordinate(len(w.server.before(w.server.now())))
	w.await("a checkpoint", func() bool { return w.saved().Position.Coordinate == end })
	saved, err := w.lake.Latest(w.t.Context())
	require.NoError(w.t, err)
	return saved.ID
}

func (w *world) restoreTo(id int64) { w.restore(func([]int64) int64 { return id }) }

// deleteUnlogged removes a table's first row, and leaves no event.
func (w *world) deleteUnlogged(name string) {
	w.server.commit(func(tx *transaction) {
		tx.delete(name, tx.tables[name].rows[0])
		tx.events = nil
	})
}

func TestAnAlterDuringTheFirstReadHasItBeginAgain(t *testing.T) {
	simulate(t, seed.Get(t), shop(0), func(w *world) {
		alter := sync.OnceFunc(func() {
			w.server.commit(func(tx *transaction) { tx.addColumn("users", "age", 7) })
			w.touch("users")
		})
		w.server.beforeChunk = func(name string, after int64) {
			if name == "users" && after == 2*chunkRows {
				alter()
			}
		}
		w.startAndRead()
		w.finish()
		require.Equal(w.t, 2, w.server.readsOf("users"))
		require.Equal(w.t, 1, w.server.readsOf("orders"))
	})
}

func TestAFirstReadGoesOnAfterACrash(t *testing.T) {
	simulate(t, seed.Get(t), map[string]table{"users": numbered(200, "id", "v")}, func(w *world) {
		w.server.beforeChunk = func(string, int64) { time.Sleep(time.Second) }
		w.start()
		w.await("some chunks", func() bool {
			users := w.saved().Table(nameOf("users"))
			return users != nil && users.Read != nil && len(users.Read.History.Files()) > 3
		})
		w.running.crash()
		w.touch("users")
		w.start()
		w.finish()
		require.Equal(w.t, 1, w.server.readsOf("users"))
	})
}

func TestNeitherTheLogNorACutWaitsForADifference(t *testing.T) {
	simulate(t, seed.Get(t), shop(0), func(w *world) {
		w.startAndRead()
		w.closeDay()
		w.awaitTopic("users")
		w.awaitTopic("orders")
		mayCompare := make(chan struct{})
		release := sync.OnceFunc(func() { close(mayCompare) })
		defer release()
		w.onOperation(func(_ *process, operation storetest.Operation) {
			if operation.Kind == "Open" && strings.Contains(operation.Name, "shop.users/") {
				<-mayCompare
			}
		})
		w.deleteUnlogged("users")
		w.reread("users")
		w.await("the comparison", func() bool { return w.saved().Table(nameOf("users")).State.Phase == lifecycle.Comparing })

		day := w.endDay()
		w.touch("orders")
		w.awaitTopic("orders")
		w.await("the cut", func() bool { return w.saved().Cut(day) != nil })
		require.False(w.t, w.isPublished(day))
		release()
		w.finish()
		require.Empty(w.t, w.receipt(day).Faults())
	})
}

func TestAnXACommitWaitsForTheLakeWithoutTheLock(t *testing.T) {
	simulate(t, seed.Get(t), shop(0), func(w *world) {
		w.startAndRead()
		w.server.xa(binlog.Prepare, record{"id": 500})
		w.checkpoint()
		w.isLakeDown.Store(true)
		w.server.xa(binlog.CommitPrepared, record{"id": 500})
		time.Sleep(lease / 2)
		w.finish()
		require.Equal(w.t, 1, w.server.readsOf("orders"))
	})
}

func TestAnOutputThatWasDownForLongerThanTheKeptDaysStartsAgain(t *testing.T) {
	simulate(t, seed.Get(t), shop(0), func(w *world) {
		w.startAndRead()
		w.awaitTopic("users")
		w.topic.setDown(true)
		for range 3 * w.keepDays {
			w.touch("users")
			w.closeDay()
		}
		w.finish()
	})
}

func TestARestoreThatUndoesAnotherLosesNothingLive(t *testing.T) {
	simulate(t, seed.Get(t), shop(0), func(w *world) {
		w.startAndRead()
		w.awaitTopic("users")
		w.topic.setDown(true)
		w.touch("users")
		early := w.checkpoint()
		w.server.commit(func(tx *transaction) { tx.insert("users", record{"id": 500}) })
		late := w.checkpoint()

		// The output takes the first change from the restored lake, and so moves on to that one's numbers.
		w.stopAll()
		w.server.setDown(true)
		w.topic.setDown(false)
		w.restoreTo(early)
		time.Sleep(10 * time.Second)
		w.restoreTo(late)
		w.finish()
	})
}

func TestARestoreToAFrozenTableLeavesNoRowBehindLive(t *testing.T) {
	simulate(t, seed.Get(t), shop(0), func(w *world) {
		w.disturbed = map[string]bool{"drafts": true, "shelved": true}
		mayRead := make(chan struct{})
		var holdsReads atomic.Bool
		w.server.beforeChunk = func(name string, _ int64) {
			if name == "drafts" && holdsReads.Load() {
				<-mayRead
			}
		}
		w.startAndRead()
		w.awaitTopic("drafts")
		holdsReads.Store(true)
		w.server.commit(func(tx *transaction) {
			tx.rename("drafts", "shelved")
			tx.rename("shelved", "drafts")
		})
		frozen := w.checkpoint()
		close(mayRead)
		w.await("the re-read", func() bool { return w.saved().Table(nameOf("drafts")).State.Phase == lifecycle.Following })
		w.server.commit(func(tx *transaction) { tx.insert("drafts", record{"id": 500}) })
		w.awaitTopic("drafts")
		w.stopAll()
		w.server.commit(func(tx *transaction) { tx.delete("drafts", record{"id": 500, "v": 0}) })
		w.restoreTo(frozen)
		w.finish()
	})
}

func TestATableThatLivesForPartOfADayKeepsItsChanges(t *testing.T) {
	simulate(t, seed.Get(t), shop(0), func(w *world) {
		w.startAndRead()
		w.stopAll()
		dayBefore := w.endDay()
		w.server.commit(func(tx *transaction) { tx.create("notes", "id", "v") })
		w.server.commit(func(tx *transaction) { tx.insert("notes", record{"id": 1}) })
		w.server.commit(func(tx *transaction) { tx.drop("notes") })
		w.start()
		w.await("the compaction", func() bool { return w.saved().Compacted == dayBefore })
		require.EqualValues(w.t, 1, w.receipt(w.closeDay()).Tables["notes_log"].Rows)
		w.finish()
	})
}

func TestADamagedChunkIsReadAgainAndTheKeptRowsStay(t *testing.T) {
	simulate(t, seed.Get(t), shop(0), func(w *world) {
		w.startAndRead()
		w.closeDay()
		kept := w.stateFiles()
		removeChunks := sync.OnceFunc(func() {
			for _, name := range w.stateFiles() {
				if !slices.Contains(kept, name) && strings.Contains(name, "shop.users/") {
					assert.NoError(w.t, os.Remove(filepath.Join(w.root, w.lake.Path(name))))
				}
			}
		})
		w.server.beforeChunk = func(_ string, after int64) {
			if after == 2*chunkRows {
				removeChunks()
			}
		}
		require.NoError(w.t, w.command(checkpoint.Request{Command: service.Reread, Tables: []string{"users"}}))
		require.Equal(w.t, 3, w.server.readsOf("users"))
		require.Zero(w.t, w.receipt(w.closeDay()).Tables["users_log"].Rows)
	})
}

func TestAStopDuringAComparisonKeepsTheRowsThatWereRead(t *testing.T) {
	simulate(t, seed.Get(t), shop(0), func(w *world) {
		w.startAndRead()
		w.awaitTopic("users")
		w.closeDay()
		time.Sleep(time.Minute) // Nothing else reads the state then.
		w.onOperation(func(p *process, operation storetest.Operation) {
			if operation.Kind == "Open" && strings.Contains(operation.Name, "shop.users/") {
				p.cancel()
			}
		})
		w.server.commit(func(tx *transaction) {
			tx.delete("users", tx.tables["users"].rows[0])
			tx.events[0].isUnreadable = true
		})
		w.running.ended.Wait()
		w.onOperation(nil)
		w.start()
		w.disturbed["users"] = true
		w.finish()
		require.Equal(w.t, 2, w.server.readsOf("users"))
	})
}

func TestArchivedDaysAreRebuiltCorrectedRestoredAndLetGo(t *testing.T) {
	simulate(t, seed.Get(t), shop(60), func(w *world) {
		w.keepDays = 7
		w.startAndRead()
		var days []string
		var middle int64
		for i := range 10 {
			w.touch("users")
			days = append(days, w.closeDay())
			w.await("the compaction", func() bool { return w.saved().Compacted == days[i] })
			if i == 6 {
				middle = w.checkpoint()
			}
		}
		_, isArchived := w.saved().SegmentOf(days[3])
		require.True(w.t, isArchived)
		require.NoError(w.t, w.command(checkpoint.Request{Command: service.Rebuild, Day: days[2]}))
		require.Equal(w.t, fault.Setup, fault.CodeOf(w.command(checkpoint.Request{Command: service.Rebuild, Day: days[1]})))

		w.restoreTo(middle)
		w.checkpoint()
		w.closeDay()
		require.NoError(w.t, w.command(checkpoint.Request{Command: service.Rebuild, Day: days[8]}))

		// A transaction from another server arrives days late.
		w.disturbed["users"] = true
		committed, err := time.Parse(time.DateOnly, days[5])
		require.NoError(w.t, err)
		damaged := filepath.Join(w.root, w.lake.ReceiptPath(days[7]))
		require.NoError(w.t, os.WriteFile(damaged, []byte("{"), 0o600))
		w.server.commit(func(tx *transaction) {
			tx.ServerID = 2
			tx.BeginTime = committed
			tx.CommitTime = committed
			tx.insert("users", record{"id": 500})
		})
		w.await("the correction", func() bool { return !w.receipt(days[9]).Tables["users"].Exact })
		require.True(w.t, w.receipt(days[4]).Tables["users"].Exact)
		require.False(w.t, w.receipt(days[5]).Tables["users"].Exact)
		require.Equal(w.t, fault.Inexact, fault.CodeOf(w.command(checkpoint.Request{Command: service.Rebuild, Day: days[5]})))
		require.NoError(w.t, os.Remove(damaged))
		require.Equal(w.t, fault.Inexact, fault.CodeOf(w.command(checkpoint.Request{Command: service.Rebuild, Day: days[7]})))
		w.finish()
	})
}

// The crashes are a sample of the changes to the lake, from a day's cut to the end of its compaction.
func TestACrashAnywhereInACloseLosesNothing(t *testing.T) {
	const changesInAClose, stride = 300, 29
	for countdown := int(seed.Get(t)) % stride; countdown < changesInAClose; countdown += stride {
		t.Run("", func(t *testing.T) {
			simulate(t, seed.Get(t), shop(0), func(w *world) {
				w.keepDays = 0
				w.startAndRead()
				w.closeDay()
				for range 3 {
					w.touch("users")
					w.checkpoint()
				}
				w.crashAfter(countdown)
				w.closeDay()
				time.Sleep(lease)
				w.finish()
			})
		})
	}
}

func TestTheWorkOfADayDoesNotGrowWithTheDaysThatAreKept(t *testing.T) {
	simulate(t, seed.Get(t), shop(10), func(w *world) {
		w.keepDays = 1000
		w.startAndRead()
		var mu sync.Mutex
		var opened []int
		w.onOperation(func(_ *process, operation storetest.Operation) {
			isStored := strings.Contains(operation.Name, "/state/") || strings.Contains(operation.Name, "/segments/") ||
				strings.Contains(operation.Name, "/checkpoints/")
			mu.Lock()
			defer mu.Unlock()
			if operation.Kind == "Open" && isStored && len(opened) > 0 {
				opened[len(opened)-1]++
			}
		})
		for range 4 {
			mu.Lock()
			opened = append(opened, 0)
			mu.Unlock()
			for range 15 {
				w.touch("users")
				w.closeDay()
			}
		}
		w.onOperation(nil)
		w.stopAll()
		require.Less(w.t, opened[3], opened[1]*3/2, "files opened in each 15 days: %v", opened)
		require.Less(w.t, len(w.saved().Table(nameOf("users")).History.Journal), 16)
		require.Less(w.t, len(w.saved().Cuts), 15)
	})
}

func TestABusyDayLeavesFewFiles(t *testing.T) {
	simulate(t, seed.Get(t), map[string]table{"users": numbered(5, "id", "v")}, func(w *world) {
		w.startAndRead()
		most := 0
		for range 150 {
			w.touch("users")
			w.checkpoint()
			most = max(most, len(w.stateFiles()))
		}
		require.Less(w.t, most, 60)
		w.finish()
	})
}
