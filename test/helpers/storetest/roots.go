package storetest

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"daybook/internal/store"
)

// Open opens a store, with retries, for the length of a test.
func Open(t testing.TB, options store.Options) store.Store {
	t.Helper()
	if options.Patience == 0 {
		options.Patience = time.Minute
	}
	s, err := store.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// Local gives an empty store on the local disk, which is quick because it flushes nothing.
func Local(t testing.TB) store.Store {
	t.Helper()
	return Open(t, store.Options{Root: t.TempDir(), Volatile: true})
}

// HDFS gives an empty store in the shared cluster. It skips the test under -short.
func HDFS(t testing.TB) store.Store {
	t.Helper()
	return Open(t, store.Options{Root: HDFSRoot(t)})
}

// HDFSRoot makes a folder in the cluster at DAYBOOK_TEST_HDFS for the length of a test, and gives its URL.
func HDFSRoot(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs HDFS")
	}
	cluster := strings.TrimSuffix(os.Getenv("DAYBOOK_TEST_HDFS"), "/")
	if cluster == "" {
		t.Fatal("DAYBOOK_TEST_HDFS is not set: run `make services` and source .services/env")
	}
	s := Open(t, store.Options{Root: cluster})
	name := "store-test-" + rand.Text()
	if err := s.MkdirAll(t.Context(), name); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.RemoveAll(context.Background(), name) })
	return cluster + "/" + name
}

// Tree gives every file under dir with its content, and every empty folder with a slash after its name.
func Tree(t testing.TB, s store.Store, dir string) map[string]string {
	t.Helper()
	entries, err := s.List(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	tree := map[string]string{}
	for _, entry := range entries {
		name := strings.TrimPrefix(dir+"/"+entry.Name, "./")
		if !entry.IsDir {
			content, err := store.ReadFile(t.Context(), s, name)
			if err != nil {
				t.Fatal(err)
			}
			tree[entry.Name] = string(content)
			continue
		}
		inner := Tree(t, s, name)
		if len(inner) == 0 {
			tree[entry.Name+"/"] = ""
		}
		for below, content := range inner {
			tree[entry.Name+"/"+below] = content
		}
	}
	return tree
}
