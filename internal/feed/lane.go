package feed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"daybook/internal/gtid"
	"daybook/internal/row"
	"daybook/internal/state"
	"daybook/writers"
)

// errLimit ends the reading of a lane that has reached an event which its output refuses.
var errLimit = errors.New("the next event is refused")

// lane is the delivery of one table under one output name.
type lane struct {
	key, name   string
	table       row.TableName
	shardColumn string
	position
	// cursor is the number up to which the journal has been dealt with, and lastChange that of the last change.
	cursor, lastChange int64
	// saved is the Seq that the output holds, and dirty set once it lacks more than that.
	saved int64
	dirty bool
	// mayStart is set while the checkpoint's state is fit to give first rows.
	mayStart bool
	// newestKey and newestSpelling are the Key and the Spelling of the checkpoint's newest schema.
	newestKey, newestSpelling string
	// limit is the version of an event that must not be sent, or 0.
	limit int64
	// barred says why nothing at all may be sent, or is "".
	barred string
	mirrored

	stream *writers.Stream
	events []writers.Event
	// The transaction of the last change: its origin as the journal spells it, whether the output has it
	// already, and how many events it has had.
	originText []byte
	origin     *writers.Origin
	delivered  bool
	row        int
}

func (l *lane) streamOf(schema *row.Schema) *writers.Stream {
	if l.stream == nil || l.stream.Schema != schema {
		l.stream = writers.NewStream(l.table, l.name, schema, l.shardColumn)
	}
	return l.stream
}

// add numbers an event, or reports false where the lane must stop before it.
func (l *lane) add(event writers.Event) bool {
	if l.limit != 0 && l.Version+1 >= l.limit {
		return false
	}
	l.Version++
	event.Version, l.dirty = l.Version, true
	l.events = append(l.events, event)
	return true
}

func (f *Feed) flush(ctx context.Context, l *lane, schema *row.Schema, rows *row.Batch) error {
	events := l.events
	if l.events = l.events[:0]; len(events) == 0 {
		return nil
	}
	f.unsentBytes += rows.Size()
	f.unsentEvents += int64(len(events))
	return f.options.Output.Send(ctx, l.streamOf(schema), &row.Batch{Columns: rows.Columns[:len(schema.Columns)]}, events)
}

// versionLeap is more than the events of one commit. A re-read's difference may stand in for changes that an
// output took before a crash without recording them, so its versions must be above theirs.
const versionLeap = 1 << 24

// lookAhead is how many rows tell what an event is, and whether it is the last of its transaction.
const lookAhead = 3

// sendChanges sends the journal rows above the lane's cursor, which hold none that are unseen. Unless they end
// with a transaction, it leaves the last few, and gives how many rows it has dealt with.
func (f *Feed) sendChanges(ctx context.Context, l *lane, schema *row.Schema, rows *row.Batch, whole bool) (int, error) {
	meta := rows.Columns[len(schema.Columns):]
	numbers, origins, n := meta[state.SeqColumn].Ints, &meta[state.OriginColumn], rows.Len()
	i := 0
	for i < n && numbers[i] <= l.cursor {
		i++
	}
	var limited error
	for i < n && (whole || i+lookAhead <= n) {
		if err := l.enter(meta, i); err != nil {
			return i, err
		}
		event, next := eventAt(meta, i)
		event.Time, event.Origin, event.Row = time.UnixMicro(meta[state.TimeColumn].Ints[i]).UTC(), l.origin, l.row
		event.Last = next == n || !state.SameTransaction(origins.Bytes(i), origins.Bytes(next))
		if !l.delivered && !l.add(event) {
			limited = errLimit
			break
		}
		i, l.row, l.cursor, l.lastChange = next, l.row+1, numbers[next-1], numbers[next-1]
	}
	if err := f.flush(ctx, l, schema, rows); err != nil {
		return i, err
	}
	return i, limited
}

// enter notes the transaction of row i.
func (l *lane) enter(meta []row.Vector, i int) error {
	text := meta[state.OriginColumn].Bytes(i)
	if state.SameTransaction(text, l.originText) {
		return nil
	}
	l.originText, l.origin, l.delivered, l.row = append(l.originText[:0], text...), nil, false, 0
	if len(text) == 0 {
		if at := meta[state.TimeColumn].Ints[i]; at != l.Difference {
			l.Difference, l.DifferenceSeq, l.Version = at, meta[state.SeqColumn].Ints[i], l.Version+versionLeap
		}
		return nil
	}
	origin, err := state.ParseOrigin(text)
	if err != nil {
		return err
	}
	l.origin = &writers.Origin{GTID: string(meta[state.GTIDColumn].Bytes(i)), Begin: origin.Begin, ServerID: origin.ServerID, CommitNumber: origin.CommitNumber}
	if origin.Lineage != l.Lineage {
		return nil
	}
	if l.origin.GTID == "" {
		l.delivered = origin.Begin.Before(l.Through.Coordinate)
		return nil
	}
	id, err := gtid.ParseID(l.origin.GTID)
	if err != nil {
		return fmt.Errorf("the journal of %s: %w", l.table, err)
	}
	l.delivered = l.Through.Set.Has(id)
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

// seen gives the journal rows without those that only tell of keys outside the table's filter.
func (f *Feed) seen(schema *row.Schema, rows *row.Batch) *row.Batch {
	f.keep = f.keep[:0]
	for _, op := range rows.Columns[len(schema.Columns)+state.OpColumn].Ints {
		f.keep = append(f.keep, row.Op(op) != row.InsertUnseen && row.Op(op) != row.DeleteUnseen)
	}
	return rows.Filter(f.keep, &f.spare)
}
