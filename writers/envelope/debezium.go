package envelope

import (
	"slices"
	"strconv"
	"time"

	"daybook/internal/row"
	"daybook/writers"
)

const (
	newKeyHeader = "__debezium.newkey"
	oldKeyHeader = "__debezium.oldkey"
	// datesHeader holds the dates that do not exist, for which Debezium's numbers have no spelling.
	datesHeader = "__daybook.invalid_dates"
)

type debezium struct {
	*Encoder
	keyFields, valueFields, datedFields fields
	// With schemas, a key or value stands between its opening and closing.
	keyOpening, valueOpening, closing string
	// The parts of source that do not change.
	sourceStart, database, table string
	// starts has the place of each member of before, and then their end.
	starts []int
}

func newDebezium(e *Encoder, stream *writers.Stream, schemas bool) dialect {
	d := &debezium{
		Encoder:     e,
		keyFields:   newFields(stream, keyPositions(stream), e.debeziumKeySpeller),
		valueFields: newFields(stream, valuePositions(stream), e.debeziumSpeller),
		sourceStart: `,"source":{"version":` + quote(e.options.Version) + `,"connector":"mysql","name":` + quote(e.options.Name) + `,"ts_ms":`,
		database:    `","db":` + quote(stream.Source.Database) + `,"sequence":null,"ts_us":`,
		table:       `,"table":` + quote(stream.Source.Table) + `,"server_id":`,
	}
	d.datedFields = slices.DeleteFunc(slices.Clone(d.valueFields), func(f field) bool { return !f.column.Type.IsDated() })
	if schemas {
		prefix := e.options.Name + "." + stream.Source.Database + "." + stream.Name
		d.keyOpening = `{"schema":` + keySchema(prefix, d.keyFields) + `,"payload":`
		d.valueOpening = `{"schema":` + envelopeSchema(prefix, d.valueFields) + `,"payload":`
		d.closing = "}"
	}
	return d
}

func (d *debezium) encode(rows *row.Batch, event *writers.Event, emit func(*Record) error) error {
	const none = writers.NoRow
	d.record = Record{Headers: d.headers[:0]}
	switch {
	case event.Action == writers.Truncate:
		return d.emitChange(rows, event, 't', none, none, emit)
	case event.Action == writers.Snapshot:
		d.setKey(rows, event.After)
		return d.emitChange(rows, event, 'r', none, event.After, emit)
	case event.Action == writers.Insert:
		d.setKey(rows, event.After)
		return d.emitChange(rows, event, 'c', none, event.After, emit)
	case event.Action == writers.Delete:
		d.setKey(rows, event.Before)
		return d.emitDelete(rows, event, emit)
	case event.Action != writers.Update:
		return nil
	case !event.KeyChanged || len(d.keyFields) == 0:
		d.setKey(rows, event.After)
		return d.emitChange(rows, event, 'u', event.Before, event.After, emit)
	}
	d.setKey(rows, event.Before)
	d.otherKey = d.appendKey(d.otherKey[:0], rows, event.After)
	d.record.Headers = append(d.headers[:0], Header{newKeyHeader, d.otherKey})
	if err := d.emitDelete(rows, event, emit); err != nil {
		return err
	}
	d.record = Record{Key: d.otherKey, Route: d.otherKey, Headers: append(d.headers[:0], Header{oldKeyHeader, d.key})}
	return d.emitChange(rows, event, 'c', none, event.After, emit)
}

func (d *debezium) appendKey(dst []byte, rows *row.Batch, i int) []byte {
	return append(d.keyFields.appendObject(append(dst, d.keyOpening...), rows, i), d.closing...)
}

func (d *debezium) setKey(rows *row.Batch, i int) {
	if len(d.keyFields) > 0 {
		d.key = d.appendKey(d.key[:0], rows, i)
		d.record.Key, d.record.Route = d.key, d.key
	}
}

func (d *debezium) emitDelete(rows *row.Batch, event *writers.Event, emit func(*Record) error) error {
	tombstone := d.record
	if err := d.emitChange(rows, event, 'd', event.Before, writers.NoRow, emit); err != nil || tombstone.Key == nil {
		return err
	}
	d.record = tombstone
	return emit(&d.record)
}

