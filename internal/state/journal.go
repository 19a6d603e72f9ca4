package state

import (
	"errors"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// A journal's rows have the table's columns and then these, counted from the end of the table's.
const (
	OpColumn = iota
	SeqColumn
	TimeColumn
	GTIDColumn
	OriginColumn
	metaColumns
)

var meta = []row.Column{
	{ID: -1, Name: "_daybook_op", Type: row.BigIntType},
	{ID: -2, Name: "_daybook_seq", Type: row.BigIntType},
	{ID: -3, Name: "_daybook_commit_time", Type: row.TimestampType},
	{ID: -4, Name: "_daybook_gtid", Type: row.StringType, Nullable: true},
	{ID: -5, Name: "_daybook_origin", Type: row.StringType, Nullable: true},
}

// JournalColumns are the columns of a journal of that schema.
func JournalColumns(schema *row.Schema) []row.Column { return slices.Concat(schema.Columns, meta) }

// Stamp says where changes came from. A difference found by a re-read has neither GTID nor Origin.
type Stamp struct {
	// Seq is the number of the first change. The others follow it.
	Seq    int64
	Time   time.Time
	GTID   []byte
	Origin []byte
}

// Stamper turns changes into a journal's rows.
type Stamper struct {
	meta *row.Batch
	view row.Batch
}

// Stamp gives the journal's rows for changes. They are valid until the next call.
func (s *Stamper) Stamp(changes row.Changes, stamp Stamp) *row.Batch {
	if s.meta == nil {
		s.meta = row.NewBatch(meta)
	}
	s.meta.Truncate(0)
	columns, micros := s.meta.Columns, stamp.Time.UnixMicro()
	for i, op := range changes.Ops {
		columns[OpColumn].AppendInt(int64(op))
		columns[SeqColumn].AppendInt(stamp.Seq + int64(i))
		columns[TimeColumn].AppendInt(micros)
		appendUnlessEmpty(&columns[GTIDColumn], stamp.GTID)
		appendUnlessEmpty(&columns[OriginColumn], stamp.Origin)
	}
	s.view.Columns = append(append(s.view.Columns[:0], changes.Rows.Columns...), columns...)
	return &s.view
}

func appendUnlessEmpty(column *row.Vector, value []byte) {
	if len(value) == 0 {
		column.AppendNull()
	} else {
		column.AppendBytes(value)
	}
}

// handOverBytes is how much a journal gathers before it has that encoded.
const handOverBytes = 1 << 20

// Journal appends to a history. What is appended is part of the history only after Seal. It is for one
// goroutine at a time, and encodes in one of its own, so that the log is decoded meanwhile.
type Journal struct {
	history           *manifest.History
	writer            *Writer
	gathering, handed *row.Batch
	encoding          errgroup.Group
	unfinished        int64
}

// NewJournal goes on with a history.
func (f *Files) NewJournal(table row.TableName, history *manifest.History) *Journal {
	return &Journal{history: history, writer: f.newJournal(table, history.Newest(), history.Schema)}
}

// Append adds rows made by a Stamper, in the history's newest schema.
func (j *Journal) Append(rows *row.Batch) error {
	if j.gathering == nil {
		j.gathering = row.NewBatch(j.writer.columns)
	}
	if j.gathering.AppendRange(rows, 0, rows.Len()); j.gathering.Size() < handOverBytes {
		return nil
	}
	if err := j.awaitEncoding(); err != nil {
		return err
	}
	j.gathering, j.handed = j.handed, j.gathering
	j.encoding.Go(func() error {
		defer j.handed.Truncate(0)
		return j.writer.Write(j.handed)
	})
	return nil
}

func (j *Journal) awaitEncoding() error {
	err := j.encoding.Wait()
	if j.unfinished = 0; j.writer.content != nil {
		j.unfinished = j.writer.content.Size()
	}
	return err
}

// encodeRest hands over all that is gathered, and lets go of the batches.
func (j *Journal) encodeRest() error {
	err := j.encoding.Wait()
	if err == nil && j.gathering != nil {
		err = j.writer.Write(j.gathering)
	}
	j.gathering, j.handed = nil, nil
	return err
}

// Flush moves the buffered rows to scratch.
func (j *Journal) Flush() error {
	if err := j.encodeRest(); err != nil {
		return err
	}
	return errors.Join(j.writer.flush(), j.awaitEncoding())
}

// Unfinished is about the scratch space that the open file fills.
func (j *Journal) Unfinished() int64 { return j.unfinished }

// Seal adds all that was appended to the history.
func (j *Journal) Seal() error {
	if err := j.encodeRest(); err != nil {
		return err
	}
	if err := j.writer.endFile(); err != nil {
		return err
	}
	j.history.Journal = append(j.history.Journal, j.writer.done...)
	j.writer.done, j.unfinished = nil, 0
	return nil
}

// Discard gives up what has not been sealed.
func (j *Journal) Discard() {
	_ = j.encoding.Wait()
	j.gathering, j.handed, j.unfinished = nil, nil, 0
	j.writer.Discard()
}

// Evolve makes schema the history's newest, unless it is already.
func (j *Journal) Evolve(schema *row.Schema) error {
	if reflect.DeepEqual(schema, j.history.Newest()) {
		return nil
	}
	if err := j.Seal(); err != nil {
		return err
	}
	j.history.Schema++
	j.history.Schemas[j.history.Schema] = schema
	j.writer = j.writer.files.newJournal(j.writer.table, schema, j.history.Schema)
	return nil
}

// Follows reports whether rows stored under one schema, read under the next, keep their identity and are
// what the source made of them. A column that old lacks must be new on the source: its ID is above oldColumns.
func Follows(old, next *row.Schema, oldColumns int) bool {
	if !slices.Equal(keyIDs(old), keyIDs(next)) {
		return false
	}
	for i := range next.Columns {
		column := &next.Columns[i]
		if j := row.FindID(old.Columns, column.ID); j >= 0 {
			if from := &old.Columns[j].Type; !reflect.DeepEqual(from, &column.Type) && !row.Widens(from, &column.Type) {
				return false
			}
		} else if column.ID <= oldColumns {
			return false
		}
	}
	return true
}

func keyIDs(schema *row.Schema) []int {
	var ids []int
	for _, position := range schema.Key {
		ids = append(ids, schema.Columns[position].ID)
	}
	slices.Sort(ids)
	return ids
}
