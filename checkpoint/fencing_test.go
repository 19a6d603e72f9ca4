package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/manifest"
	"daybook/internal/store"
	"daybook/test/helpers/seed"
	"daybook/test/helpers/storetest"
)

// shift does what a service does, from its claim on: it finishes what the checkpoint left open, then closes days
// until lastDay is closed. Day n has a state file, a partition of its own, and replaces the folder "current".
func shift(ctx context.Context, s store.Store, lastDay int64) (err error) {
	lake := NewLake(s, instance)
	owner, err := lake.Claim(ctx, stale)
	if err != nil {
		return err
	}
	saved, err := lake.Latest(ctx)
	if err != nil {
		return err
	}
	m := naming(0)
	if saved != nil {
		m = saved.Manifest
	}
	if err := owner.DropStages(ctx, m.Publications); err != nil {
		return err
	}
	for {
		for _, publication := range m.Publications {
			if err := owner.Publish(ctx, publication); err != nil {
				return err
			}
		}
		if m.Publications != nil {
			m.Publications = nil
			if _, err := owner.Save(ctx, m); err != nil {
				return err
			}
		}
		if m.Seq >= lastDay {
			return owner.Collect(ctx, time.Now(), noneIsAlive)
		}
		if m, err = commitDay(ctx, owner, m.Seq+1); err != nil {
			return err
		}
	}
}

func commitDay(ctx context.Context, owner *Owner, n int64) (*manifest.Manifest, error) {
	file := fmt.Sprintf("state/t/%d-%d", owner.Epoch(), n)
	if err := owner.PutFile(ctx, file, text("rows")); err != nil {
		return nil, err
	}
	m := naming(n, file)
	for _, target := range []string{fmt.Sprint("db/", n), "db/current"} {
		publication := manifest.Publication{Staged: owner.NewStage(), Target: target, Replaces: manifest.Own{Anything: true}}
		if err := owner.StageFile(ctx, publication.Staged, fmt.Sprint("part", n), text("rows")); err != nil {
			return nil, err
		}
		m.Publications = append(m.Publications, publication)
	}
	_, err := owner.Save(ctx, m)
	return m, err
}

// interruptedLake has day 1 published, day 2 committed but not published, and garbage of every kind.
func interruptedLake(t *testing.T, s store.Store) store.Store {
	t.Helper()
	ctx := t.Context()
	require.NoError(t, shift(ctx, s, 1))
	owner := claim(t, s, stale)
	_, err := commitDay(ctx, owner, 2)
	require.NoError(t, err)
	require.NoError(t, owner.PutFile(ctx, "state/t/garbage", text("x")))
	require.NoError(t, owner.StageFile(ctx, owner.NewStage(), "garbage", text("x")))
	return s
}

// wantClosed checks that each day up to lastDay is published, that the checkpoints are sound and that nothing else is left.
func wantClosed(t *testing.T, s store.Store, lastDay int64) {
	t.Helper()
	published := []string{fmt.Sprint("current/part", lastDay)}
	for n := range lastDay {
		published = append(published, fmt.Sprintf("%d/part%[1]d", n+1))
	}
	wantNames(t, s, "db", published...)

	lake := NewLake(s, instance)
	ids, err := lake.List(t.Context())
	require.NoError(t, err)
	named, seq := map[string]string{}, int64(0)
	for _, id := range ids {
		saved, err := lake.Load(t.Context(), id)
		require.NoError(t, err)
		if saved.Manifest.Seq < seq {
			t.Errorf("checkpoint %d goes back to day %d", id, saved.Manifest.Seq)
		}
		seq = saved.Manifest.Seq
		for _, name := range saved.Manifest.FileNames() {
			named[strings.TrimPrefix(name, "state/")] = "rows"
		}
	}
	if got := storetest.Tree(t, s, lake.path(stateDir)); seq != lastDay || !maps.Equal(got, named) {
		t.Errorf("at day %d the state is %q, and the checkpoints name %q", seq, got, named)
	}
	for name := range storetest.Tree(t, s, lake.path(epochsDir)) {
		if _, inner, _ := strings.Cut(name, "/"); inner != leaseFile && inner != stagedDir+"/" && inner != transitDir+"/" {
			t.Errorf("%s is left among the epochs", name)
		}
	}
	if epochs, err := lake.epochs(t.Context()); len(epochs) != 1 {
		t.Errorf("the epochs are %v, %v", epochs, err)
	}
}

