package capture

import (
	"context"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
)

// journals yields every journal that changes are appended to.
func (c *Capture) journals(yield func(*state.Journal) bool) {
	for _, t := range c.tables {
		if t.journal != nil && !yield(t.journal) || t.read != nil && !yield(t.read.journal) {
			return
		}
	}
}

func (c *Capture) seal() error {
	for journal := range c.journals {
		if c.broken == nil {
			c.broken = journal.Seal()
		}
	}
	c.buffered = 0
	return c.broken
}

// number makes journal rows of changes. Numbers rise in log order over all tables.
func (c *Capture) number(changes row.Changes, stamp state.Stamp) *row.Batch {
	stamp.Seq = c.m.Seq + 1
	c.m.Seq += int64(len(changes.Ops))
	return c.stamper.Stamp(changes, stamp)
}

// record journals changes that a table's plan has shaped, in its history and beside a read that is under way.
func (c *Capture) record(t *table, changes row.Changes, stamp state.Stamp) error {
	if len(changes.Ops) == 0 {
		return nil
	}
	rows := c.number(changes, stamp)
	if t.follows() {
		if err := c.appendToHistory(t, rows); err != nil {
			return err
		}
	}
	if t.read == nil {
		return nil
	}
	t.read.note(c.link.transaction.End, c.m.Seq)
	return c.append(t.read.journal, rows)
}

func (c *Capture) appendToHistory(t *table, rows *row.Batch) error {
	if t.route.Live && c.options.Tap != nil {
		c.options.Tap.Changed(t.Name, t.History.Newest(), rows)
	}
	return c.append(t.journal, rows)
}

func (c *Capture) append(journal *state.Journal, rows *row.Batch) error {
	if err := journal.Append(rows); err != nil {
		return err
	}
	if c.buffered += rows.Size(); c.buffered < c.options.BufferBytes {
		return nil
	}
	c.buffered, c.link.spooledMore = 0, true
	for journal := range c.journals {
		if err := journal.Flush(); err != nil {
			return err
		}
	}
	return journal.Flush()
}

// awaitSpoolRoom asks for a checkpoint once much of the journal is in scratch, and waits where it is too much.
func (c *Capture) awaitSpoolRoom(ctx context.Context) error {
	if c.verification != nil {
		return nil
	}
	return c.await(ctx, func() bool {
		size := c.options.Files.Waiting()
		for journal := range c.journals {
			size += journal.Unfinished()
		}
		if size > c.options.SpoolBytes/8 {
			signal(c.urgent)
		}
		return size < c.options.SpoolBytes
	})
}

// empty makes a table's state empty from here on, and gives it a schema.
func (c *Capture) empty(t *table, schema *row.Schema, stamp state.Stamp) error {
	if t.History == nil {
		c.m.Seq++
		t.History, t.OpenAfter = manifest.NewHistory(schema), c.m.Seq
		t.History.Bases = []manifest.Base{{Seq: c.m.Seq, ReplayAfter: c.m.Seq, Time: stamp.Time}}
		t.journal = c.options.Files.NewJournal(t.Name, t.History)
		return nil
	}
	before := t.History.Schema
	if err := t.journal.Evolve(schema); err != nil {
		return err
	}
	nulls := row.NewBatch(schema.Columns)
	for i := range nulls.Columns {
		nulls.Columns[i].AppendNull()
	}
	if err := c.appendToHistory(t, c.number(row.Changes{Rows: nulls, Ops: []row.Op{row.Truncate}}, stamp)); err != nil {
		return err
	}
	c.addBase(t, manifest.Base{Seq: c.m.Seq, ReplayAfter: c.m.Seq, Time: stamp.Time, Break: manifest.Truncated, SchemaBefore: before})
	return nil
}

// addBase adds a base after a break. No cut can need the one before it if that too is of the open day,
// and no refill takes its rows from it.
func (c *Capture) addBase(t *table, base manifest.Base) {
	bases := t.History.Bases
	if last := &bases[len(bases)-1]; last.Seq > t.OpenAfter && len(t.History.RefillsIn(last.Seq, manifest.Never)) == 0 {
		c.orphans = append(c.orphans, last.Files...)
		last.Files, last.Superseded = nil, true
		// One entry tells all that a run of like breaks has to tell, however often a table is emptied.
		if n := len(bases); n > 1 && bases[n-2].Superseded && bases[n-2].Break == last.Break {
			bases = bases[:n-1]
		}
	}
	t.History.Bases = append(bases, base)
}
