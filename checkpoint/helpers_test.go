package checkpoint

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/store"
	"daybook/test/helpers/storetest"
)

const instance = "shop"

// stale makes an owner that anyone may replace at once.
var stale = ClaimOptions{TTL: time.Nanosecond}

func wantError(t testing.TB, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func wantSetup(t testing.TB, err error, mentions ...string) {
	t.Helper()
	if fault.CodeOf(err) != fault.Setup {
		t.Fatalf("got %v, want a set-up fault", err)
	}
	for _, mention := range mentions {
		if !strings.Contains(err.Error(), mention) {
			t.Errorf("%q does not mention %q", err, mention)
		}
	}
}

func wantNames(t testing.TB, s store.Store, dir string, want ...string) {
	t.Helper()
	slices.Sort(want)
	tree := storetest.Tree(t, s, dir)
	// Every epoch has this folder, and it is listed only while it is empty.
	maps.DeleteFunc(tree, func(name, _ string) bool { return strings.HasSuffix(name, transitDir+"/") })
	if got := slices.Sorted(maps.Keys(tree)); !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func text(content string) *io.SectionReader { return store.Bytes([]byte(content)) }

func claim(t testing.TB, s store.Store, options ClaimOptions) *Owner {
	t.Helper()
	owner, err := NewLake(s, instance).Claim(t.Context(), options)
	require.NoError(t, err)
	return owner
}

func save(t testing.TB, owner *Owner, m *manifest.Manifest) int64 {
	t.Helper()
	id, err := owner.Save(t.Context(), m)
	require.NoError(t, err)
	return id
}

func overwrite(t testing.TB, s store.Store, name, content string) {
	t.Helper()
	require.NoError(t, s.RemoveAll(t.Context(), name))
	require.NoError(t, s.Put(t.Context(), name, text(content)))
}

// naming gives a manifest that names these state files.
func naming(seq int64, files ...string) *manifest.Manifest {
	history := &manifest.History{}
	for _, name := range files {
		history.Journal = append(history.Journal, manifest.File{Name: name})
	}
	return &manifest.Manifest{Seq: seq, Tables: []*manifest.Table{{History: history}}}
}

func onEachStore(t *testing.T, test func(*testing.T, store.Store)) {
	t.Helper()
	t.Run("local", func(t *testing.T) { test(t, storetest.Local(t)) })
	t.Run("hdfs", func(t *testing.T) { test(t, storetest.HDFS(t)) })
}

// inBackground runs work, and gives a function that waits for its result.
func inBackground(ctx context.Context, work func(context.Context) error) func() error {
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	return func() error { return <-done }
}

func noneIsAlive(string) bool { return false }
