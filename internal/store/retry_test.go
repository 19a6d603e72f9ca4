package store_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/fault"
	"daybook/internal/store"
	"daybook/test/helpers/storetest"
)

// exercise uses every operation, with both kinds of answer.
func exercise(t *testing.T, s store.Store) {
	t.Helper()
	ctx := t.Context()
	require.NoError(t, s.MkdirAll(ctx, "a/b"))
	require.NoError(t, s.Mkdir(ctx, "a/c"))
	require.NoError(t, s.Put(ctx, "a/b/file", text("first")))
	wantError(t, "put over other content", s.Put(ctx, "a/b/file", text("rival")), fs.ErrExist)
	require.NoError(t, s.Put(ctx, "a/next", text("second")))
	require.NoError(t, s.Rename(ctx, "a/next", "a/b/file"))
	wantError(t, "rename of nothing", s.Rename(ctx, "a/next", "a/nowhere"), fs.ErrNotExist)
	wantError(t, "rename from a folder that is gone", s.Rename(ctx, "gone/next", "a/b/file"), fs.ErrNotExist)
	require.NoError(t, s.Rename(ctx, "a/b", "moved"))
	require.NoError(t, s.RemoveAll(ctx, "a"))
	_, err := s.Stat(ctx, "a")
	wantError(t, "stat", err, fs.ErrNotExist)
	wantTree(t, s, map[string]string{"moved/file": "second"})
}

func TestEachOperationFailsInTurn(t *testing.T) {
	onEachStore(t, func(t *testing.T, direct store.Store) {
		counter := storetest.Wrap(direct)
		exercise(t, counter)
		for number := 1; number <= counter.Count(); number++ {
			for _, when := range []storetest.When{storetest.Before, storetest.After} {
				t.Run(fmt.Sprint(when, number), func(t *testing.T) {
					require.NoError(t, direct.RemoveAll(t.Context(), "moved"))
					faulty := storetest.Wrap(direct)
					// The second failure meets the attempt to find out what became of the first.
					faulty.Intercept(func(operation storetest.Operation) storetest.When {
						if operation.Number == number || operation.Number == number+2 {
							return when
						}
						return storetest.Never
					})
					var reports []error
					exercise(t, store.WithRetries(faulty, store.Options{OnOutage: func(err error) { reports = append(reports, err) }}))
					if len(reports) < 2 || !errors.Is(reports[0], storetest.ErrInjected) || reports[len(reports)-1] != nil {
						t.Errorf("reported %v", reports)
					}
				})
			}
		}
	})
}

func TestARetriedPutLeavesARivalsFileAlone(t *testing.T) {
	for _, rivals := range []string{"", "mi", "ours", "mine and more"} {
		direct := storetest.Local(t)
		faulty := storetest.Wrap(direct)
		faulty.Intercept(func(operation storetest.Operation) storetest.When {
			if operation.Number > 1 {
				return storetest.Never
			}
			require.NoError(t, direct.Put(t.Context(), "claim", text(rivals)))
			return storetest.Before
		})
		wantError(t, "put", store.WithRetries(faulty, store.Options{}).Put(t.Context(), "claim", text("mine")), fs.ErrExist)
		wantTree(t, direct, map[string]string{"claim": rivals})
	}
}

func TestRetriesEnd(t *testing.T) {
	faulty := storetest.Wrap(storetest.Local(t))
	faulty.CrashAt(1, storetest.Before)

	err := store.WithRetries(faulty, store.Options{Patience: 50 * time.Millisecond}).Mkdir(t.Context(), "dir")
	if !errors.Is(err, storetest.ErrInjected) || fault.CodeOf(err) != fault.Failed {
		t.Errorf("out of patience: got %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	err = store.WithRetries(faulty, store.Options{OnOutage: func(error) { cancel() }}).Mkdir(ctx, "dir")
	wantError(t, "cancelled", err, context.Canceled)
	wantError(t, "the cause", err, storetest.ErrInjected)
}

func TestAnOutageLastsWhileAnyCallFails(t *testing.T) {
	faulty := storetest.Wrap(storetest.Local(t))
	faulty.Intercept(func(operation storetest.Operation) storetest.When {
		if operation.Kind == "Put" {
			return storetest.Before
		}
		return storetest.Never
	})
	var w watch
	s := store.WithRetries(faulty, store.Options{OnOutage: w.report})
	w.through(t, "injected", func() error { return s.Put(t.Context(), "file", text("x")) }, func() {
		require.NoError(t, s.Mkdir(t.Context(), "dir"))
		if w.outage() == nil {
			t.Error("another call's success ended the outage")
		}
		faulty.Intercept(nil)
	})
}
