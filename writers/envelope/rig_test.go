package envelope

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/binlog"
	"daybook/internal/gtid"
	"daybook/internal/row"
	"daybook/internal/source"
	"daybook/snapshot"
	"daybook/test/helpers/mysqltest"
	"daybook/writers"
)

// endTable takes the last change of testdata/changes.sql.
const endTable = "zz_end"

type change struct {
	stream *writers.Stream
	rows   *row.Batch
	event  writers.Event
}

// encodeAll gives copies of the records.
func encodeAll(t testing.TB, encoder *Encoder, c change) []Record {
	t.Helper()
	var records []Record
	require.NoError(t, encoder.Encode(c.stream, c.rows, &c.event, func(r *Record) error {
		kept := Record{Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value), Route: bytes.Clone(r.Route)}
		for _, header := range r.Headers {
			kept.Headers = append(kept.Headers, Header{header.Key, bytes.Clone(header.Value)})
		}
		records = append(records, kept)
		return nil
	}))
	return records
}

// rig reads the tables of testdata/tables.sql, and then their changes, with the product's own readers.
type rig struct {
	server   *mysqltest.Server
	source   *source.Server
	database string
	start    gtid.Position
	tables   map[row.TableName]*row.Table
	streams  map[row.TableName]*writers.Stream
	changes  []change

	transaction *binlog.Transaction
	ended       bool
}

func newRig(t *testing.T, version string) *rig {
	r := &rig{server: mysqltest.Start(t, version), tables: map[row.TableName]*row.Table{}, streams: map[row.TableName]*writers.Stream{}}
	r.database = r.server.NewDatabase(t)
	r.run(t, "testdata/tables.sql")
	var err error
	r.source, err = source.Open(t.Context(), source.Options{Address: r.server.Address(), User: mysqltest.User, Password: mysqltest.Password})
	require.NoError(t, err)
	t.Cleanup(r.source.Close)
	head, err := r.source.Head(t.Context())
	require.NoError(t, err)
	r.start = head.Position
	listed, err := r.source.Tables(t.Context())
	require.NoError(t, err)
	for _, entry := range listed {
		if entry.Name.Database == r.database {
			r.readFirst(t, entry.Name)
		}
	}
	return r
}

func (r *rig) run(t *testing.T, path string) {
	script, err := os.ReadFile(path)
	require.NoError(t, err)
	r.server.Exec(t, r.database, string(script))
}

type chunk struct{ rows *row.Batch }

func (c chunk) Write(b *row.Batch) error { c.rows.AppendRange(b, 0, b.Len()); return nil }
func (chunk) Finish() error              { return nil }
func (chunk) Commit(string)              {}
func (chunk) Discard()                   {}

func (r *rig) readFirst(t *testing.T, name row.TableName) {
	table, err := r.source.Describe(t.Context(), name)
	require.NoError(t, err)
	stream := &writers.Stream{Source: name, Name: name.Table, Schema: &row.Schema{Columns: table.Columns, Key: table.Key()}, Shard: -1}
	r.tables[name], r.streams[name] = table, stream
	reader := snapshot.NewReader(snapshot.Options{Server: r.source})
	defer reader.Close()
	rows := row.NewBatch(table.Columns)
	require.NoError(t, reader.Read(t.Context(), snapshot.Request{
		Table: table, Columns: valuePositions(stream), From: r.start,
		Pinned: func(snapshot.Pin) {}, NewChunk: func() snapshot.Chunk { return chunk{rows} },
	}))
	for i := range rows.Len() {
		r.changes = append(r.changes, change{stream, rows, writers.Event{
			Action: writers.Snapshot, Before: writers.NoRow, After: i, Row: i, Last: i == rows.Len()-1, Time: time.Now(),
		}})
	}
}

// change makes the changes, and reads them from the log.
func (r *rig) change(t *testing.T) {
	r.run(t, "testdata/changes.sql")
	reader := binlog.NewReader(binlog.Options{Server: r.source, Start: r.start, Scratch: t.TempDir()})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	stopped := make(chan error, 1)
	go func() { stopped <- reader.Run(ctx); close(stopped) }()
	defer func() { cancel(); <-stopped; reader.Close() }()
	for decoder := binlog.NewDecoder(r.source.Info); !r.ended; {
		select {
		case <-reader.Ready():
		case err := <-stopped:
			t.Fatalf("the log ended early: %v", err)
		}
		for _, r.transaction = range reader.Take() {
			require.NoError(t, decoder.Decode(r.transaction, r))
		}
	}
}

func (r *rig) Table(name row.TableName) *row.Table { return r.tables[name] }

func (r *rig) Rows(logged *binlog.Rows) error {
	if r.ended = logged.Table.Table == endTable; r.ended {
		return nil
	}
	stream := r.streams[logged.Table]
	rows := row.NewBatch(stream.Schema.Columns)
	rows.AppendRange(logged.Changes.Rows, 0, len(logged.Changes.Ops))
	for i, op := range logged.Changes.Ops {
		switch op {
		case row.Insert:
			r.add(stream, rows, writers.Event{Action: writers.Insert, Before: writers.NoRow, After: i})
		case row.Delete:
			r.add(stream, rows, writers.Event{Action: writers.Delete, Before: i, After: writers.NoRow})
		case row.Update:
			moved := slices.ContainsFunc(stream.Schema.Key, func(c int) bool { return !rows.Columns[c].Equal(i-1, i) })
			r.add(stream, rows, writers.Event{Action: writers.Update, Before: i - 1, After: i, KeyChanged: moved})
		}
	}
	return nil
}

func (r *rig) Statement(statement *binlog.Statement) error {
	if table, found := strings.CutPrefix(string(statement.SQL), "TRUNCATE "); found {
		stream := r.streams[row.TableName{Database: r.database, Table: table}]
		r.add(stream, row.NewBatch(stream.Schema.Columns), writers.Event{Action: writers.Truncate, Before: writers.NoRow, After: writers.NoRow})
	}
	return nil
}

func (r *rig) add(stream *writers.Stream, rows *row.Batch, event writers.Event) {
	from := r.transaction
	event.Time, event.Origin = from.CommitTime, &writers.Origin{GTID: from.ID.String(), Begin: from.Begin, ServerID: from.ServerID}
	if previous := r.changes[len(r.changes)-1].event; previous.Origin != nil && previous.Origin.Begin == from.Begin {
		event.Row = previous.Row + 1
	}
	r.changes = append(r.changes, change{stream, rows, event})
}
