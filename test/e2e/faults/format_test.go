package faults

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"daybook/test/daybooktest"
	"daybook/test/relay"
)

// version1 gives a copy of a lake that was written in format version 1, without its partitions. Every later Daybook
// must read it, so it is never made anew. history.sql is what MySQL went through.
func version1(t *testing.T) *site {
	t.Parallel()
	nowhere := relay.Start(t, "")
	s := &site{Daybook: daybooktest.New(t, daybooktest.Local, "mysql://daybook@"+nowhere.Address()+"/shop"), database: "shop"}
	must(t, os.CopyFS(s.StateFolder(), os.DirFS("testdata/version1/instance")))
	tables, err := os.ReadFile("testdata/version1/tables.yaml")
	must(t, err)
	s.ConfigureYAML(t, string(tables))
	return s
}

func TestALakeOfVersion1IsRebuilt(t *testing.T) {
	s := version1(t)
	for day, outputs := range map[string]map[string][]string{
		day1: {
			"orders":  {`[1 "茶" 12.50 timestamp(2020-06-14 09:15:00)]`, `[2 "pot" 80.00 NULL]`, `[3 NULL -0.05 timestamp(2020-06-14 23:59:59)]`},
			"changed": {`[1 "茶" 12.50 timestamp(2020-06-14 09:15:00)]`, `[2 "pot" 80.00 NULL]`, `[3 NULL -0.05 timestamp(2020-06-14 23:59:59)]`},
			"visits":  {`["cart" 2]`, `["home" 1]`, `["home" 1]`},
		},
		day2: {
			"orders":  {`[1 "茶" 12.50 timestamp(2020-06-14 09:15:00) "web"]`, `[2 "pot" 75.00 NULL "web"]`, `[4 "cup" 9.90 timestamp(2020-06-15 08:00:00) "till"]`},
			"changed": {`[2 "pot" 75.00 NULL "web"]`, `[4 "cup" 9.90 timestamp(2020-06-15 08:00:00) "till"]`},
			"visits":  {`["cart" 3]`, `["home" 1]`},
		},
	} {
		first := s.Receipt(t, day)
		s.Run(t, "rebuild", day)
		for output, want := range outputs {
			var got []string
			for _, row := range s.Rows(t, output, day).Rows {
				got = append(got, fmt.Sprint(row))
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("%s %s holds %q, want %q", day, output, got, want)
			}
			if was, is := first.Tables[output].Checksum, s.Receipt(t, day).Tables[output].Checksum; was != is {
				t.Errorf("the checksum of %s %s was %s, and is %s", day, output, was, is)
			}
		}
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	s := version1(t)
	records, err := filepath.Glob(filepath.Join(s.StateFolder(), "*.json"))
	must(t, err)
	for _, file := range append(records, s.checkpointFile(s.newest(t).ID)) {
		content, err := os.ReadFile(file)
		must(t, err)
		must(t, os.WriteFile(file, bytes.Replace(content, []byte(`"version":1,`), []byte(`"version":99,`), 1), 0o644))
	}
	before := fileTimes(t, s.Root)
	for _, command := range [][]string{{"run"}, {"sync"}, {"rebuild", day2}, {"restore", "7"}, {"status"}, {"checkpoints"}} {
		daybooktest.Mentions(t, s.Expect(t, 2, command...).Stderr, "format version 99", "upgrade Daybook")
	}
	if after := fileTimes(t, s.Root); !maps.Equal(before, after) {
		t.Errorf("the lake's files were %v, and are %v", before, after)
	}
}
