package checkpoint

import (
	"io/fs"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/internal/manifest"
	"daybook/internal/store"
	"daybook/test/helpers/storetest"
)

func stage(t *testing.T, owner *Owner, target string, files ...string) manifest.Publication {
	t.Helper()
	publication := manifest.Publication{Staged: owner.NewStage(), Target: target}
	for _, file := range files {
		require.NoError(t, owner.StageFile(t.Context(), publication.Staged, file, text(publication.Staged)))
	}
	return publication
}

func TestPublish(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		ctx, owner := t.Context(), claim(t, s, stale)
		require.NoError(t, owner.Publish(ctx, stage(t, owner, "db/t/dt=1", "a", "b")))
		again := stage(t, owner, "db/t/dt=1", "c")
		again.Replaces.Anything = true
		require.NoError(t, owner.Publish(ctx, again))
		wantNames(t, s, "db", "t/dt=1/c")

		require.NoError(t, s.RemoveAll(ctx, "db"))
		require.NoError(t, owner.Publish(ctx, again))
		require.NoError(t, owner.Publish(ctx, stage(t, owner, "db/t/dt=2", "d")))
		wantNames(t, s, "db", "t/dt=2/d")

		for range 2 {
			receipt := stage(t, owner, owner.lake.ReceiptPath("2020-06-14"), "")
			require.NoError(t, owner.Publish(ctx, receipt))
			if got, err := owner.lake.Receipt(ctx, "2020-06-14"); err != nil || string(got) != receipt.Staged {
				t.Errorf("the receipt is %q, %v", got, err)
			}
		}
		if days, err := owner.lake.Receipts(ctx); err != nil || !slices.Equal(days, []string{"2020-06-14"}) {
			t.Errorf("receipts: %q, %v", days, err)
		}
		wantNames(t, s, owner.dir, "lease.json", "staged/")
	})
}

func TestDropStages(t *testing.T) {
	s := storetest.Local(t)
	old := claim(t, s, stale)
	kept := stage(t, old, "a", "file")
	stage(t, old, "b", "file")
	owner := claim(t, s, stale)
	dropped := stage(t, owner, "c", "")
	require.NoError(t, owner.DropStages(t.Context(), []manifest.Publication{kept, dropped}))
	require.NoError(t, owner.DropStage(t.Context(), dropped.Staged))
	require.NoError(t, owner.DropStage(t.Context(), dropped.Staged))
	wantNames(t, s, owner.dir, "lease.json", "staged/"+kept.Staged+"/file")
}

func TestNamesStayInTheirPlace(t *testing.T) {
	s := storetest.Local(t)
	ctx, owner := t.Context(), claim(t, s, stale)
	staged := stage(t, owner, "", "file").Staged
	for _, target := range []string{
		"", ".", "/", "db/..", "../db", "db/", "_daybook", "_DAYBOOK/x", "_daybook/other/receipts/1.json", "_daybook/shop", "_daybook/shop/state",
		"_daybook/shop/receipts", "_daybook/shop/receipts/../checkpoints", "inner/_daybook/other",
	} {
		wantSetup(t, owner.Publish(ctx, manifest.Publication{Staged: staged, Target: target}), "cannot publish")
	}
	wantError(t, "no stage", owner.Publish(ctx, manifest.Publication{Target: "db"}), fs.ErrInvalid)
	wantError(t, "drop", owner.DropStage(ctx, ".."), fs.ErrInvalid)
	wantError(t, "stage", owner.StageFile(ctx, staged, "../../lease.json", text("")), fs.ErrInvalid)
	wantError(t, "state", owner.PutFile(ctx, "state/../newest.json", text("")), fs.ErrInvalid)
	wantError(t, "not state", owner.PutFile(ctx, "newest.json", text("")), fs.ErrInvalid)
	_, err := owner.lake.Open(ctx, "../other/newest.json")
	wantError(t, "open", err, fs.ErrInvalid)
	_, err = NewLake(s, "a/b").Claim(ctx, stale)
	wantSetup(t, err, "an instance")
}
