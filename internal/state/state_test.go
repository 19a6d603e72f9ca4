package state

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/test/helpers/seed"
)

var (
	name    = row.TableName{Database: "d", Table: "t"}
	columns = []row.Column{{ID: 1, Name: "id", Type: row.BigIntType}, {ID: 2, Name: "v", Type: row.StringType}}
)

type value struct {
	id int64
	v  string
}

// table journals changes, and keeps a plain list of its rows as the model to compare with.
type table struct {
	*testing.T
	files   *Files
	history *manifest.History
	journal *Journal
	rows    []value
	seq     int64
	random  *rand.Rand
}

func batchOf(values ...value) *row.Batch {
	batch := row.NewBatch(columns)
	for _, value := range values {
		batch.Columns[0].AppendInt(value.id)
		batch.Columns[1].AppendBytes([]byte(value.v))
	}
	return batch
}

func newTable(t *testing.T, seed uint64, key []int, mergeBytes int) *table {
	tb := &table{T: t, files: NewFiles(Options{Scratch: t.TempDir(), MergeBytes: mergeBytes}), seq: 1, random: rand.New(rand.NewPCG(seed, 0)),
		history: manifest.NewHistory(&row.Schema{Columns: columns, Key: key})}
	t.Cleanup(tb.files.Close)
	for id := range int64(40) {
		tb.rows = append(tb.rows, value{2 * id, "a"})
	}
	writer := tb.files.NewBase(name, tb.history.Newest(), 1)
	tb.must(writer.Write(batchOf(tb.rows...)))
	files, err := writer.Upload(t.Context())
	tb.must(err)
	tb.history.Bases = []manifest.Base{{Seq: 1, ReplayAfter: 1, Files: files}}
	tb.journal = tb.files.NewJournal(name, tb.history)
	return tb
}

