package soak

import (
	"cmp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/oracle"
)

// compare checks every output of a day against what MySQL held at its cut and at the one before.
func (r *round) compare(t *testing.T, day string, earlier, later contents) {
	before, now := earlier.tables, later.tables
	isRefilled := later.additions > earlier.additions
	changed := now["accounts"]
	if !isRefilled {
		changed = without(changed, before["accounts"], 2)
	}
	rows := func(output string) oracle.Table { return r.daybook.Rows(t, output, day) }
	for output, want := range map[string]oracle.Table{
		"accounts": now["accounts"], "ledger": now["ledger"], "visits": now["visits"], "prices": now["prices"],
		"accounts_changed": changed,
		"accounts_new":     without(now["accounts"], before["accounts"], 1),
		"visits_new":       without(now["visits"], before["visits"], 2),
	} {
		oracle.Same(t, day+" "+output, want, rows(output))
	}
	for _, table := range []string{"accounts", "ledger", "visits"} {
		r.replay(t, day, table, rows(table+"_log"), before[table], now[table], isRefilled && table == "accounts")
	}
	if t.Failed() {
		t.FailNow()
	}
}

// identity is a row's id, and with a width of 2 also its stamp.
func identity(row oracle.Row, width int) (id [2]oracle.Value) {
	copy(id[:], row[:width])
	return id
}

// without takes one row out of a table for each row of another with the same identity.
func without(table, other oracle.Table, width int) oracle.Table {
	counts := map[[2]oracle.Value]int{}
	for _, row := range other.Rows {
		counts[identity(row, width)]++
	}
	table.Rows = slices.DeleteFunc(slices.Clone(table.Rows), func(row oracle.Row) bool {
		counts[identity(row, width)]--
		return counts[identity(row, width)] >= 0
	})
	return table
}

func number(t *testing.T, value oracle.Value) int64 {
	n, err := strconv.ParseInt(value.Text, 10, 64)
	require.NoError(t, err)
	return n
}

// replay applies a day's changelog to the rows of the day before. Each change must fit the rows that it meets, so
// one that is lost or doubled shows even where a later one covers it up. Only a new column updates a row and
// leaves its stamp alone.
func (r *round) replay(t *testing.T, day, table string, log, before, now oracle.Table, isRefilled bool) {
	columns := []string{"id", "stamp"}
	if table == "ledger" {
		columns = append(columns, "revision")
	}
	held := map[oracle.Value][]oracle.Row{}
	if before.Columns != nil {
		for _, row := range before.Only(t, columns...).Rows {
			held[row[0]] = append(held[row[0]], row)
		}
	}
	op, seq := len(columns), len(columns)+1
	changes := log.Only(t, slices.Concat(columns, []string{"_op", "_seq"})...).Rows
	slices.SortStableFunc(changes, func(a, b oracle.Row) int { return cmp.Compare(number(t, a[seq]), number(t, b[seq])) })
	for _, change := range changes {
		row, id := change[:op], change[0]
		old, fits := held[id], false
		switch change[op].Text {
		case "snapshot":
			held[id], fits = append(old, row), before.Columns == nil
		case "insert":
			held[id], fits = append(old, row), table == "visits" || len(old) == 0
			fits = fits && (table != "ledger" || row[2].Text == "0")
		case "update":
			held[id], fits = []oracle.Row{row}, len(old) == 1 && (number(t, row[1]) > number(t, old[0][1]) || isRefilled && row[1] == old[0][1])
			fits = fits && (table != "ledger" || number(t, row[2]) == number(t, old[0][2])+1)
		case "delete":
			i := slices.IndexFunc(old, func(o oracle.Row) bool { return slices.Equal(o, row) })
			if fits = i >= 0; fits {
				held[id] = slices.Delete(old, i, i+1)
			}
		}
		if !fits {
			t.Fatalf("%s %s_log: %v does not follow from %v", day, table, change, old)
		}
		if change[op].Text != "snapshot" && number(t, change[seq]) <= r.lastSeq[table] {
			t.Fatalf("%s %s_log: the _seq of %v is not above %d", day, table, change, r.lastSeq[table])
		}
		r.lastSeq[table] = number(t, change[seq])
	}
	replayed := oracle.Table{Columns: columns}
	for _, rows := range held {
		replayed.Rows = append(replayed.Rows, rows...)
	}
	oracle.Same(t, day+" "+table+"_log, replayed", now.Only(t, columns...), replayed)
	r.changes += len(changes)
}
