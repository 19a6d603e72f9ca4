package feed

import (
	"context"
	"errors"
	"slices"
	"time"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
	"daybook/writers"
)

// finalSeq is the number up to which a checkpoint has all that a table's journal will ever hold.
func finalSeq(m *manifest.Manifest, t *manifest.Table) int64 {
	if t.MendingAfter != 0 {
		return t.MendingAfter
	}
	return m.Seq
}

// fromFiles delivers what the checkpoint holds for a lane.
func (f *Feed) fromFiles(ctx context.Context, l *lane, t *manifest.Table) error {
	defer f.options.Files.Pin(slices.Values(t.History.Files()))()
	f.reading = l
	defer func() { f.reading = nil }()
	err := f.catchUp(ctx, f.m, t, l)
	if errors.Is(err, state.ErrNotKept) {
		f.start(l, t, "the output is further behind than the kept state")
		err = f.catchUp(ctx, f.m, t, l)
	}
	if errors.Is(err, state.ErrDamaged) {
		return &writers.Refusal{Source: l.table, Version: l.Version + 1, Reason: err.Error() + "; see `daybook checkpoints --check` and `daybook restore`"}
	}
	return err
}

func (f *Feed) catchUp(ctx context.Context, m *manifest.Manifest, t *manifest.Table, l *lane) error {
	if err := f.prepareFiles(ctx, l); err != nil {
		return err
	}
	if l.FirstRows != nil {
		if err := f.sendFirstRows(ctx, t.History, l); err != nil {
			return err
		}
	}
	if l.cursor < t.History.Forgotten {
		return state.ErrNotKept
	}
	// Each change is sent with the columns of its own time.
	journal := slices.DeleteFunc(slices.Clone(t.History.Journal), func(file manifest.File) bool { return file.LastSeq > finalSeq(m, t) })
	for i, file := range journal {
		if file.LastSeq > l.cursor && (i == len(journal)-1 || journal[i+1].Schema != file.Schema) {
			if err := f.sendJournal(ctx, t.History, t.History.Schemas[file.Schema], file.LastSeq, l); err != nil {
				return err
			}
		}
	}
	l.cursor = max(l.cursor, finalSeq(m, t))
	if t.MendingAfter == 0 {
		l.extend(m.Position, m.Lineage)
	}
	return nil
}

func (f *Feed) sendFirstRows(ctx context.Context, history *manifest.History, l *lane) error {
	schema := state.SchemaAt(history, l.Seq)
	var rows state.Rows
	var err error
	if l.Layout != noTable {
		if rows, err = f.options.Files.View(history, schema).State(ctx, l.Seq); err != nil {
			return err
		}
	}
	mark := func(action writers.Action) error {
		if !l.add(writers.Event{Action: action, Before: writers.NoRow, After: writers.NoRow, Time: time.Now().UTC()}) {
			return errLimit
		}
		return f.flush(ctx, l, schema, row.NewBatch(schema.Columns))
	}
	if l.Anew {
		if err := mark(writers.Truncate); err != nil {
			return err
		}
		l.Anew = false
	}
	if *l.FirstRows == 0 {
		if err := mark(writers.SnapshotBegin); err != nil {
			return err
		}
		*l.FirstRows++
	}
	total := rows.Count()
	err = rows.Skip(*l.FirstRows-1).Each(ctx, state.Positions(len(schema.Columns)), func(batch *row.Batch) error {
		var limited error
		event := writers.Event{Action: writers.Snapshot, Before: writers.NoRow, Time: time.Now().UTC()}
		for i := 0; i < batch.Len() && limited == nil; i++ {
			if event.After, event.Row, event.Last = i, int(*l.FirstRows-1), *l.FirstRows == total; l.add(event) {
				*l.FirstRows++
			} else {
				limited = errLimit
			}
		}
		return f.breathe(ctx, f.flush(ctx, l, schema, batch), limited)
	})
	if err == nil {
		err = mark(writers.SnapshotEnd)
	}
	if err == nil {
		l.FirstRows = nil
	}
	return err
}

func (f *Feed) sendJournal(ctx context.Context, history *manifest.History, schema *row.Schema, through int64, l *lane) error {
	changes, err := f.options.Files.View(history, schema).Changes(ctx, l.cursor, through)
	if err != nil {
		return err
	}
	columns := state.JournalColumns(schema)
	waiting, next := row.NewBatch(columns), row.NewBatch(columns)
	err = changes.Each(ctx, state.Positions(len(columns)), func(batch *row.Batch) error {
		batch = f.seen(schema, batch)
		waiting.AppendRange(batch, 0, batch.Len())
		done, err := f.sendChanges(ctx, l, schema, waiting, false)
		next.Truncate(0)
		next.AppendRange(waiting, done, waiting.Len())
		waiting, next = next, waiting
		return f.breathe(ctx, err, nil)
	})
	if err == nil {
		_, err = f.sendChanges(ctx, l, schema, waiting, true)
	}
	if err == nil {
		l.cursor, l.lastChange = through, through
	}
	return err
}

// breathe commits once enough has been sent, and lets the other lanes deliver their newest changes meanwhile.
func (f *Feed) breathe(ctx context.Context, errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	if f.unsentBytes < commitBytes && time.Since(f.committed) < commitEvery {
		return nil
	}
	if _, err := f.fromTail(ctx); err != nil {
		return err
	}
	return f.commit(ctx)
}