func (tb *table) must(err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (tb *table) seal() {
	files, err := tb.journal.Seal()
	tb.must(err)
	tb.history.Journal = append(tb.history.Journal, files...)
	tb.journal = tb.files.NewJournal(name, tb.history)
}

func (tb *table) log(op row.Op, v value) {
	tb.seq++
	tb.must(tb.journal.Append(new(Stamper).Stamp(row.Changes{Rows: batchOf(v), Ops: []row.Op{op}}, Stamp{Seq: tb.seq})))
}

// change makes n random changes, and gives the ids that were written.
func (tb *table) change(n int) map[int64]bool {
	written := map[int64]bool{}
	for range n {
		v := value{tb.random.Int64N(100), string(rune('a' + tb.random.IntN(3)))}
		i := slices.IndexFunc(tb.rows, func(other value) bool { return other.id == v.id })
		switch choice := tb.random.IntN(3); {
		case i < 0 || choice == 0 && len(tb.history.Newest().Key) == 0:
			tb.log(row.Insert, v)
			tb.rows = append(tb.rows, v)
		case choice == 1:
			tb.log(row.Delete, tb.rows[i])
			tb.rows = slices.Delete(tb.rows, i, i+1)
		default:
			tb.log(row.Before, tb.rows[i])
			tb.log(row.Update, v)
			tb.rows[i] = v
		}
		written[v.id] = true
		if tb.random.IntN(40) == 0 {
			tb.seal()
		}
	}
	return written
}

func (tb *table) list(rows Rows) (values []value) {
	tb.must(rows.Each(tb.Context(), Positions(2), func(batch *row.Batch) error {
		for i := range batch.Len() {
			values = append(values, value{batch.Columns[0].Ints[i], string(batch.Columns[1].Bytes(i))})
		}
		return nil
	}))
	return values
}

func (tb *table) expect(what string, rows Rows, want []value) {
	tb.Helper()
	count := func(values []value) map[value]int {
		counts := map[value]int{}
		for _, v := range values {
			counts[v]++
		}
		return counts
	}
	if got := tb.list(rows); !maps.Equal(count(got), count(want)) {
		tb.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (tb *table) view() *View { return tb.files.View(tb.history, tb.history.Newest()) }

func (tb *table) stateAt(seq int64) Rows {
	rows, err := tb.view().State(tb.Context(), seq)
	tb.must(err)
	return rows
}

// eachSetting runs a test with merges that fit in memory, and with merges that spill.
func eachSetting(t *testing.T, keys [][]int, test func(*table)) {
	for _, seed := range seed.Series(t, 2) {
		for _, key := range keys {
			for _, mergeBytes := range []int{1 << 20, 300} {
				t.Run(fmt.Sprint(seed, key, mergeBytes), func(t *testing.T) { test(newTable(t, seed, key, mergeBytes)) })
			}
		}
	}
}

func TestStateIsTheModelAtEveryPosition(t *testing.T) {
	eachSetting(t, [][]int{{0}, nil}, func(tb *table) {
		states := map[int64][]value{}
		for day := range 6 {
			firstFile := len(tb.history.Journal)
			tb.change(30)
			states[tb.seq] = slices.Clone(tb.rows) // a position inside a file
			tb.change(90)
			tb.seal()
			states[tb.seq] = slices.Clone(tb.rows)
			order := tb.list(tb.stateAt(tb.seq))

			joined, err := tb.files.JoinJournal(tb.Context(), name, tb.history, tb.history.Journal[firstFile:])
			tb.must(err)
			tb.history.Journal = append(tb.history.Journal[:firstFile], joined...)
			if day%3 == 2 {
				base, err := tb.files.WriteBase(tb.Context(), name, At{tb.history, tb.seq}, tb.history.Newest(), 1)
				tb.must(err)
				tb.history.Bases = append(tb.history.Bases, base)
			}
			for seq, want := range states {
				tb.expect(fmt.Sprint("state at ", seq), tb.stateAt(seq), want)
			}
			if !slices.Equal(order, tb.list(tb.stateAt(tb.seq))) {
				tb.Fatal("compaction changed the order of the rows, by which first rows are resumed")
			}
		}
		if _, err := tb.view().State(tb.Context(), 0); !errors.Is(err, ErrNotKept) {
			tb.Fatalf("the state before the first base gives %v", err)
		}
	})
}

func TestSinceIsTheSameAcrossABreak(t *testing.T) {
	eachSetting(t, [][]int{{0}}, func(tb *table) {
		before := slices.Clone(tb.rows)
		written := tb.change(150)
		tb.seal()
		has := func(values []value, id int64) bool {
			return slices.ContainsFunc(values, func(v value) bool { return v.id == id })
		}
		var added, changed []value
		for _, v := range tb.rows {
			if !has(before, v.id) {
				added = append(added, v)
			} else if written[v.id] {
				changed = append(changed, v)
			}
		}
		gone := slices.DeleteFunc(before, func(v value) bool { return has(tb.rows, v.id) })

		plain, err := tb.view().Since(tb.Context(), 1, tb.seq)
		tb.must(err)
		base, err := tb.files.WriteBase(tb.Context(), name, At{tb.history, tb.seq}, tb.history.Newest(), 1)
		tb.must(err)
		base.Break, base.SchemaBefore = manifest.Reread, 1
		tb.history.Bases = append(tb.history.Bases, base)
		across, err := tb.view().Since(tb.Context(), 1, tb.seq)
		tb.must(err)
		for _, d := range []*Difference{plain, across} {
			tb.expect("added", d.Added, added)
			tb.expect("changed", d.Changed, changed)
			if removed := tb.list(d.Removed); len(removed) != len(gone) || slices.ContainsFunc(removed, func(v value) bool { return !has(gone, v.id) }) {
				tb.Fatalf("removed %v, want the keys of %v", removed, gone)
			}
		}
		tb.expect("last values of removed rows", across.Removed, tb.list(plain.Removed))
	})
}

func TestJournalledDifferenceLeadsToTheLaterState(t *testing.T) {
	eachSetting(t, [][]int{{0}, nil}, func(tb *table) {
		kept, held := tb.history.Clone(), slices.Clone(tb.rows)
		tb.change(150)
		tb.seal()
		schema := tb.history.Newest()
		difference, err := tb.files.Compare(tb.Context(), At{kept, 1}, At{tb.history, tb.seq}, schema)
		tb.must(err)
		kept.Journal, err = tb.files.JournalDifference(tb.Context(), name, difference, schema, 1, Stamp{Seq: 2}, true)
		tb.must(err)
		tb.history = kept
		tb.expect("state with the difference", tb.stateAt(1000), tb.rows)

		changes, err := tb.view().Changes(tb.Context(), 1, 1000)
		tb.must(err)
		tb.must(changes.Each(tb.Context(), Positions(3), func(batch *row.Batch) error {
			for i, op := range batch.Columns[2].Ints {
				v := value{batch.Columns[0].Ints[i], string(batch.Columns[1].Bytes(i))}
				if row.Op(op).Removes() && !slices.Contains(held, v) || row.Op(op) == row.Before && batch.Columns[0].Ints[i+1] != v.id {
					tb.Fatalf("the old image %v is not a row that was kept, or is not followed by its update", v)
				}
			}
			return nil
		}))
	})
}

func TestWindowsSelectMergedRows(t *testing.T) {
	eachSetting(t, [][]int{{0}, nil}, func(tb *table) {
		tb.change(150)
		tb.seal()
		rows, err := tb.view().State(tb.Context(), tb.seq, Window{First: 10, End: 20}, Window{First: 90, End: 500})
		tb.must(err)
		tb.expect("rows in the windows", rows, slices.DeleteFunc(tb.rows, func(v value) bool { return v.id < 10 || v.id >= 20 && v.id < 90 }))
	})
}

func FuzzParseOrigin(f *testing.F) {
	f.Add([]byte("u0 1 22 4567 bin log.000001"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if origin, err := ParseOrigin(text); err == nil {
			if again, err := ParseOrigin(origin.AppendTo(nil)); err != nil || again != origin {
				t.Fatalf("%q is read as %v, and then as %v (%v)", text, origin, again, err)
			}
		}
	})
}
