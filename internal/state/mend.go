package state

import (
	"context"
	"time"

	"github.com/zeebo/xxh3"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// JournalDifference writes a difference that Compare found as journal files, numbered from stamp.Seq on:
// deletes, then updates, then inserts. With withBefore, each update has its earlier values.
func (f *Files) JournalDifference(ctx context.Context, table row.TableName, d *Difference, schema *row.Schema, version int,
	stamp Stamp, withBefore bool) ([]manifest.File, error) {
	return f.newJournal(table, schema, version).writeAll(ctx, func(write func(*row.Batch) error) error {
		var stamper Stamper
		var ops []row.Op
		as := func(pattern ...row.Op) func(*row.Batch) error {
			return func(rows *row.Batch) error {
				for ops = ops[:0]; len(ops) < rows.Len(); {
					ops = append(ops, pattern...)
				}
				stamped := stamper.Stamp(row.Changes{Rows: rows, Ops: ops}, stamp)
				stamp.Seq += int64(len(ops))
				return write(stamped)
			}
		}
		all := Positions(len(schema.Columns))
		err := d.Removed.Each(ctx, all, as(row.Delete))
		if err == nil && (withBefore || len(schema.Key) == 0) {
			err = f.eachPair(ctx, table, d, schema, as(row.Before, row.Update))
		} else if err == nil {
			err = d.Changed.Each(ctx, all, as(row.Update))
		}
		if err != nil {
			return err
		}
		return d.Added.Each(ctx, all, as(row.Insert))
	})
}

// eachPair visits each changed row right after the row that it replaced. Both sides are first split by
// identity into scratch files, of which one at a time fits in memory.
func (f *Files) eachPair(ctx context.Context, table row.TableName, d *Difference, schema *row.Schema, visit func(*row.Batch) error) error {
	all, size := Positions(len(schema.Columns)), 0
	err := d.replaced.Each(ctx, all, func(rows *row.Batch) error {
		size += rows.Size() + rows.Len()*tallyBytes
		return nil
	})
	if err != nil {
		return err
	}
	scratch := NewFiles(Options{Scratch: f.options.Scratch})
	defer scratch.Close()
	count := size/f.options.MergeBytes + 1
	olds, err := scratch.split(ctx, table, d.replaced, schema, d.identity, count)
	if err != nil {
		return err
	}
	news, err := scratch.split(ctx, table, d.Changed, schema, d.identity, count)
	if err != nil {
		return err
	}
	for i := range count {
		if err := pair(ctx, olds[i], news[i], schema, d.identity, visit); err != nil {
			return err
		}
	}
	return nil
}

func identities(rows *row.Batch, positions []int, visit func(i int, id identity)) {
	keys := rows.Pick(positions, &row.Batch{})
	var encoded []byte
	for i := range rows.Len() {
		encoded = keys.AppendRow(encoded[:0], i)
		visit(i, xxh3.Hash128Seed(encoded, identitySeed))
	}
}

func (f *Files) split(ctx context.Context, table row.TableName, rows Rows, schema *row.Schema, by []int, count int) ([]Rows, error) {
	writers := make([]*Writer, count)
	for i := range writers {
		writers[i] = f.NewBase(table, schema, 1)
	}
	var spare row.Batch
	err := rows.Each(ctx, Positions(len(schema.Columns)), func(batch *row.Batch) error {
		shares, keep := make([]int, batch.Len()), make([]bool, batch.Len())
		identities(batch, by, func(i int, id identity) { shares[i] = int(id.Hi % uint64(count)) })
		for share, writer := range writers {
			for i := range keep {
				keep[i] = shares[i] == share
			}
			if err := writer.Write(batch.Filter(keep, &spare)); err != nil {
				return err
			}
			if err := writer.flush(); err != nil {
				return err
			}
		}
		return nil
	})
	parts := make([]Rows, count)
	for i, writer := range writers {
		if err == nil {
			err = writer.endFile()
		}
		if err != nil {
			writer.Discard()
		}
		parts[i] = Rows{f.View(manifest.NewHistory(schema), schema).selectAll(writer.done)}
	}
	return parts, err
}

func pair(ctx context.Context, olds, news Rows, schema *row.Schema, by []int, visit func(*row.Batch) error) error {
	all, held := Positions(len(schema.Columns)), row.NewBatch(schema.Columns)
	err := olds.Each(ctx, all, func(rows *row.Batch) error {
		held.AppendRange(rows, 0, rows.Len())
		return nil
	})
	if err != nil {
		return err
	}
	// Rows that share an identity, as they may where the key has changed, form a chain. Places count from 1.
	last, previous := map[identity]int{}, make([]int, held.Len())
	identities(held, by, func(i int, id identity) { previous[i], last[id] = last[id], i+1 })
	pairs := row.NewBatch(schema.Columns)
	return news.Each(ctx, all, func(rows *row.Batch) error {
		pairs.Truncate(0)
		identities(rows, by, func(i int, id identity) {
			old := last[id] - 1
			last[id] = previous[old]
			pairs.AppendRange(held, old, old+1)
			pairs.AppendRange(rows, i, i+1)
		})
		return visit(pairs)
	})
}

// WriteBase writes a state as a base that needs no replay, in the schema of that version.
func (f *Files) WriteBase(ctx context.Context, table row.TableName, at At, schema *row.Schema, version int) (manifest.Base, error) {
	rows, err := f.View(at.History, schema).State(ctx, at.Seq)
	if err != nil {
		return manifest.Base{}, err
	}
	files, err := f.NewBase(table, schema, version).writeAll(ctx, func(write func(*row.Batch) error) error {
		return rows.Each(ctx, Positions(len(schema.Columns)), write)
	})
	return manifest.Base{Seq: at.Seq, ReplayAfter: at.Seq, Time: time.Now().UTC(), Files: files}, err
}
