package checkpoint

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/store"
	"daybook/test/helpers/storetest"
)

const day = 24 * time.Hour

var firstDay = time.Date(2020, 6, 14, 0, 0, 0, 0, time.UTC)

func fileOf(id int64) string { return fmt.Sprintf("state/t%d/%d", id%2, id) }

func TestCollectOverManyDays(t *testing.T) {
	s := storetest.Local(t)
	now := firstDay
	var owner *Owner
	// Five checkpoints a day: 6, 11, 16 and so on are the first to have a newly closed day.
	for id := int64(1); id <= 60; id++ {
		if id%25 == 1 {
			owner = claim(t, s, stale)
			owner.now = func() time.Time { return now }
		}
		now = firstDay.Add(time.Duration(id-1) * day / 5)
		require.NoError(t, owner.PutFile(t.Context(), fileOf(id), text("x")))
		m := naming(id, fileOf(id), fileOf(1))
		if id > 5 {
			m.Compacted = fmt.Sprint((id - 1) / 5)
		}
		save(t, owner, m)
		require.NoError(t, owner.Collect(t.Context(), now.Add(-6*day), noneIsAlive))
	}
	want := []int64{31, 36, 41, 46, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60}
	if ids, err := owner.lake.List(t.Context()); err != nil || !slices.Equal(ids, want) {
		t.Errorf("kept %v, %v; want %v", ids, err, want)
	}
	var files []string
	for _, id := range append(want, 1) {
		files = append(files, strings.TrimPrefix(fileOf(id), "state/"))
	}
	wantNames(t, s, owner.lake.path(stateDir), files...)
	wantNames(t, s, owner.dir, "lease.json")
}

func TestShortPeriodsAreThinnedEvenly(t *testing.T) {
	var ids []int64
	summaries := map[int64]*summary{}
	const periods = 14 * 96
	for id := int64(1); id <= periods; id++ {
		summaries[id] = &summary{Time: firstDay.Add(time.Duration(id) * 15 * time.Minute), Compacted: fmt.Sprint(id)}
		ids = retain(append(ids, id), summaries, firstDay)
	}
	if len(ids) != keptDays+keptNewest || ids[0] != 1 {
		t.Fatalf("kept %v", ids)
	}
	for i := 1; i < len(ids); i++ {
		if ids[i]-ids[i-1] > 2*periods/keptDays {
			t.Errorf("nothing is kept between %d and %d", ids[i-1], ids[i])
		}
	}
}

func TestCollectSparesFilesInUseAndReadsLittle(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		ctx := t.Context()
		require.NoError(t, claim(t, s, stale).PutFile(ctx, "state/t/orphan", text("x")))
		counter := storetest.Wrap(s)
		owner := claim(t, counter, stale)
		for _, name := range []string{"state/t/named", "state/t/writing"} {
			require.NoError(t, owner.PutFile(ctx, name, text("x")))
		}
		save(t, owner, naming(1, "state/t/named"))
		require.NoError(t, owner.Collect(ctx, firstDay, func(name string) bool { return name == "state/t/writing" }))
		wantNames(t, s, owner.lake.path("state/t"), "named", "writing")

		save(t, owner, naming(2, "state/t/named"))
		counter.Intercept(func(operation storetest.Operation) storetest.When {
			if operation.Kind == "Open" || operation.Kind == "List" && operation.Name != owner.lake.path(checkpointsDir) {
				t.Errorf("a later Collect did %+v", operation)
			}
			return storetest.Never
		})
		require.NoError(t, owner.Collect(ctx, firstDay, noneIsAlive))
		wantNames(t, s, owner.lake.path("state/t"), "named")
	})
}

func TestCollectWithDamage(t *testing.T) {
	s := storetest.Local(t)
	ctx, first := t.Context(), claim(t, s, stale)
	for id := int64(1); id <= 14; id++ {
		require.NoError(t, first.PutFile(ctx, fileOf(id), text("x")))
		save(t, first, naming(id, fileOf(id), fileOf(1)))
	}
	for _, id := range []int64{1, 5, 14} {
		overwrite(t, s, first.lake.CheckpointPath(id), "garbled")
	}
	owner := claim(t, s, stale)
	wantError(t, "with the newest damaged", owner.Collect(ctx, firstDay, noneIsAlive), ErrDamaged)
	if files := storetest.Tree(t, s, owner.lake.path(stateDir)); len(files) != 14 {
		t.Errorf("only %d files are left", len(files))
	}

	save(t, owner, naming(13, fileOf(13), fileOf(1)))
	require.NoError(t, owner.Collect(ctx, firstDay, noneIsAlive))
	wantNames(t, s, owner.lake.path(stateDir), "t1/1", "t0/4", "t0/6", "t1/7", "t0/8", "t1/9", "t0/10", "t1/11", "t0/12", "t1/13")

	require.NoError(t, s.RemoveAll(ctx, owner.lake.path(checkpointsDir)))
	wantError(t, "with every checkpoint gone", owner.Collect(ctx, firstDay, noneIsAlive), ErrDamaged)
}
