package days_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
)

// missing gives a receipt's reasons why outputs have no partition.
func (s *site) missing(day string) map[string]string {
	s.t.Helper()
	var receipt struct{ Missing map[string]string }
	require.NoError(s.t, json.Unmarshal(s.Receipt(s.t, day).JSON, &receipt))
	return receipt.Missing
}

const strangersText = "the only copy"

func plant(t *testing.T, file string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(t, os.WriteFile(file, []byte(strangersText), 0o600))
}

func isUntouched(t *testing.T, file string) {
	t.Helper()
	if content, err := os.ReadFile(file); err != nil || string(content) != strangersText {
		t.Errorf("%s holds %.40q: %v", file, content, err)
	}
}

func TestAStrangersFilesAreReplacedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), oneTable+"CREATE TABLE empty_folder LIKE t;", "")
	theirs := map[string]string{
		"named_like_ours": s.Folder("named_like_ours", day1) + "/part-00000.parquet",
		"hidden_file":     s.Folder("hidden_file", day1) + "/.notes",
		"subfolder":       s.Folder("subfolder", day1) + "/hour=03/data",
		"full_marker":     s.Folder("full_marker", day1) + "/_SUCCESS",
		"plain_file":      s.Folder("plain_file", day1),
	}
	for table, file := range theirs {
		s.exec("CREATE TABLE " + table + " LIKE t; INSERT " + table + " VALUES (2);")
		plant(t, file)
	}
	require.NoError(t, os.MkdirAll(s.Folder("empty_folder", day1), 0o755))
	s.Expect(t, 3, "sync", day1)
	s.Expect(t, 3, "rebuild", day1)
	s.Run(t, "wait", day1, "t", "empty_folder")
	s.equalsSource("t", day1)
	for table, file := range theirs {
		isUntouched(t, file)
		daybooktest.Mentions(t, s.missing(day1)[table], filepath.Dir(s.Folder(table, day1)), "dt="+day1, "--replace")
	}

	s.Run(t, "rebuild", "--replace", day1, "subfolder")
	s.equalsSource("subfolder", day1)
	isUntouched(t, theirs["hidden_file"])
	s.Expect(t, 3, "wait", day1)
	s.Run(t, "rebuild", "--replace", day1)
	s.Run(t, "wait", day1)
	for table := range theirs {
		s.equalsSource(table, day1)
	}

	// A file that someone has written over is no longer ours.
	overwritten := s.Folder("t", day1) + "/" + namesIn(t, s.Folder("t", day1))[1]
	plant(t, overwritten)
	s.Expect(t, 3, "rebuild", day1)
	isUntouched(t, overwritten)
}

func TestAStrangersFileInTheOpenDayOutlastsTheClose(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), oneTable+"CREATE TABLE other LIKE t;", "")
	clock := s.useRealClock()
	s.Run(t, "sync")
	theirs := s.Folder("t", clock.day) + "/part-00001.parquet"
	plant(t, theirs)
	s.exec("INSERT other VALUES (2);")
	clock.endDayIn(0)
	s.Start(t, "run")
	s.Expect(t, 3, "wait", clock.day, "t")
	isUntouched(t, theirs)
	s.equalsSource("other", clock.day)
}

func TestAConfigForAnotherDatabaseCannotShareAnInstance(t *testing.T) {
	t.Parallel()
	first := newSite(t, anyVersion(), oneTable, "")
	second := newSite(t, anyVersion(), oneTable, "")
	second.Configure(t, config{"lake": config{"root": first.Root}})
	first.Run(t, "sync", day1)
	service := first.Start(t, "run")
	service.AwaitLog(t, "owning the lake")
	for _, args := range [][]string{{"sync", day1}, {"sync", day2}, {"wait", day1}, {"rebuild", day1}, {"hive-ddl"}, {"run"}} {
		daybooktest.Mentions(t, second.Expect(t, 2, args...).Stderr, first.database, "`name`")
	}
	second.Configure(t, config{"name": "second"})
	second.Run(t, "sync", day1)
	second.equalsSource("t", day1)
	first.Run(t, "sync", day2)
	first.equalsSource("t", day2)
}

func TestNoTablesNameHoldsUpTheOthers(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 64)
	s := newSite(t, anyVersion(), oneTable+"CREATE TABLE _DayBook LIKE t; CREATE TABLE `"+long+"` LIKE t; INSERT `"+long+"` VALUES (2);"+
		"CREATE TABLE blocked LIKE t; CREATE TABLE verbose LIKE t;", `
lake: {path: "{table}/{day}"}
tables: [{match: verbose, as: `+strings.Repeat("x", 300)+`}, {match: "*"}]`)
	plant(t, s.Root+"/blocked")
	for _, day := range []string{day1, day2} {
		s.Expect(t, 3, "sync", day)
		s.Run(t, "wait", day, "t", "_DayBook", long)
		s.equalsSource("t", day)
		s.equalsSource(long, day)
		if missing := s.missing(day); len(missing) != 2 || missing["blocked"] == "" {
			t.Errorf("%s lacks %q", day, missing)
		}
	}
	isUntouched(t, s.Root+"/blocked")
	if got := namesIn(t, s.Root+"/_daybook"); !slices.Equal(got, []string{"default"}) {
		t.Errorf("the folder of the instances holds %q", got)
	}
}
