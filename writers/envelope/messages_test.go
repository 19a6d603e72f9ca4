package envelope

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/gtid"
	"daybook/internal/row"
	"daybook/writers"
)

const none = writers.NoRow

var (
	formats   = []string{"debezium", "debezium-schema", "maxwell", "canal"}
	committed = time.Date(2020, 6, 14, 8, 0, 0, 123456000, time.UTC)
	origin    = &writers.Origin{GTID: "3e11fa47-71ca-11e1-9e33-c80aa9429562:23", ServerID: 1, CommitNumber: 88,
		Begin: gtid.Coordinate{File: "binlog.000003", Offset: 154}}

	varchar = row.Type{Kind: row.Text, Name: "varchar", Length: 20, Charset: "utf8mb4"}
	money   = row.Type{Kind: row.Decimal, Name: "decimal", Length: 16, Scale: 2}
	wall    = row.Type{Kind: row.DateTime, Name: "datetime"}
)

func newEncoder(t testing.TB, format string) *Encoder {
	encoder, err := New(format, Options{Name: "default", Version: "1.0.0", Zone: time.FixedZone("", 8*3600)})
	require.NoError(t, err)
	encoder.now = func() time.Time { return committed.Add(20 * time.Millisecond) }
	return encoder
}

func newStream(key []int, columns ...row.Column) *writers.Stream {
	return &writers.Stream{Source: row.TableName{Database: "gmall", Table: "order_info"}, Name: "order_info",
		Schema: &row.Schema{Columns: columns, Key: key}, Shard: -1}
}

// newRows takes each row as its values with "|" between them.
func newRows(t testing.TB, stream *writers.Stream, lines ...string) *row.Batch {
	rows := row.NewBatch(stream.Schema.Columns)
	for _, line := range lines {
		for c, text := range strings.Split(line, "|") {
			if text == "NULL" {
				rows.Columns[c].AppendNull()
			} else {
				require.NoError(t, rows.Columns[c].AppendParsed(&stream.Schema.Columns[c].Type, []byte(text)))
			}
		}
	}
	return rows
}

func orders(t testing.TB, key []int) (*writers.Stream, *row.Batch) {
	stream := newStream(key, row.Column{Name: "ID", Type: row.BigIntType}, row.Column{Name: "status", Type: varchar, Nullable: true},
		row.Column{Name: "unpublished", Type: varchar, Invisible: true})
	return stream, newRows(t, stream, "7|NULL|x", "7|paid|x", "8|paid|x", "7|paid|y")
}

var (
	snapshotBegin = writers.Event{Action: writers.SnapshotBegin, Before: none, After: none, Time: committed, Version: 1}
	firstRow      = writers.Event{Action: writers.Snapshot, Before: none, After: 0, Time: committed, Version: 2, Last: true}
	snapshotEnd   = writers.Event{Action: writers.SnapshotEnd, Before: none, After: none, Time: committed, Version: 3}
	insertion     = writers.Event{Action: writers.Insert, Before: none, After: 0, Time: committed, Version: 4, Origin: origin}
	update        = writers.Event{Action: writers.Update, Before: 0, After: 1, Time: committed, Version: 5, Origin: origin, Row: 1}
	keyChange     = writers.Event{Action: writers.Update, Before: 1, After: 2, Time: committed, Version: 6, Origin: origin, Row: 2, Last: true, KeyChanged: true}
	unseenUpdate  = writers.Event{Action: writers.Update, Before: 1, After: 3, Time: committed, Version: 7}
	deletion      = writers.Event{Action: writers.Delete, Before: 2, After: none, Time: committed, Version: 8, Origin: origin, Last: true}
	truncation    = writers.Event{Action: writers.Truncate, Before: none, After: none, Time: committed, Version: 9}
	everyEvent    = []writers.Event{snapshotBegin, firstRow, snapshotEnd, insertion, update, keyChange, unseenUpdate, deletion, truncation}
)

// expectLines compares line by line, and ignores the indentation of want.
func expectLines(t *testing.T, got []string, want string) {
	t.Helper()
	lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(want), "\t", ""), "\n")
	if len(got) != len(lines) {
		t.Fatalf("got %d lines, want %d:\n%s", len(got), len(lines), strings.Join(got, "\n"))
	}
	for i := range got {
		if got[i] != lines[i] {
			t.Errorf("line %d:\n got %s\nwant %s", i+1, got[i], lines[i])
		}
	}
}

func orNull(value []byte) string {
	if value == nil {
		return "null"
	}
	return string(value)
}

