package oracle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// Row has one value for each column.
type Row []Value

// Table is a multiset of rows.
type Table struct {
	Columns []string
	Rows    []Row
}

// Column returns one column's values, in the order of Rows.
func (table Table) Column(t testing.TB, name string) []Value {
	t.Helper()
	values := make([]Value, len(table.Rows))
	for i, row := range table.Only(t, name).Rows {
		values[i] = row[0]
	}
	return values
}

// Only returns the table with just these columns, in this order.
func (table Table) Only(t testing.TB, names ...string) Table {
	t.Helper()
	kept := Table{Columns: names, Rows: make([]Row, len(table.Rows))}
	for _, name := range names {
		column := slices.Index(table.Columns, name)
		if column < 0 {
			t.Fatalf("no column %q among %q", name, table.Columns)
		}
		for i, row := range table.Rows {
			kept.Rows[i] = append(kept.Rows[i], row[column])
		}
	}
	return kept
}

// Same marks the test as failed unless the tables have the same columns and rows. It reports whether they do.
func Same(t testing.TB, label string, want, got Table) bool {
	t.Helper()
	difference := Diff(want, got)
	if difference != "" {
		t.Errorf("%s: %s", label, difference)
	}
	return difference == ""
}

const rowsShown = 5

// Diff describes how got differs from want, or returns "". Rows may be in any order; duplicates count.
func Diff(want, got Table) string {
	if !slices.Equal(want.Columns, got.Columns) {
		return fmt.Sprintf("the columns are %q, want %q", got.Columns, want.Columns)
	}
	missing, extra := subtract(want.Rows, got.Rows), subtract(got.Rows, want.Rows)
	if len(missing)+len(extra) == 0 {
		return ""
	}
	lines := []string{fmt.Sprintf("%d rows, want %d: %d missing and %d extra; columns %q",
		len(got.Rows), len(want.Rows), len(missing), len(extra), want.Columns)}
	for _, row := range missing[:min(len(missing), rowsShown)] {
		lines = append(lines, fmt.Sprintf("missing %.60v", row))
		twin := slices.IndexFunc(extra, func(other Row) bool { return other[0] == row[0] })
		if twin < 0 {
			continue
		}
		for i, value := range extra[twin] {
			if value != row[i] {
				lines = append(lines, fmt.Sprintf("  an extra row that starts alike has %s = %.300v, want %.300v", want.Columns[i], value, row[i]))
			}
		}
	}
	for _, row := range extra[:min(len(extra), rowsShown)] {
		lines = append(lines, fmt.Sprintf("extra   %.60v", row))
	}
	return strings.Join(lines, "\n")
}

// subtract returns the rows of a that b does not match one for one, in a fixed order.
func subtract(a, b []Row) []Row {
	unmatched := make(map[string][]Row, len(a))
	for _, row := range a {
		key := fmt.Sprint(row)
		unmatched[key] = append(unmatched[key], row)
	}
	for _, row := range b {
		key := fmt.Sprint(row)
		if rows := unmatched[key]; len(rows) > 1 {
			unmatched[key] = rows[1:]
		} else {
			delete(unmatched, key)
		}
	}
	var left []Row
	for _, key := range slices.Sorted(maps.Keys(unmatched)) {
		left = append(left, unmatched[key]...)
	}
	return left
}
