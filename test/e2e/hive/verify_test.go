package hive_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/hive"
	"daybook/test/helpers/lakefs"
)

func put(t *testing.T, file string, content []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(t, os.WriteFile(file, content, 0o600))
}

func TestVerifyAgainstSqoopsFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, daybooktest.Local, `
		CREATE TABLE orders (id INT PRIMARY KEY, note TEXT, ratio DOUBLE, at DATETIME, password TEXT) CHARSET utf8mb4; CREATE TABLE tags (name CHAR(5));
		CREATE TABLE fixed (id INT PRIMARY KEY);
		INSERT INTO orders VALUES (1, '中文', 1e23, '2020-06-14 10:00:00', 'hush'), (2, 'two\nlines', NULL, NULL, 'hush');
		INSERT INTO tags VALUES ('a'), ('a'), ('b')`, `
tables:
  - {match: orders, exclude_columns: [password]}
  - {match: orders, also: true, as: orders_log, strategy: changelog}
  - {match: fixed, strategy: once}
  - {match: tags}`)
	s.Run(t, "sync", "2020-06-13")
	s.Run(t, "sync", day1)
	s.exec("DELETE FROM orders")
	s.Run(t, "sync", day2)
	require.NoError(t, lakefs.RemoveAll(s.Root+"/"+s.database))

	const first, second = "1\t中文\t9.999999999999999E22\t2020-06-14 10:00:00.0\n", "2\ttwo\nlines\t\\N\t\\N\n"
	root := t.TempDir()
	folder := func(table string) string { return filepath.Join(root, s.database, table, "dt="+day1) }
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, _ = zip.Write([]byte(second))
	require.NoError(t, zip.Close())
	put(t, folder("orders")+"/part-m-00000.gz", zipped.Bytes())
	put(t, folder("orders")+"/part-m-00001.lzo", hive.Lzop(t, []byte(first)))
	for _, other := range []string{"part-m-00001.lzo.index", "_SUCCESS", ".part-m-00000.gz.crc"} {
		put(t, folder("orders")+"/"+other, []byte("no rows"))
	}
	put(t, folder("tags")+"/part-m-00000", []byte("a\nb\na\n"))
	verify := func(code int, against string, tables ...string) string {
		t.Helper()
		result := s.Expect(t, code, append([]string{"verify", "--day", day1, "--against", against}, tables...)...)
		return result.Stdout + result.Stderr
	}

	daybooktest.Mentions(t, verify(0, root, "orders", "tags"), "orders: equal", "tags: equal, 3 rows")
	daybooktest.Mentions(t, verify(0, root+"/{database}/{table}/dt={day}", "orders", "tags"), "orders: equal", "tags: equal")
	daybooktest.Mentions(t, verify(0, folder("tags"), "tags"), "tags: equal")
	all := verify(3, root)
	daybooktest.Mentions(t, all, "orders: equal", "orders_log: not compared: there are no files", "tags: equal")
	daybooktest.Omits(t, all, "fixed")

	put(t, folder("tags")+"/part-m-00000", []byte("a\nb\nc\nc"))
	daybooktest.Mentions(t, verify(3, root, "tags"), "1 of 3 rows only in Daybook, 2 of 4 only in the files", "only in Daybook:   a\n", "only in the files: c (2 times)")
	var many []byte
	for i := range 500 {
		many = fmt.Appendf(many, "x%d\n", i)
	}
	put(t, folder("tags")+"/part-m-00000", many)
	daybooktest.Mentions(t, verify(3, root, "tags"), "3 of 3 rows only in Daybook, 500 of 500 only in the files", "and 302 more")

	put(t, folder("orders")+"/part-m-00001.lzo", hive.Lzop(t, []byte(strings.Replace(first, "\n", "\thush\n", 1))))
	wider := verify(3, root, "orders")
	daybooktest.Mentions(t, wider, "(5 fields, not 4)")
	daybooktest.Omits(t, wider, "hush")
	put(t, folder("orders")+"/part-m-00001.lzo", hive.Lzop(t, []byte(first))[:60])
	daybooktest.Mentions(t, verify(1, root, "orders"), "part-m-00001.lzo", "cut short")

	put(t, folder("tags")+"/part-m-00000.parquet", nil)
	daybooktest.Mentions(t, verify(2, root, "tags"), ".parquet files cannot be compared")
	daybooktest.Mentions(t, verify(2, folder("tags")), "name that table")
	daybooktest.Mentions(t, verify(2, root+"/nowhere"), "there is no folder")
	daybooktest.Mentions(t, verify(2, root, "nothing"), `"nothing"`)
	daybooktest.Mentions(t, verify(2, root, "fixed"), "nothing to compare")
	daybooktest.Mentions(t, s.Expect(t, 2, "verify", "--day", "2020-07-01", "--against", root).Stderr, "is not closed")
	daybooktest.Mentions(t, s.Expect(t, 2, "verify", "--day", day1).Stderr, "go together")
}
