package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"daybook/internal/fault"
)

func TestLocalChangesAreFlushedWithTheirFolders(t *testing.T) {
	base, ctx := t.TempDir(), t.Context()
	var flushed []string
	s := &local{root: filepath.Join(base, "lake"), flush: func(file *os.File) error {
		name, err := filepath.Rel(base, file.Name())
		flushed = append(flushed, name)
		return err
	}}
	check := func(err error, want ...string) {
		t.Helper()
		if err != nil || !slices.Equal(flushed, want) {
			t.Errorf("flushed %q, %v; want %q", flushed, err, want)
		}
		flushed = nil
	}
	check(s.MkdirAll(ctx, "a/b"), ".", "lake", "lake/a")
	check(s.Mkdir(ctx, "a/b"), "lake/a")
	check(s.Put(ctx, "a/b/file", Bytes([]byte("x"))), "lake/a/b/file", "lake/a/b")
	check(s.Rename(ctx, "a/b/file", "a/file"), "lake/a", "lake/a/b")
	check(s.RemoveAll(ctx, "a"), "lake")
}

func TestAFullDiskIsAnOutage(t *testing.T) {
	for _, full := range []error{syscall.ENOSPC, syscall.EDQUOT} {
		failures := 3
		direct := &local{root: t.TempDir(), flush: func(*os.File) error {
			if failures--; failures >= 0 {
				return full
			}
			return nil
		}}
		var reports []error
		s := WithRetries(direct, Options{OnOutage: func(err error) { reports = append(reports, err) }})
		if err := s.Put(t.Context(), "file", Bytes([]byte("whole"))); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(direct.path("file"))
		if entries, _ := os.ReadDir(direct.root); string(content) != "whole" || len(entries) != 1 {
			t.Errorf("the file has %q, among %v", content, entries)
		}
		if len(reports) < 2 || !errors.Is(reports[0], full) || reports[len(reports)-1] != nil {
			t.Errorf("reported %v", reports)
		}
	}
}

// The refusal is injected, because none is real for the superuser.
func TestALocalRefusalNamesItsRemedy(t *testing.T) {
	direct := &local{root: t.TempDir(), flush: func(*os.File) error { return syscall.EACCES }}
	err := WithRetries(direct, Options{}).Put(t.Context(), "file", Bytes(nil))
	if fault.CodeOf(err) != fault.Setup || !strings.Contains(err.Error(), "read and write all of "+direct.root) {
		t.Errorf("got %v", err)
	}
}

func TestLocalModesIgnoreTheUmask(t *testing.T) {
	root := t.TempDir()
	s, err := Direct(Options{Root: "file://" + root, FileMode: 0o666, DirMode: 0o777})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(s.MkdirAll(t.Context(), "a/b"), s.Put(t.Context(), "a/file", Bytes(nil))); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]fs.FileMode{"a": 0o777, "a/b": 0o777, "a/file": 0o666} {
		if info, err := os.Stat(filepath.Join(root, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}