func TestMaxwellMessages(t *testing.T) {
	stream, rows := orders(t, []int{0})
	encoder := newEncoder(t, "maxwell")
	var got []string
	for _, event := range everyEvent {
		for _, r := range encodeAll(t, encoder, change{stream, rows, event}) {
			got = append(got, orNull(r.Key)+" "+orNull(r.Route)+" "+orNull(r.Value))
		}
	}
	expectLines(t, got, strings.ReplaceAll(`
		{@,"pk.id":null} null {@,"type":"bootstrap-start","ts":1592121600,"data":{}}
		{@,"pk.id":7} {@,"pk.id":7} {@,"type":"bootstrap-insert","ts":1592121600,"data":{"ID":7,"status":null}}
		{@,"pk.id":null} null {@,"type":"bootstrap-complete","ts":1592121600,"data":{}}
		{@,"pk.id":7} {@,"pk.id":7} {@,"type":"insert","ts":1592121600,"xid":88,"xoffset":0,"data":{"ID":7,"status":null}}
		{@,"pk.id":7} {@,"pk.id":7} {@,"type":"update","ts":1592121600,"xid":88,"xoffset":1,"data":{"ID":7,"status":"paid"},"old":{"status":null}}
		{@,"pk.id":7} {@,"pk.id":7} {@,"type":"delete","ts":1592121600,"xid":88,"xoffset":2,"data":{"ID":7,"status":"paid"}}
		{@,"pk.id":8} {@,"pk.id":8} {@,"type":"insert","ts":1592121600,"xid":88,"commit":true,"data":{"ID":8,"status":"paid"}}
		{@,"pk.id":7} {@,"pk.id":7} {@,"type":"update","ts":1592121600,"data":{"ID":7,"status":"paid"}}
		{@,"pk.id":8} {@,"pk.id":8} {@,"type":"delete","ts":1592121600,"xid":88,"commit":true,"data":{"ID":8,"status":"paid"}}
		{@,"pk.id":null} null {@,"type":"truncate","ts":1592121600,"data":{}}`,
		"@", `"database":"gmall","table":"order_info"`))
}

func TestCanalMessages(t *testing.T) {
	stream, rows := orders(t, []int{0})
	encoder := newEncoder(t, "canal")
	var got []string
	for _, event := range everyEvent {
		for _, r := range encodeAll(t, encoder, change{stream, rows, event}) {
			got = append(got, orNull(r.Key)+" "+orNull(r.Route)+" "+orNull(r.Value))
		}
	}
	expectLines(t, got, strings.NewReplacer(
		"WHEN", `"database":"gmall","es":1592121600123`,
		"GTID", origin.GTID,
		"TYPES", `"isDdl":false,"mysqlType":{"ID":"bigint","status":"varchar(20)"}`,
		"REST", `"pkNames":["ID"],"sql":"","sqlType":{"ID":-5,"status":12},"table":"order_info","ts":1592121600143`,
		"'", "`",
	).Replace(`
		null {"ID":"7"} {"data":[{"ID":"7","status":null}],WHEN,"gtid":"","id":2,TYPES,"old":null,REST,"type":"INSERT"}
		null {"ID":"7"} {"data":[{"ID":"7","status":null}],WHEN,"gtid":"GTID","id":4,TYPES,"old":null,REST,"type":"INSERT"}
		null {"ID":"7"} {"data":[{"ID":"7","status":"paid"}],WHEN,"gtid":"GTID","id":5,TYPES,"old":[{"status":null}],REST,"type":"UPDATE"}
		null {"ID":"7"} {"data":[{"ID":"7","status":"paid"}],WHEN,"gtid":"GTID","id":6,TYPES,"old":null,REST,"type":"DELETE"}
		null {"ID":"8"} {"data":[{"ID":"8","status":"paid"}],WHEN,"gtid":"GTID","id":6,TYPES,"old":null,REST,"type":"INSERT"}
		null {"ID":"7"} {"data":[{"ID":"7","status":"paid"}],WHEN,"gtid":"","id":7,TYPES,"old":[{}],REST,"type":"UPDATE"}
		null {"ID":"8"} {"data":[{"ID":"8","status":"paid"}],WHEN,"gtid":"GTID","id":8,TYPES,"old":null,REST,"type":"DELETE"}
		null null {"data":null,WHEN,"gtid":"","id":9,"isDdl":true,"mysqlType":null,"old":null,"pkNames":null,"sql":"TRUNCATE TABLE 'gmall'.'order_info'","sqlType":null,"table":"order_info","ts":1592121600143,"type":"TRUNCATE"}`))
}

