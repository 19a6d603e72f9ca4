package oracle

import (
	"strings"
	"testing"
)

func TestDiff(t *testing.T) {
	one, two := Row{integer(1), {String, "a"}}, Row{integer(2), {}}
	table := func(rows ...Row) Table { return Table{[]string{"id", "v"}, rows} }
	if difference := Diff(table(one, two, one), table(one, one, two)); difference != "" {
		t.Errorf("order matters: %s", difference)
	}
	for complaint, got := range map[string]Table{
		"1 missing and 0 extra": table(one),
		"0 missing and 1 extra": table(one, two, two),
		`v = "NULL", want NULL`: table(one, Row{integer(2), {String, "NULL"}}),
		`v = "", want NULL`:     table(one, Row{integer(2), {String, ""}}),
		`v = x'61', want "a"`:   table(Row{integer(1), {Bytes, "a"}}, two),
		"the columns are":       {[]string{"v", "id"}, []Row{one, two}},
	} {
		if difference := Diff(table(one, two), got); !strings.Contains(difference, complaint) {
			t.Errorf("got %q, want it to say %q", difference, complaint)
		}
	}
}
