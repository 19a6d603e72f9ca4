package checkpoint

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/internal/manifest"
	"daybook/internal/store"
	"daybook/test/helpers/storetest"
)

// walk visits a file or folder and all in it. reached has the permissions that the folders above leave to others.
func walk(t *testing.T, s store.Store, name string, reached fs.FileMode, visit func(name string, entry store.Entry, reached fs.FileMode)) {
	t.Helper()
	entry, err := s.Stat(t.Context(), name)
	require.NoError(t, err)
	visit(name, entry, reached)
	if !entry.IsDir {
		return
	}
	for _, class := range []fs.FileMode{0o070, 0o007} {
		if entry.Mode&class&0o111 == 0 {
			reached &^= class
		}
	}
	entries, err := s.List(t.Context(), name)
	require.NoError(t, err)
	for _, inner := range entries {
		walk(t, s, path.Join(name, inner.Name), reached, visit)
	}
}

// Permissions that are given and then taken back would leave a moment open, so the lake is looked at before each
// operation of a takeover, a request and a day's close.
func TestNothingIsOpenToOthersAtAnyMoment(t *testing.T) {
	ctx := t.Context()
	s := storetest.Open(t, store.Options{Root: t.TempDir(), FileMode: 0o666, DirMode: 0o777, Volatile: true})
	interruptedLake(t, s)
	watched := storetest.Wrap(s)
	watched.Intercept(func(operation storetest.Operation) storetest.When {
		walk(t, s, instancesDir, othersAll, func(name string, entry store.Entry, reached fs.FileMode) {
			granted := entry.Mode & reached
			if granted&othersWrite != 0 {
				t.Errorf("before %v, others can write %s", operation, name)
			}
			if entry.IsDir || granted == 0 {
				return
			}
			content, err := store.ReadFile(ctx, s, name)
			if err != nil || string(content) == "rows" {
				t.Errorf("before %v, others can read %s: %q, %v", operation, name, content, err)
			}
		})
		return storetest.Never
	})
	require.NoError(t, shift(ctx, watched, 3))

	owner := claim(t, watched, serving)
	receipt := manifest.Publication{Staged: owner.NewStage(), Target: owner.lake.ReceiptPath("2020-06-14")}
	require.NoError(t, owner.StageFile(ctx, receipt.Staged, "", text("{}")))
	require.NoError(t, owner.Publish(ctx, receipt))
	require.NoError(t, owner.Reply(ctx, Request{ID: "1"}, Answer{}))
	require.NoError(t, owner.Release(ctx))
}

func TestUsersWhoShareARoot(t *testing.T) {
	ctx, root := t.Context(), storetest.HDFSRoot(t)
	as := func(user string) store.Store {
		return storetest.Open(t, store.Options{Root: strings.Replace(root, "hdfs://", "hdfs://"+user+"@", 1), DirMode: 0o777})
	}
	superuser, alice, bob := storetest.Open(t, store.Options{Root: root}), as("alice"), as("bob")
	require.NoError(t, superuser.Chmod(ctx, ".", 0o777))
	owner := claim(t, alice, serving)

	_, err := NewLake(bob, "other").Claim(ctx, stale)
	wantSetup(t, err, "belongs to user alice", "`hdfs dfs -mkdir -p "+root+"/_daybook/other`", "`hdfs dfs -chown -R bob "+root+"/_daybook/other`")

	// A superuser could write there, but alice could not read what it leaves.
	for _, stranger := range []store.Store{bob, superuser} {
		_, err = NewLake(stranger, instance).Ask(ctx, Request{})
		wantSetup(t, err, "HADOOP_USER_NAME=alice")
	}
	require.NoError(t, owner.Release(ctx))
	for _, stranger := range []store.Store{bob, superuser} {
		_, err = NewLake(stranger, instance).Claim(ctx, stale)
		wantSetup(t, err, "HADOOP_USER_NAME=alice")
	}
	wantNames(t, alice, owner.lake.dir, epochsDir+"/"+owner.epoch.folder+"/"+leaseFile)

	// In an open _daybook bob can make his folder. He can run once it is closed, which only alice can do.
	require.NoError(t, alice.Chmod(ctx, instancesDir, 0o777))
	_, err = NewLake(bob, "other").Claim(ctx, stale)
	wantSetup(t, err, "`hdfs dfs -chmod go-w "+root+"/_daybook`")
	claim(t, alice, stale)
	_, err = NewLake(bob, "other").Claim(ctx, stale)
	require.NoError(t, err)

	// What bob left in her instance while it was open, he could still change.
	require.NoError(t, alice.Chmod(ctx, owner.lake.dir, 0o777))
	require.NoError(t, bob.Mkdir(ctx, owner.lake.path(receiptsDir)))
	_, err = owner.lake.Claim(ctx, stale)
	wantSetup(t, err, "receipts belongs to user bob", "hdfs dfs -chown -R alice")
}
