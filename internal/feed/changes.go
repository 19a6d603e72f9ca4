package feed

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"daybook/internal/gtid"
	"daybook/internal/row"
	"daybook/internal/state"
	"daybook/writers"
)

// versionLeap is more than the events of one commit. A re-read's difference may stand in for changes that an
// output took before a crash without recording them, so its versions must be above theirs.
const versionLeap = 1 << 24

// lookAhead is how many rows tell what an event is, and whether it is the last of its transaction.
const lookAhead = 3

// sendChanges sends the journal rows above the delivery's cursor, which hold none that are unseen. Unless they end
// with a transaction, it leaves the last few, and gives how many rows it has dealt with.
func (c *connection) sendChanges(ctx context.Context, d *delivery, schema *row.Schema, rows *row.Batch, whole bool) (int, error) {
	meta := rows.Columns[len(schema.Columns):]
	numbers := meta[state.SeqColumn].Ints
	origins := &meta[state.OriginColumn]
	n := rows.Len()
	i := 0
	for i < n && numbers[i] <= d.cursor {
		i++
	}
	var limited error
	for i < n && (whole || i+lookAhead <= n) {
		if err := d.enter(meta, i); err != nil {
			return i, err
		}
		event, next := eventAt(meta, i)
		event.Time = time.UnixMicro(meta[state.TimeColumn].Ints[i]).UTC()
		event.Origin = d.transaction.origin
		event.Row = d.transaction.events
		event.Last = next == n || !state.SameTransaction(origins.Bytes(i), origins.Bytes(next))
		if !d.transaction.isDelivered && !d.add(event) {
			limited = errLimit
			break
		}
		d.transaction.events++
		d.cursor = numbers[next-1]
		d.lastChange = d.cursor
		i = next
	}
	if err := c.flush(ctx, d, schema, rows); err != nil {
		return i, err
	}
	return i, limited
}

// enter notes the transaction of row i.
func (d *delivery) enter(meta []row.Vector, i int) error {
	text := meta[state.OriginColumn].Bytes(i)
	if state.SameTransaction(text, d.transaction.originText) {
		return nil
	}
	d.transaction = transaction{originText: append(d.transaction.originText[:0], text...)}
	if len(text) == 0 {
		if at := meta[state.TimeColumn].Ints[i]; at != d.Difference {
			d.Difference = at
			d.DifferenceSeq = meta[state.SeqColumn].Ints[i]
			d.Version += versionLeap
		}
		return nil
	}
	origin, err := state.ParseOrigin(text)
	if err != nil {
		return err
	}
	d.transaction.origin = &writers.Origin{GTID: string(meta[state.GTIDColumn].Bytes(i)), Begin: origin.Begin, ServerID: origin.ServerID, CommitNumber: origin.CommitNumber}
	if origin.Lineage != d.Lineage {
		return nil
	}
	if d.transaction.origin.GTID == "" {
		d.transaction.isDelivered = origin.Begin.Before(d.Through.Coordinate)
		return nil
	}
	id, err := gtid.ParseID(d.transaction.origin.GTID)
	if err != nil {
		return fmt.Errorf("the journal of %s: %w", d.table, err)
	}
	d.transaction.isDelivered = d.Through.Set.Has(id)
	return nil
}

// eventAt reads the event that starts at row i, and gives the row after it.
func eventAt(meta []row.Vector, i int) (writers.Event, int) {
	ops, origins := meta[state.OpColumn].Ints, &meta[state.OriginColumn]
	switch op := row.Op(ops[i]); {
	case op == row.Before:
		return writers.Event{Action: writers.Update, Before: i, After: i + 1}, i + 2
	case op == row.Delete && state.IsOfUpdate(origins.Bytes(i)) && i+1 < len(ops) && row.Op(ops[i+1]) == row.Insert &&
		bytes.Equal(origins.Bytes(i), origins.Bytes(i+1)):
		return writers.Event{Action: writers.Update, Before: i, After: i + 1, KeyChanged: true}, i + 2
	case op == row.Update:
		return writers.Event{Action: writers.Update, Before: writers.NoRow, After: i}, i + 1
	case op.Adds():
		return writers.Event{Action: writers.Insert, Before: writers.NoRow, After: i}, i + 1
	case op.Removes():
		return writers.Event{Action: writers.Delete, Before: i, After: writers.NoRow}, i + 1
	}
	return writers.Event{Action: writers.Truncate, Before: writers.NoRow, After: writers.NoRow}, i + 1
}

// seenFilter holds the buffers of filter.
type seenFilter struct {
	keep  []bool
	spare row.Batch
}

// filter gives the journal rows without those that only tell of keys outside the table's `where`.
func (s *seenFilter) filter(schema *row.Schema, rows *row.Batch) *row.Batch {
	s.keep = s.keep[:0]
	for _, op := range rows.Columns[len(schema.Columns)+state.OpColumn].Ints {
		s.keep = append(s.keep, row.Op(op) != row.InsertUnseen && row.Op(op) != row.DeleteUnseen)
	}
	return rows.Filter(s.keep, &s.spare)
}