func TestTablesWithoutAKey(t *testing.T) {
	stream, rows := orders(t, nil)
	random := regexp.MustCompile(`^{"database":"gmall","table":"order_info","_uuid":"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"}$`)
	seen := map[string]bool{}
	for _, format := range formats {
		for _, event := range []writers.Event{update, deletion} {
			records := encodeAll(t, newEncoder(t, format), change{stream, rows, event})
			if len(records) != 1 || records[0].Route != nil {
				t.Fatalf("%s: got %q", format, records)
			}
			key := records[0].Key
			if format == "maxwell" && (!random.Match(key) || seen[string(key)]) || format != "maxwell" && key != nil {
				t.Errorf("%s: the key is %s", format, key)
			}
			seen[string(key)] = true
		}
	}
}

func TestKeyHasHiddenColumnsAndTheShard(t *testing.T) {
	stream, rows := orders(t, []int{2})
	stream.Shard = 1
	event := writers.Event{Action: writers.Insert, Before: none, After: 1}
	record := encodeAll(t, newEncoder(t, "debezium"), change{stream, rows, event})[0]
	value, _, _ := strings.Cut(string(record.Value), `,"source"`)
	expectLines(t, []string{string(record.Key), value, DescribeKey(stream, rows, &event), DescribeKey(stream, rows, &truncation)}, `
		{"unpublished":"x","status":"paid"}
		{"before":null,"after":{"ID":7,"status":"paid","unpublished":"x"}
		unpublished="x", status="paid"
		the whole table`)
}

func TestDebeziumKeepsInvalidDates(t *testing.T) {
	stream := newStream([]int{0}, row.Column{Name: "day", Type: row.Type{Kind: row.Date, Name: "date"}},
		row.Column{Name: "wall", Type: wall, Nullable: true}, row.Column{Name: "instant", Type: row.Type{Kind: row.Timestamp, Name: "timestamp"}})
	rows := newRows(t, stream, "1970-01-01|NULL|2020-06-14 08:00:00", "2021-02-29|2020-06-00 01:02:03|0000-00-00 00:00:00", "1970-01-02|NULL|2020-06-14 08:00:00")
	var got []string
	for _, r := range encodeAll(t, newEncoder(t, "debezium"), change{stream, rows, keyChange}) {
		value, _, _ := strings.Cut(orNull(r.Value), `,"source"`)
		got = append(got, fmt.Sprintf("%s %s %s", r.Key, value, r.Headers))
	}
	expectLines(t, got, `
		{"day":"2021-02-29"} {"before":{"day":0,"wall":null,"instant":"1970-01-01T00:00:00Z"},"after":null [{__debezium.newkey {"day":1}} {__daybook.invalid_dates {"before.day":"2021-02-29","before.wall":"2020-06-00 01:02:03","before.instant":"0000-00-00 00:00:00"}}]
		{"day":"2021-02-29"} null [{__debezium.newkey {"day":1}}]
		{"day":1} {"before":null,"after":{"day":1,"wall":null,"instant":"2020-06-14T08:00:00Z"} [{__debezium.oldkey {"day":"2021-02-29"}}]`)
}

func TestEachSchemaOfATableIsFollowed(t *testing.T) {
	encoder := newEncoder(t, "debezium")
	older, newer := newStream([]int{0}, row.Column{Name: "a", Type: row.BigIntType}), newStream([]int{0}, row.Column{Name: "b", Type: varchar})
	var got []string
	for _, stream := range []*writers.Stream{older, newer, older} {
		got = append(got, string(encodeAll(t, encoder, change{stream, newRows(t, stream, "1"), insertion})[0].Key))
	}
	expectLines(t, got, "{\"a\":1}\n{\"b\":\"1\"}\n{\"a\":1}")
}

func TestErrors(t *testing.T) {
	if _, err := New("avro", Options{}); err == nil {
		t.Error("an unknown format was taken")
	}
	full := errors.New("full")
	stream, rows := orders(t, []int{0})
	for _, format := range formats {
		calls := 0
		err := newEncoder(t, format).Encode(stream, rows, &keyChange, func(*Record) error { calls++; return full })
		if !errors.Is(err, full) || calls != 1 {
			t.Errorf("%s: got %v after %d calls", format, err, calls)
		}
	}
	stream = newStream(nil, row.Column{Name: "size", Type: row.Type{Kind: row.Enum, Name: "enum", Labels: []string{"small"}}})
	rows = row.NewBatch(stream.Schema.Columns)
	rows.Columns[0].AppendBytes([]byte("large"))
	if err := newEncoder(t, "canal").Encode(stream, rows, &insertion, func(*Record) error { return full }); !errors.Is(err, writers.ErrValue) {
		t.Errorf("a label without a number gave %v", err)
	}
}
