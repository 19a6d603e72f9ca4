package binlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"testing"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"daybook/binlog/internal/wire"
	"daybook/internal/gtid"
	"daybook/internal/row"
	"daybook/internal/source"
)

// These tests are of what a sound server does not send. Their events are of a table d.t (id INT NOT NULL).

var oneColumn = &row.Table{Engine: "innodb", Columns: []row.Column{{Name: "id", Type: row.Type{Kind: row.Int, Name: "int"}}}}

func gtidEvent(n byte) event {
	body := make([]byte, 25)
	body[1], body[17] = 1, n
	return newEvent(replication.GTID_EVENT, body)
}

func queryEvent(sql string) event {
	return newEvent(replication.QUERY_EVENT, append(make([]byte, 14), sql...))
}

func mapEvent() event {
	return newEvent(replication.TABLE_MAP_EVENT, []byte("\x07\x00\x00\x00\x00\x00\x00\x00\x01d\x00\x01t\x00\x01\x03\x00\x00"))
}

func insertEvent(id byte) event {
	return newEvent(replication.WRITE_ROWS_EVENTv2, []byte{7, 0, 0, 0, 0, 0, 1, 0, 2, 0, 1, 1, 0, id, 0, 0, 0})
}

func newEvent(kind replication.EventType, body []byte) event {
	e := make(event, headerBytes, headerBytes+len(body))
	e[4] = byte(kind)
	return append(e, body...).seal()
}

func xidEvent() event { return newEvent(replication.XID_EVENT, make([]byte, 8)) }

func insertion(n byte) []event {
	return []event{gtidEvent(n), queryEvent("BEGIN"), mapEvent(), insertEvent(n), xidEvent()}
}

func payloadEvent(t testing.TB, events ...event) event {
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	return newEvent(replication.TRANSACTION_PAYLOAD_EVENT, encoder.EncodeAll(slices.Concat(events...), []byte{2, 1, 0, 0}))
}

// packets frames events as a server does.
func packets(events ...event) (out []byte) {
	const most = 1<<24 - 1
	sequence := uint32(0)
	for _, e := range events {
		for rest, size := append([]byte{0}, e...), most; size == most; rest = rest[size:] {
			size, sequence = min(len(rest), most), sequence+1
			out = append(binary.LittleEndian.AppendUint32(out, uint32(size)|sequence<<24), rest[:size]...)
		}
	}
	return out
}

// play runs a stream to its end, and gives what was decoded.
func play(s stream, data []byte) (*replay, []Transaction, error) {
	handler, decoder := newReplay(func(row.TableName) *row.Table { return oneColumn }), NewDecoder(source.Info{})
	var seen []Transaction
	s.messages = wire.NewMessages(bytes.NewReader(data))
	s.emit = func(transaction *Transaction) error {
		if transaction.Kind != Progress {
			seen = append(seen, *transaction)
		}
		return decoder.Decode(transaction, handler)
	}
	err := s.run()
	return handler, seen, err
}

func TestUnexplainedEventsAreIncidents(t *testing.T) {
	const unknown = 99
	ignorable := newEvent(unknown, nil)
	ignorable[17] = byte(replication.LOG_EVENT_IGNORABLE_F)
	inside := func(e event) []event { return slices.Insert(insertion(1), 2, e) }
	for name, c := range map[string]struct {
		events          []event
		incidents, rows int
	}{
		"ignorable":         {inside(ignorable), 0, 1},
		"unknown, inside":   {inside(newEvent(unknown, nil)), 1, 1},
		"unknown, between":  {append(insertion(1), newEvent(unknown, nil)), 1, 1},
		"incident":          {[]event{gtidEvent(1), newEvent(replication.INCIDENT_EVENT, []byte{1, 0, 0})}, 1, 0},
		"no end":            {append(insertion(1)[:4], insertion(2)...), 1, 1},
		"no BEGIN":          {[]event{insertEvent(1)}, 1, 0},
		"no table map":      {append(insertion(1), slices.Delete(insertion(2), 2, 3)...), 1, 1},
		"unknown savepoint": {inside(queryEvent("ROLLBACK TO `x`")), 1, 1},
	} {
		handler, _, err := play(stream{}, packets(c.events...))
		incidents := slices.DeleteFunc(handler.statements, func(s Statement) bool { return !s.Incident })
		if !errors.Is(err, io.ErrUnexpectedEOF) || len(incidents) != c.incidents || len(handler.counts["t"]) != c.rows {
			t.Errorf("%s: %d incidents and rows %v, want %d and %d; ended with %v", name, len(incidents), handler.counts, c.incidents, c.rows, err)
		}
	}
}

func TestNoHalfTransactionIsSeen(t *testing.T) {
	data := packets(insertion(1)...)
	for size := range len(data) + 1 {
		if _, seen, _ := play(stream{}, data[:size]); len(seen) != size/len(data) {
			t.Fatalf("%d transactions from %d of %d bytes", len(seen), size, len(data))
		}
	}
}

