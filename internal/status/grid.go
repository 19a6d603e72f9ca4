package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"daybook/internal/manifest"
)

// grid has a line for each output, and a column for the open day and then for each recent one, newest first.
type grid struct {
	Days  []string
	Lines []line
}

type line struct {
	Name  string
	Cells []cell
}

type cell struct{ Mood, Text, Note string }

func (m *Monitor) grid(v *view) grid {
	names := map[string]bool{}
	for _, receipt := range v.receipts {
		for name := range receipt.Tables {
			names[name] = true
		}
		for name := range receipt.Missing {
			names[name] = true
		}
	}
	open := map[string]cell{}
	for _, key := range slices.Sorted(maps.Keys(v.Tables)) {
		table := v.Tables[key]
		for _, name := range m.Outputs(table.Name) {
			// A receipt adds the database to a name that several folders share.
			if qualified := table.Name.Database + "." + name; names[qualified] {
				name = qualified
			}
			// Of merged shards, the worst shows.
			moods := []string{"", pending, warning, bad}
			if c := openCell(table); slices.Index(moods, c.Mood) > slices.Index(moods, open[name].Mood) {
				names[name], open[name] = true, c
			}
		}
	}
	g := grid{Days: []string{cmp.Or(v.OpenDay, "Open day")}}
	for _, receipt := range slices.Backward(v.receipts) {
		g.Days = append(g.Days, receipt.Day)
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		l := line{Name: name, Cells: []cell{open[name]}}
		for _, receipt := range slices.Backward(v.receipts) {
			l.Cells = append(l.Cells, closedCell(receipt, name))
		}
		g.Lines = append(g.Lines, l)
	}
	return g
}

func openCell(table Table) cell {
	switch table.State {
	case TableStopped:
		return cell{bad, "stopped", table.Reason}
	case TableRereading:
		return cell{warning, "rereading", table.Reason}
	case TableReading:
		return cell{pending, "reading", table.describe()}
	}
	return cell{pending, "open", "following the binlog"}
}

func closedCell(receipt *manifest.Receipt, name string) cell {
	if reason := receipt.Missing[name]; reason != "" {
		return cell{bad, "missing", reason}
	}
	partition, published := receipt.Tables[name]
	if !published {
		return cell{Note: "no partition was due"}
	}
	note := fmt.Sprintf("%s: %s, %s; late rows: %d; altered values: %d", partition.Path, countRows(partition.Rows),
		humanize.IBytes(uint64(partition.Bytes)), partition.LateRows, partition.AlteredValues)
	if !partition.Exact {
		return cell{warning, "≈ " + humanize.Comma(partition.Rows), "inexact: " + partition.Reason + "\n" + note}
	}
	return cell{good, humanize.Comma(partition.Rows), note}
}
