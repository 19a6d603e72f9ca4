package state

import (
	"context"
	"errors"
	"slices"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// Difference is how a later state of a table differs from an earlier one. All rows are in the later's schema.
type Difference struct {
	// Added rows have a key that the earlier state lacks.
	Added Rows
	// Changed rows have a key that it has.
	Changed Rows
	// Removed rows have a key that only the earlier state has.
	Removed Rows

	// replaced are the earlier values of Changed, with which they share the columns at identity.
	replaced Rows
	same     Rows
	identity []int
}

// Empty reports whether the states are equal.
func (d *Difference) Empty() bool { return d.Added.Count()+d.Changed.Count()+d.Removed.Count() == 0 }

// At is one position in a history.
type At struct {
	History *manifest.History
	Seq     int64
}

// Compare finds the difference between two states, which may be of two histories and have different keys.
// The schema is the later state's.
func (f *Files) Compare(ctx context.Context, earlier, later At, schema *row.Schema) (*Difference, error) {
	return f.compare(ctx, earlier, later, schema, Positions(len(schema.Columns)))
}

// CompareAsRewritten is Compare where every row that both states have counts as changed.
func (f *Files) CompareAsRewritten(ctx context.Context, earlier, later At, schema *row.Schema) (*Difference, error) {
	return f.compare(ctx, earlier, later, schema, nil)
}

// compare takes two rows for the same where they agree in the columns at sameIn. With none, no rows are.
func (f *Files) compare(ctx context.Context, earlier, later At, schema *row.Schema, sameIn []int) (*Difference, error) {
	old, err := f.View(earlier.History, schema).StateThen(ctx, earlier.Seq)
	if err != nil {
		return nil, err
	}
	current, err := f.View(later.History, schema).State(ctx, later.Seq)
	if err != nil {
		return nil, err
	}
	d := &Difference{Removed: old, Added: current, identity: sharedIdentity(SchemaAt(earlier.History, earlier.Seq), schema)}
	if _, d.same, err = f.match(ctx, d.Removed, d.Added, sameIn); err != nil {
		return nil, err
	}
	d.replaced, d.Changed, err = f.match(ctx, d.Removed, d.Added, d.identity)
	return d, err
}

// SchemaAt is the last schema before the first break after seq. The schemas between two breaks follow one
// another, so it reads all their files, with the columns that were added meanwhile.
func SchemaAt(history *manifest.History, seq int64) *row.Schema {
	for _, base := range history.Bases {
		if base.Seq > seq && base.Break != "" {
			return history.Schemas[base.SchemaBefore]
		}
	}
	return history.Newest()
}

// sharedIdentity has the columns of next by which its rows can be told in old too: either one's key, or else
// all the columns that both have.
func sharedIdentity(old, next *row.Schema) []int {
	inBoth := func(ids []int) (positions []int) {
		for _, id := range ids {
			if i := row.FindID(next.Columns, id); i >= 0 && row.FindID(old.Columns, id) >= 0 {
				positions = append(positions, i)
			}
		}
		return positions
	}
	for _, key := range [][]int{keyIDs(next), keyIDs(old)} {
		if positions := inBoth(key); len(key) > 0 && len(positions) == len(key) {
			return positions
		}
	}
	var all []int
	for _, column := range next.Columns {
		all = append(all, column.ID)
	}
	return inBoth(all)
}

// Without gives the rows that are not among others. Both are rows of the view's state at one position.
func (v *View) Without(ctx context.Context, rows, others Rows) (Rows, error) {
	rest := rows.mapped((*selection).clone)
	_, _, err := v.files.match(ctx, rest, others.mapped((*selection).clone), Positions(len(v.Schema.Columns)))
	return rest, err
}

// match pairs rows of a and b that are equal in the identity's columns, one to one, and moves them out.
func (f *Files) match(ctx context.Context, a, b Rows, identity []int) (fromA, fromB Rows, err error) {
	fromA, fromB = a.mapped((*selection).none), b.mapped((*selection).none)
	if a.Count() == 0 || b.Count() == 0 || len(identity) == 0 {
		return fromA, fromB, nil
	}
	var passes []pass
	for _, s := range a {
		passes = append(passes, pass{rows: s, identity: identity, visit: tallyMultiset})
	}
	for i, s := range b {
		passes = append(passes, pass{rows: s, identity: identity, visit: func(seen tallies, r record) {
			if seen.takeLive(r.id) {
				s.moveTo(fromB[i], r.ordinal)
			}
		}})
	}
	for i, s := range a {
		passes = append(passes, pass{rows: s, identity: identity, visit: func(seen tallies, r record) {
			if !seen.takeLive(r.id) {
				s.moveTo(fromA[i], r.ordinal)
			}
		}})
	}
	return fromA, fromB, f.join(ctx, a.Count(), passes, nil)
}

func (s *selection) moveTo(other *selection, ordinal int64) {
	s.keep.clear(ordinal)
	other.keep.set(ordinal)
}

// Since is what the changes numbered above after, up to through, did to the table. Changed has every row that
// was written, even to the values it had. Unless the table was emptied or read again meanwhile, it costs only
// those changes.
func (v *View) Since(ctx context.Context, after, through int64) (*Difference, error) {
	rows, err := v.Changes(ctx, after, through)
	if err != nil {
		return nil, err
	}
	changes := rows[0]
	var breaks []manifest.Break
	for _, base := range v.history.Bases {
		if base.Seq > after && base.Seq <= through && base.Break != "" {
			breaks = append(breaks, base.Break)
		}
	}
	if len(breaks) > 0 {
		return v.acrossBreaks(ctx, after, through, changes, slices.Contains(breaks, manifest.Truncated))
	}
	added, changed, removed := changes.none(), changes.none(), changes.none()
	classify := v.classifyByKey
	if len(v.Schema.Key) == 0 {
		classify = v.classifyMultiset
	}
	err = classify(ctx, changes, added, changed, removed)
	return &Difference{Added: Rows{added}, Changed: Rows{changed}, Removed: Rows{removed}}, err
}

func (v *View) classifyByKey(ctx context.Context, changes, added, changed, removed *selection) error {
	passes := []pass{{rows: changes, identity: v.Schema.Key, withOps: true, visit: tallyByKey}}
	return v.files.join(ctx, changes.count(), passes, func(seen tallies) {
		for _, t := range seen {
			isNew := t.first == row.Insert || t.first == row.InsertUnseen
			wasSeen := t.first == row.Update || t.first.Removes()
			switch {
			case t.final.Adds() && isNew:
				added.keep.set(t.last)
			case t.final.Adds():
				changed.keep.set(t.last)
			case wasSeen:
				removed.keep.set(t.last)
			}
		}
	})
}

func (v *View) classifyMultiset(ctx context.Context, changes, added, changed, removed *selection) error {
	all := Positions(len(v.Schema.Columns))
	return v.files.join(ctx, changes.count(), []pass{
		{rows: changes, identity: all, withOps: true, visit: tallyMultiset},
		{rows: changes, identity: all, withOps: true, visit: func(seen tallies, r record) {
			switch {
			case !r.op.Adds() || !seen.takeLive(r.id):
			case seen.takeGone(r.id):
				changed.keep.set(r.ordinal)
			default:
				added.keep.set(r.ordinal)
			}
		}},
		{rows: changes, identity: all, withOps: true, visit: func(seen tallies, r record) {
			if r.op.Removes() && seen.takeGone(r.id) {
				removed.keep.set(r.ordinal)
			}
		}},
	}, nil)
}

// acrossBreaks compares the two states, since a key's first change no longer tells whether it was there before.
func (v *View) acrossBreaks(ctx context.Context, after, through int64, changes *selection, emptied bool) (*Difference, error) {
	d, err := v.files.Compare(ctx, At{v.history, after}, At{v.history, through}, v.Schema)
	if err != nil {
		return nil, err
	}
	if emptied {
		d.Changed, d.same = slices.Concat(d.Changed, d.same), nil
	}
	if len(v.Schema.Key) == 0 {
		written := changes.none()
		err := v.classifyMultiset(ctx, changes, changes.none(), written, changes.none())
		_, rewritten, matchErr := v.files.match(ctx, Rows{written}, d.same, Positions(len(v.Schema.Columns)))
		d.Changed = slices.Concat(d.Changed, rewritten)
		return d, errors.Join(err, matchErr)
	}
	// The journal still tells what two states cannot: which rows were written to the values they had, which were
	// there before but outside the filter, and what a removed row last held.
	latest, entered := changes.none(), changes.none()
	passes := []pass{{rows: changes, identity: v.Schema.Key, withOps: true, visit: tallyByKey}}
	err = v.files.join(ctx, changes.count(), passes, func(seen tallies) {
		for _, t := range seen {
			if t.final != 0 {
				latest.keep.set(t.last)
			}
			if t.final != 0 && (t.first == row.Enter || t.first == row.DeleteUnseen) {
				entered.keep.set(t.last)
			}
		}
	})
	_, rewritten, err1 := v.files.match(ctx, Rows{latest}, d.same, v.Schema.Key)
	_, old, err2 := v.files.match(ctx, Rows{entered}, d.Added, v.Schema.Key)
	lastValues, _, err3 := v.files.match(ctx, Rows{latest}, d.Removed, v.Schema.Key)
	d.Changed, d.Removed = slices.Concat(d.Changed, rewritten, old), slices.Concat(d.Removed, lastValues)
	return d, errors.Join(err, err1, err2, err3)
}