func TestEventsAtThePacketLimit(t *testing.T) {
	for _, size := range []int{wire.WindowBytes - 1, wire.WindowBytes, 1<<24 - 3, 1<<24 - 2, 1<<24 - 1} {
		long := newEvent(replication.ROWS_QUERY_EVENT, make([]byte, size-headerBytes))
		if handler, _, err := play(stream{}, packets(slices.Insert(insertion(1), 2, long)...)); handler.counts["t"]["1|"] != 1 {
			t.Errorf("no row after an event of %d bytes: %v", size, err)
		}
	}
}

func TestLongPayloadIsVerifiedBeforeItIsSeen(t *testing.T) {
	sign := func(e event) event {
		e = append(e, 0, 0, 0, 0).seal()
		binary.LittleEndian.PutUint32(e[len(e)-checksumBytes:], crc32.ChecksumIEEE(e[:len(e)-checksumBytes]))
		return e
	}
	d, noise := newDice(), make([]byte, 2*wire.WindowBytes)
	for i := range noise {
		noise[i] = byte(d.Uint32())
	}
	data := packets(sign(gtidEvent(1)), sign(payloadEvent(t, slices.Insert(insertion(1), 2, newEvent(replication.ROWS_QUERY_EVENT, noise))[1:]...)))
	if handler, _, err := play(stream{checksums: true}, data); handler.counts["t"]["1|"] != 1 {
		t.Fatalf("no row: %v", err)
	}
	data[len(data)-1]++
	if _, seen, err := play(stream{checksums: true}, data); len(seen) > 0 || !errors.Is(err, errChecksum) {
		t.Errorf("got %d transactions and %v", len(seen), err)
	}
}

func TestOffsetsPassFourGigabytes(t *testing.T) {
	events, start := append(insertion(1), insertion(2)...), uint64(1<<32-100)
	end := start
	for _, e := range events {
		end += uint64(len(e))
		binary.LittleEndian.PutUint32(e[13:], uint32(end))
	}
	_, seen, _ := play(stream{at: gtid.Coordinate{File: "log.1", Offset: start}}, packets(events...))
	if len(seen) != 2 || seen[0].Begin.Offset != start || seen[1].End.Offset != end {
		t.Errorf("got %+v, want from %d to %d", seen, start, end)
	}
}

// FuzzEvents takes events as a type, a length and a body, so that changes reach past the framing.
func FuzzEvents(f *testing.F) {
	status := "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x0d\x00\x05\x03UTC\x0c\x01d\x00\x0b\x01u\x00\x00DROP TABLE t"
	for _, events := range [][]event{
		insertion(1),
		{gtidEvent(1), payloadEvent(f, insertion(1)[1:]...)},
		{gtidEvent(1), newEvent(replication.QUERY_EVENT, []byte(status))},
		slices.Insert(insertion(1), 3, queryEvent("SAVEPOINT `é`"), insertEvent(2), queryEvent(`ROLLBACK TO "E"`)),
		{newEvent(replication.MARIADB_GTID_EVENT, make([]byte, 19)), newEvent(replication.XA_PREPARE_LOG_EVENT, make([]byte, 13))},
		{newEvent(replication.GTID_TAGGED_LOG_EVENT, []byte("\x02\x20\x00\x00\x00\x02aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\x04\x08\x06\x02t"))},
		{newEvent(replication.MARIADB_QUERY_COMPRESSED_EVENT, append(make([]byte, 14), "\x81\x01\x78\x9c\x4b\x04\x00"...))},
		{newEvent(replication.ROTATE_EVENT, []byte("\x04\x00\x00\x00\x00\x00\x00\x00log.2")), newEvent(replication.HEARTBEAT_EVENT, []byte("log.2"))},
	} {
		var seed []byte
		for _, e := range events {
			seed = append(append(seed, e[4], byte(len(e)-headerBytes)), e[headerBytes:]...)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var events []event
		for in := (wire.Cursor{Rest: data}); len(in.Rest) > 0; {
			events = append(events, newEvent(replication.EventType(in.Byte()), in.ShortBytes()))
		}
		wantKinds(t, packets(events...))
	})
}

func FuzzPackets(f *testing.F) {
	f.Add(packets(insertion(1)...))
	f.Add([]byte("\x0a\x00\x00\x01\xff\xd4\x04#HY000x"))
	f.Fuzz(wantKinds)
}

func wantKinds(t *testing.T, data []byte) {
	_, seen, _ := play(stream{}, data)
	for _, transaction := range seen {
		if transaction.Kind < Commit || transaction.Kind > RollbackPrepared {
			t.Errorf("a transaction is of kind %d", transaction.Kind)
		}
	}
}
