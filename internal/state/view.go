package state

import (
	"context"
	"errors"
	"slices"
	"time"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// ErrNotKept says that a position lies outside the kept state.
var ErrNotKept = errors.New("the state at that position is no longer kept")

// View reads a table's history, which must not change meanwhile, in one schema.
type View struct {
	Schema  *row.Schema
	files   *Files
	history *manifest.History
}

// View opens nothing yet.
func (f *Files) View(history *manifest.History, schema *row.Schema) *View {
	return &View{Schema: schema, files: f, history: history}
}

// Meta is the position of one of the columns that the journal adds.
func (v *View) Meta(column int) int { return len(v.Schema.Columns) + column }

// Changes are the journal's rows numbered above after, up to through, in log order.
func (v *View) Changes(ctx context.Context, after, through int64) (Rows, error) {
	if after < v.history.Forgotten {
		return nil, ErrNotKept
	}
	changes, err := v.changes(ctx, after, through)
	return Rows{changes}, err
}

func (v *View) changes(ctx context.Context, after, through int64) (*selection, error) {
	files := slices.DeleteFunc(slices.Clone(v.history.Journal), func(f manifest.File) bool {
		return f.LastSeq <= after || f.FirstSeq > through
	})
	changes, straddling := v.selectNone(files), v.selectNone(files)
	var first int64
	for _, file := range files {
		if file.FirstSeq > after && file.LastSeq <= through {
			changes.keep.setRange(first, first+file.Rows)
		} else {
			straddling.keep.setRange(first, first+file.Rows)
		}
		first += file.Rows
	}
	return changes, straddling.keepWithin(ctx, []Window{{Column: v.Meta(SeqColumn), First: after + 1, End: through + 1}}, changes)
}

// State is the table's rows once the changes up to seq were made. With windows, it is only the rows in one.
func (v *View) State(ctx context.Context, seq int64, windows ...Window) (Rows, error) {
	i := baseAt(v.history, seq)
	if i < 0 || v.history.Bases[i].Superseded {
		return nil, ErrNotKept
	}
	base, err := v.selectAll(v.history.Bases[i].Files).within(ctx, windows)
	if err != nil {
		return nil, err
	}
	changes, err := v.changes(ctx, v.history.Bases[i].ReplayAfter, seq)
	if err != nil {
		return nil, err
	}
	if changes.count() == 0 {
		return Rows{base}, nil
	}
	merge := v.mergeByKey
	if len(v.Schema.Key) == 0 {
		merge = v.mergeMultiset
	}
	added := changes.none()
	if err := merge(ctx, base, changes, added); err != nil {
		return nil, err
	}
	added, err = added.within(ctx, windows)
	return Rows{base, added}, err
}

// Start is the state at the number with which the table's first read ended, and the source's time then.
func (v *View) Start(ctx context.Context, seq int64) (Rows, time.Time, error) {
	rows, err := v.StateThen(ctx, seq)
	if err != nil {
		return nil, time.Time{}, err
	}
	return rows, v.history.Bases[baseAt(v.history, seq)].Time, nil
}

// StateThen is State for a position that a break may divide from the view's schema. The rows are merged under
// the schema of their own time, which has their key.
func (v *View) StateThen(ctx context.Context, seq int64) (Rows, error) {
	rows, err := v.files.View(v.history, SchemaAt(v.history, seq)).State(ctx, seq)
	for _, s := range rows {
		s.view = v
	}
	return rows, err
}

// BaseSeqAt names the base that holds at seq, on which the order of a keyless table's rows depends.
func BaseSeqAt(history *manifest.History, seq int64) int64 {
	return history.Bases[max(0, baseAt(history, seq))].Seq
}

// baseAt is the index of the last base that holds at seq, or -1.
func baseAt(history *manifest.History, seq int64) int {
	i := len(history.Bases) - 1
	for i >= 0 && history.Bases[i].Seq > seq {
		i--
	}
	return i
}

// tallyByKey notes each key's first op, and the last one that carries the row's values.
func tallyByKey(seen tallies, r record) {
	if r.op == row.Before || r.op == row.Truncate {
		return
	}
	t := seen[r.id]
	if t.first == 0 {
		t.first = r.op
	}
	if r.op.Adds() || r.op.Removes() {
		t.last, t.final = r.ordinal, r.op
	}
	seen[r.id] = t
}

// mergeByKey lets the last write win: it drops from base the keys that changed, and selects in added their
// last values. It is right also for a base that already holds some of the changes.
func (v *View) mergeByKey(ctx context.Context, base, changes, added *selection) error {
	touched := newSieve(changes.count())
	noteChange := func(seen tallies, r record) {
		touched.add(r.id)
		tallyByKey(seen, r)
	}
	dropChanged := func(seen tallies, r record) {
		if !touched.mayHave(r.id) {
			return
		}
		if _, changed := seen[r.id]; changed {
			base.keep.clear(r.ordinal)
		}
	}
	return v.files.join(ctx, changes.count(), []pass{
		{rows: changes, identity: v.Schema.Key, withOps: true, visit: noteChange},
		{rows: base, identity: v.Schema.Key, visit: dropChanged},
	}, func(seen tallies) {
		for _, t := range seen {
			if t.final.Adds() {
				added.keep.set(t.last)
			}
		}
	})
}

// tallyMultiset counts the copies of a row that the changes leave, and the older copies that they remove.
func tallyMultiset(seen tallies, r record) {
	t := seen[r.id]
	switch {
	case r.op.Adds():
		t.live++
	case !r.op.Removes():
		return
	case t.live > 0:
		t.live--
	default:
		t.gone++
	}
	seen[r.id] = t
}

// takeLive uses up one live copy of an identity, if there is one.
func (seen tallies) takeLive(id identity) bool {
	t := seen[id]
	if t.live == 0 {
		return false
	}
	t.live--
	seen[id] = t
	return true
}

// takeGone uses up one removal of an identity, if there is one.
func (seen tallies) takeGone(id identity) bool {
	t := seen[id]
	if t.gone == 0 {
		return false
	}
	t.gone--
	seen[id] = t
	return true
}

// mergeMultiset is mergeByKey for a table whose rows are known only by their values.
func (v *View) mergeMultiset(ctx context.Context, base, changes, added *selection) error {
	all := Positions(len(v.Schema.Columns))
	return v.files.join(ctx, changes.count(), []pass{
		{rows: changes, identity: all, withOps: true, visit: tallyMultiset},
		{rows: base, identity: all, visit: func(seen tallies, r record) {
			if seen.takeGone(r.id) {
				base.keep.clear(r.ordinal)
			}
		}},
		{rows: changes, identity: all, withOps: true, visit: func(seen tallies, r record) {
			if r.op.Adds() && seen.takeLive(r.id) {
				added.keep.set(r.ordinal)
			}
		}},
	}, nil)
}
