package upgrade

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/oracle"
)

// publishedDay is what a closed day holds, by output.
type publishedDay struct {
	day     string
	entries map[string]daybooktest.TableReceipt
	rows    map[string]oracle.Table
}

func (l *lake) publishedDay(t *testing.T, day string) publishedDay {
	t.Helper()
	p := publishedDay{day: day, entries: l.Receipt(t, day).Tables, rows: map[string]oracle.Table{}}
	for name := range p.entries {
		p.rows[name] = l.published(t, name, day)
	}
	return p
}

// expectAgain checks that a day still has the partitions that it had.
func (l *lake) expectAgain(t *testing.T, first publishedDay) {
	t.Helper()
	entries := l.Receipt(t, first.day).Tables
	for name, was := range first.entries {
		label := l.name + " " + first.day + " " + name
		is := entries[name]
		if is.Checksum != was.Checksum || is.Exact != was.Exact {
			t.Errorf("%s: the receipt had %s (exact: %t), and has %s (exact: %t)", label, was.Checksum, was.Exact, is.Checksum, is.Exact)
		}
		oracle.Same(t, label, first.rows[name], l.published(t, name, first.day))
	}
}

// expectRebuilds rebuilds days over their folders, and again after these are deleted.
func (l *lake) expectRebuilds(t *testing.T, days ...string) {
	t.Helper()
	for _, day := range days {
		first := l.publishedDay(t, day)
		l.Run(t, "rebuild", day)
		l.expectAgain(t, first)
		for name := range first.entries {
			require.NoError(t, os.RemoveAll(l.Folder(name, day)))
		}
		l.Run(t, "rebuild", day)
		l.expectAgain(t, first)
	}
}

func TestOldDaysAreRebuiltBeforeTheFirstStart(t *testing.T) {
	t.Parallel()
	for _, f := range []fixture{parquetLake, textLake, clockLake, saltedLake} {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			f.openAlone(t).expectRebuilds(t, closedByTheRelease...)
		})
	}
}

func TestALakeIsDescribedBeforeTheFirstStart(t *testing.T) {
	t.Parallel()
	l := textLake.openAlone(t)
	before := daybooktest.Contents(t, l.Root)
	status := l.Status(t)
	if status.LastClosedDay != day3 || status.Running {
		t.Errorf("status exits %d with %s", status.Code, status.JSON)
	}
	l.Run(t, "wait", day3, "--timeout", "1s")
	l.Expect(t, 4, "wait", day4, "--timeout", "100ms")
	script := l.Run(t, "hive-ddl").Stdout
	daybooktest.Mentions(t, strings.ToLower(script), "`vip` boolean", "`shelf` string", "dt="+day3)
	daybooktest.Omits(t, script, "ESCAPED BY", "passwd")
	expectUnchanged(t, before, l.Root)
}

func TestAnOldDayIsNotRebuiltUnderAnotherStrategy(t *testing.T) {
	skipForTheRelease(t)
	t.Parallel()
	l := textLake.openAlone(t)
	config := string(read(t, l.file("daybook.yaml")))
	l.ConfigureYAML(t, strings.Replace(config, "as: products_changed, strategy: changed", "as: products_changed, strategy: full", 1))
	first := l.publishedDay(t, day3)
	result := l.Expect(t, 3, "rebuild", day3)
	daybooktest.Mentions(t, result.Stdout+result.Stderr, "products_changed", "--replace")
	l.expectAgain(t, first)

	l.Run(t, "rebuild", day3, "--replace")
	oracle.Same(t, "the replaced partition", first.rows["products"], l.published(t, "products_changed", day3))
}

func TestAnOldDayIsNotRebuiltOverTheFilesOfOthers(t *testing.T) {
	skipForTheRelease(t)
	t.Parallel()
	l := textLake.openAlone(t)
	first := l.publishedDay(t, day3)
	added, replaced := l.Folder("cards", day3), l.Folder("visits", day3)
	require.NoError(t, os.WriteFile(added+"/000000_0", []byte("from Hive\n"), 0o644))
	require.NoError(t, os.WriteFile(replaced+"/part-00000", []byte("from Sqoop\n"), 0o644))
	before := daybooktest.Contents(t, added, replaced)
	daybooktest.Mentions(t, l.Expect(t, 3, "rebuild", day3).Stderr, added, replaced, "--replace")
	expectUnchanged(t, before, added, replaced)

	l.Run(t, "rebuild", day3, "--replace", "cards", "visits")
	l.expectAgain(t, first)
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	t.Parallel()
	l := textLake.openAlone(t)
	checkpoints, err := filepath.Glob(l.StateFolder() + "/checkpoints/*.json")
	require.NoError(t, err)
	newest := checkpoints[len(checkpoints)-1]
	for _, file := range []string{l.StateFolder() + "/newest.json", newest} {
		require.NoError(t, os.WriteFile(file, bytes.Replace(read(t, file), []byte(`"version":1,`), []byte(`"version":99,`), 1), 0o644))
	}
	id := strings.TrimLeft(strings.TrimSuffix(filepath.Base(newest), ".json"), "0")
	before := daybooktest.Contents(t, l.Root)
	for _, command := range [][]string{{"run"}, {"sync"}, {"rebuild", day2}, {"restore", id}, {"status"}, {"checkpoints"}} {
		daybooktest.Mentions(t, l.Expect(t, 2, command...).Stderr, "format version 99", "upgrade Daybook")
	}
	expectUnchanged(t, before, l.Root)
}

func TestAColumnThatIsHiddenLaterLeavesAGapInAnOldDay(t *testing.T) {
	skipForTheRelease(t)
	t.Parallel()
	l := textLake.open(t, atTheEndOfDay4(t))
	l.pin(t, l.lines...)
	l.closeDay(t, day4)
	columns := []string{"id", "name", "channel", "stock", "code", "shelf", "price", "listed"}
	want := readText(t, l.Folder("products", day3), columns)
	for _, row := range want.Rows {
		row[slices.Index(columns, "stock")] = text(`\N`)
	}

	config := string(read(t, l.ConfigFile()))
	l.ConfigureYAML(t, strings.ReplaceAll(string(read(t, l.file("daybook.yaml"))), "{match: products}", "{match: products, exclude_columns: [stock]}"))
	if config == string(read(t, l.ConfigFile())) {
		t.Fatal("the config hides nothing more")
	}
	l.Run(t, "sync")
	l.Run(t, "rebuild", day3, "products")
	oracle.Same(t, "the rebuilt day", want, readText(t, l.Folder("products", day3), columns))
}