func (d *debezium) emitChange(rows *row.Batch, event *writers.Event, op byte, before, after int, emit func(*Record) error) error {
	dst := d.appendImages(append(d.value[:0], d.valueOpening...), rows, before, after)
	dst = d.appendSource(dst, event)
	dst = append(append(dst, `,"transaction":null,"op":"`...), op)
	var buffer [20]byte
	millis, micros, nanos := stamps(buffer[:0], d.now())
	dst = append(append(dst, `","ts_ms":`...), millis...)
	dst = append(append(dst, `,"ts_us":`...), micros...)
	dst = append(append(dst, `,"ts_ns":`...), nanos...)
	d.value = append(append(dst, '}'), d.closing...)
	d.record.Value = d.value

	d.originals = d.appendInvalidDates(append(d.originals[:0], '{'), `"before.`, rows, before)
	if d.originals = d.appendInvalidDates(d.originals, `"after.`, rows, after); len(d.originals) > 1 {
		d.record.Headers = append(d.record.Headers, Header{datesHeader, closeWith(d.originals, '}')})
	}
	return emit(&d.record)
}

// appendImages spells a value only once where both images have it.
func (d *debezium) appendImages(dst []byte, rows *row.Batch, before, after int) []byte {
	list := d.valueFields
	if before == writers.NoRow || after == writers.NoRow {
		dst = list.appendObject(append(dst, `{"before":`...), rows, before)
		return list.appendObject(append(dst, `,"after":`...), rows, after)
	}
	dst = append(dst, `{"before":{`...)
	d.starts = append(d.starts[:0], len(dst))
	for f := range list {
		dst = list[f].appendMember(dst, &rows.Columns[list[f].position], before)
		d.starts = append(d.starts, len(dst))
	}
	// The last comma of before is copied too, so it becomes a brace only at the end.
	lastComma, same := len(dst)-1, 0
	dst = append(dst, `,"after":{`...)
	for f := range list {
		if v := &rows.Columns[list[f].position]; !v.Equal(before, after) {
			dst, same = list[f].appendMember(append(dst, dst[d.starts[same]:d.starts[f]]...), v, after), f+1
		}
	}
	dst = append(dst, dst[d.starts[same]:lastComma+1]...)
	dst[lastComma] = '}'
	return closeWith(dst, '}')
}

// stamps spells an instant in milliseconds, microseconds and nanoseconds since 1970.
func stamps(buffer []byte, t time.Time) (millis, micros, nanos []byte) {
	if t.Unix() <= 0 {
		nanos = append(buffer, '0')
		return nanos, nanos, nanos
	}
	nanos = strconv.AppendInt(buffer, t.UnixNano(), 10)
	return nanos[:len(nanos)-6], nanos[:len(nanos)-3], nanos
}

var noOrigin writers.Origin

func (d *debezium) appendSource(dst []byte, event *writers.Event) []byte {
	origin, number := event.Origin, event.Row
	if origin == nil {
		origin, number = &noOrigin, 0
	}
	var buffer [20]byte
	millis, micros, nanos := stamps(buffer[:0], event.Time)
	dst = append(append(dst, d.sourceStart...), millis...)
	dst = append(append(dst, `,"snapshot":"`...), snapshotMarker(event)...)
	dst = append(append(dst, d.database...), micros...)
	dst = append(append(dst, `,"ts_ns":`...), nanos...)
	dst = strconv.AppendUint(append(dst, d.table...), uint64(origin.ServerID), 10)
	if origin.GTID == "" {
		dst = append(dst, `,"gtid":null`...)
	} else {
		dst = append(append(append(dst, `,"gtid":"`...), origin.GTID...), '"')
	}
	dst = d.appendQuoted(append(dst, `,"file":`...), origin.Begin.File)
	dst = strconv.AppendUint(append(dst, `,"pos":`...), origin.Begin.Offset, 10)
	dst = strconv.AppendInt(append(dst, `,"row":`...), int64(number), 10)
	return append(dst, `,"thread":null,"query":null}`...)
}

func snapshotMarker(event *writers.Event) string {
	switch {
	case event.Action != writers.Snapshot:
		return "false"
	case event.Last:
		return "last_in_data_collection"
	case event.Row == 0:
		return "first_in_data_collection"
	}
	return "true"
}

func (d *debezium) appendInvalidDates(dst []byte, prefix string, rows *row.Batch, i int) []byte {
	if i == writers.NoRow {
		return dst
	}
	for n := range d.datedFields {
		f := &d.datedFields[n]
		if t, v := &f.column.Type, &rows.Columns[f.position]; !v.Nulls[i] && !exists(t, v.Ints[i]) {
			dst = append(append(append(dst, prefix...), f.label[1:]...), '"')
			dst = append(row.AppendText(dst, t, v, i), `",`...)
		}
	}
	return dst
}
