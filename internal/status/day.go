package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"daybook/internal/fault"
	"daybook/internal/manifest"
)

// Day is what the last closed day's receipt says against it. Its maps are by the output's name.
type Day struct {
	Day string `json:"day"`
	// Exact is set where no partition is inexact or missing.
	Exact bool `json:"exact"`
	// Inexact and Missing give the reasons.
	Inexact  map[string]string `json:"inexact,omitempty"`
	Missing  map[string]string `json:"missing,omitempty"`
	LateRows map[string]int64  `json:"late_rows,omitempty"`
}

// AddLastDay gives the report the facts of the newest receipt, and a problem for each. dayBefore is the day that
// was closed before that one, or "".
func (r *Report) AddLastDay(receipt *manifest.Receipt, dayBefore string) {
	faults := receipt.Faults()
	day := &Day{Day: receipt.Day, Exact: len(faults) == 0, Missing: receipt.Missing, Inexact: map[string]string{}, LateRows: map[string]int64{}}
	for name, partition := range receipt.Tables {
		if !partition.Exact {
			day.Inexact[name] = partition.Reason
		}
		if partition.LateRows > 0 {
			day.LateRows[name] = partition.LateRows
		}
	}
	var problems []Problem
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		remedy := "decide whether the day's loads can use it; `daybook verify` shows whether the table is right again"
		if receipt.Missing[name] != "" {
			remedy = "remove the cause; where the state of that day is kept, " + fault.Command("daybook rebuild", receipt.Day, name) + " publishes it"
		}
		problems = append(problems, Problem{About: name, What: receipt.Day + " is " + faults[name], Remedy: remedy})
	}
	for _, name := range slices.Sorted(maps.Keys(day.LateRows)) {
		problems = append(problems, lateRowsProblem(receipt, name, dayBefore))
	}
	r.LastDay = day
	r.Problems = slices.Concat(r.Problems, problems)
}

func lateRowsProblem(receipt *manifest.Receipt, name, dayBefore string) Problem {
	count := english.Plural(int(receipt.Tables[name].LateRows), "late row", "")
	var remedies []string
	if late, published := receipt.Tables[name+manifest.LateSuffix]; published {
		remedies = append(remedies, fmt.Sprintf("load them from %s%s, in %s", name, manifest.LateSuffix, late.Path))
	}
	rebuild := "rebuild with --with-late the earlier days that they belong to"
	if dayBefore != "" {
		rebuild += ", as in " + fault.Command("daybook rebuild --with-late", dayBefore, name)
	}
	remedies = append(remedies, rebuild)
	return Problem{About: name, What: fmt.Sprintf("%s had %s, whose dates fall on no open day", receipt.Day, count), Remedy: strings.Join(remedies, "; or ")}
}

// describe gives the day, with what is against it.
func (d *Day) describe() string {
	parts := []string{d.Day}
	if len(d.Missing) > 0 {
		parts = append(parts, english.Plural(len(d.Missing), "table", "")+" missing")
	}
	if len(d.Inexact) > 0 {
		parts = append(parts, english.Plural(len(d.Inexact), "table", "")+" inexact")
	}
	var late int64
	for _, rows := range d.LateRows {
		late += rows
	}
	if late > 0 {
		parts = append(parts, english.Plural(int(late), "late row", ""))
	}
	return strings.Join(parts, ", ")
}