// atEachOperation runs test on an interrupted lake for each store operation of the shift that closes day 3:
// for all of them on the local disk, and for a sample on HDFS.
func atEachOperation(t *testing.T, test func(t *testing.T, s store.Store, number int)) {
	t.Helper()
	counter := storetest.Wrap(interruptedLake(t, storetest.Local(t)))
	require.NoError(t, shift(t.Context(), counter, 3))
	for number := 1; number <= counter.Count(); number++ {
		t.Run(fmt.Sprint("local/", number), func(t *testing.T) {
			t.Parallel()
			test(t, interruptedLake(t, storetest.Local(t)), number)
		})
		if number%23 == 12 {
			t.Run(fmt.Sprint("hdfs/", number), func(t *testing.T) {
				t.Parallel()
				test(t, interruptedLake(t, storetest.HDFS(t)), number)
			})
		}
	}
}

// frozenShift starts a shift and returns when it has stopped before that operation, or has ended. wake lets it
// go on and gives its outcome. With lostReply, the operation instead takes effect, and is retried on waking.
func frozenShift(t *testing.T, s store.Store, lastDay int64, number int, lostReply bool) (wake func() error) {
	t.Helper()
	frozen, woken := make(chan struct{}), make(chan struct{})
	signal := sync.OnceFunc(func() { close(frozen) })
	faulty := storetest.Wrap(s)
	faulty.Intercept(func(operation storetest.Operation) storetest.When {
		if lostReply && operation.Number == number {
			return storetest.After
		} else if operation.Number >= number {
			signal()
			<-woken
		}
		return storetest.Never
	})
	outcome := inBackground(t.Context(), func(ctx context.Context) error {
		defer signal()
		return shift(ctx, store.WithRetries(faulty, store.Options{}), lastDay)
	})
	<-frozen
	return func() error {
		close(woken)
		return outcome()
	}
}

// owned is all that only the owner may change.
func owned(t *testing.T, s store.Store) map[string]string {
	t.Helper()
	tree := storetest.Tree(t, s, ".")
	maps.DeleteFunc(tree, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
	return tree
}

func TestAFrozenOwnerChangesNothingOnWaking(t *testing.T) {
	for _, lostReply := range []bool{false, true} {
		t.Run(fmt.Sprint("lost reply ", lostReply), func(t *testing.T) {
			atEachOperation(t, func(t *testing.T, s store.Store, number int) {
				wake := frozenShift(t, s, 3, number, lostReply)
				require.NoError(t, shift(t.Context(), s, 4))
				// The successor is live, and has work in hand that the old owner knows nothing of.
				successor := claim(t, s, ClaimOptions{TTL: time.Hour})
				require.NoError(t, successor.PutFile(t.Context(), "state/t/in-hand", text("x")))
				_, err := commitDay(t.Context(), successor, 5)
				require.NoError(t, err)
				before := owned(t, s)

				// Only a shift that had nothing left to do but empty its own trash may end well.
				err = wake()
				if !errors.Is(err, ErrFenced) && !errors.Is(err, ErrHeld) && err != nil {
					t.Errorf("the old owner ended with %v", err)
				}
				if after := owned(t, s); !maps.Equal(after, before) {
					t.Errorf("the old owner changed the lake from\n%q to\n%q", before, after)
				}
				require.NoError(t, successor.Release(t.Context()))
				require.NoError(t, shift(t.Context(), s, 5))
				wantClosed(t, s, 5)
			})
		})
	}
}

func TestEveryCallOfAFencedOwnerSaysSo(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		ctx, old := t.Context(), claim(t, s, stale)
		m, err := commitDay(ctx, old, 1)
		require.NoError(t, err)
		require.NoError(t, shift(ctx, s, 1))
		_, saveErr := old.Save(ctx, m)
		_, requestsErr := old.Requests(ctx)
		for call, err := range map[string]error{
			"Save": saveErr, "Requests": requestsErr,
			"PutFile":    old.PutFile(ctx, "state/u/file", text("x")),
			"StageFile":  old.StageFile(ctx, old.NewStage(), "file", text("x")),
			"Publish":    old.Publish(ctx, m.Publications[0]),
			"DropStage":  old.DropStage(ctx, m.Publications[0].Staged),
			"DropStages": old.DropStages(ctx, nil),
			"Collect":    old.Collect(ctx, time.Now(), noneIsAlive),
			"Reply":      old.Reply(ctx, Request{ID: "1"}, Answer{}),
			"Release":    old.Release(ctx),
		} {
			wantError(t, call, err, ErrFenced)
		}
		wantClosed(t, s, 1)
	})
}

func TestACrashAtEachOperation(t *testing.T) {
	atEachOperation(t, func(t *testing.T, s store.Store, number int) {
		// The second crashes at the same point of its own shift, and so, for low numbers, in mid-takeover.
		for i, when := range []storetest.When{storetest.After, storetest.Before} {
			faulty := storetest.Wrap(s)
			faulty.CrashAt(number, when)
			if err := shift(t.Context(), faulty, 3); !errors.Is(err, storetest.ErrInjected) && (err != nil || i == 0) {
				t.Fatalf("the shift ended with %v", err)
			}
		}
		// Hive takes a partition away. It must not come again, and must come if it was not yet there.
		taken := s.Rename(t.Context(), "db/2", "taken")
		require.NoError(t, shift(t.Context(), s, 3))
		if _, err := s.Stat(t.Context(), "db/2"); taken == nil {
			wantError(t, "the partition that was taken", err, fs.ErrNotExist)
			require.NoError(t, s.Rename(t.Context(), "taken", "db/2"))
		}
		wantClosed(t, s, 3)
	})
}

func TestEachOperationIsRetried(t *testing.T) {
	atEachOperation(t, func(t *testing.T, s store.Store, number int) {
		faulty := storetest.Wrap(s)
		faulty.FailAt(number, storetest.After)
		require.NoError(t, shift(t.Context(), store.WithRetries(faulty, store.Options{}), 3))
		wantClosed(t, s, 3)
	})
}

// Two claimants are frozen in mid-takeover, and the older wakes first. It must not find the staged work gone
// while it can still commit.
func TestAnOwnerWakesInMidTakeover(t *testing.T) {
	// A claimant stands from its first Put on, which is that of its lease.
	stands, counter := 0, storetest.Wrap(interruptedLake(t, storetest.Local(t)))
	counter.Intercept(func(operation storetest.Operation) storetest.When {
		if stands == 0 && operation.Kind == "Put" {
			stands = operation.Number
		}
		return storetest.Never
	})
	claim(t, counter, stale)
	for first := stands + 2; first <= stands+8; first += 2 {
		for second := stands + 1; second <= stands+23; second++ {
			t.Run(fmt.Sprint(first, "-", second), func(t *testing.T) {
				t.Parallel()
				s := interruptedLake(t, storetest.Local(t))
				for _, wake := range []func() error{frozenShift(t, s, 3, first, false), frozenShift(t, s, 3, second, false)} {
					if err := wake(); err != nil && !errors.Is(err, ErrFenced) {
						t.Error(err)
					}
				}
				require.NoError(t, shift(t.Context(), s, 3))
				wantClosed(t, s, 3)
			})
		}
	}
}

func TestSeveralOwnersFreezeAndWakeInAnyOrder(t *testing.T) {
	for _, seed := range seed.Series(t, 60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			s := interruptedLake(t, storetest.Local(t))
			var wakes []func() error
			for range 4 {
				wakes = append(wakes, frozenShift(t, s, 3, 1+random.IntN(55), random.IntN(2) == 0))
			}
			for _, i := range random.Perm(len(wakes)) {
				if err := wakes[i](); err != nil && !errors.Is(err, ErrFenced) {
					t.Error(err)
				}
			}
			require.NoError(t, shift(t.Context(), s, 3))
			wantClosed(t, s, 3)
		})
	}
}
