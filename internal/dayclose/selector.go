package dayclose

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"daybook/internal/calendar"
	"daybook/internal/row"
	"daybook/internal/state"
	"daybook/router"
	"daybook/writers/partition"
)

// selector writes the rows that a member's strategy selects.
type selector struct {
	*member
	view    *state.View
	writer  *partition.Writer
	columns []row.Column
	// positions are the stored columns that are published.
	positions []int
	// late counts the rows that were written this day, but dated earlier, and so land nowhere.
	late int64

	added *row.Batch
	spare []row.Vector
	out   row.Batch
}

func newSelector(m *member, view *state.View, columns []row.Column, writer *partition.Writer) *selector {
	s := &selector{member: m, view: view, writer: writer, columns: columns, added: row.NewBatch(m.AddedColumns()),
		spare: make([]row.Vector, len(columns))}
	for i, column := range view.Schema.Columns {
		if !column.Invisible {
			s.positions = append(s.positions, i)
		}
	}
	return s
}

func (s *selector) write(ctx context.Context, cal *calendar.Calendar, day calendar.Day) error {
	if s.selection.Log {
		return s.writeLog(ctx)
	}
	var live, removed state.Rows
	windows, err := s.windows(cal, day)
	if err == nil && (s.selection.All || s.selection.Dated) {
		live, err = s.view.State(ctx, s.through, windows...)
	}
	if err != nil {
		return err
	}
	if s.selection.Added || s.selection.Removed || s.selection.Dated && !s.member.late {
		since, err := s.view.Since(ctx, s.After, s.through)
		if err != nil {
			return err
		}
		written := since.Added
		if s.Strategy == router.Changed {
			written = slices.Concat(written, since.Changed)
		}
		if s.selection.Added {
			live = written
		} else if err := s.countLate(ctx, written, windows); err != nil {
			return err
		}
		if s.selection.Removed {
			removed = since.Removed
		}
	}
	if err := s.writeMarked(ctx, live, 0); err != nil {
		return err
	}
	return s.writeMarked(ctx, removed, 1)
}

func (s *selector) windows(cal *calendar.Calendar, day calendar.Day) ([]state.Window, error) {
	if !s.selection.Dated {
		return nil, nil
	}
	var windows []state.Window
	for _, name := range s.DayColumns {
		i := row.Find(s.view.Schema.Columns, name)
		if i < 0 || !s.view.Schema.Columns[i].Type.IsDated() {
			return nil, ownFault{fmt.Errorf("the state kept for that day has no date column %q", name)}
		}
		first, end := cal.Span(day, s.view.Schema.Columns[i].Type.Kind)
		windows = append(windows, state.Window{Column: i, First: first, End: end})
	}
	return windows, nil
}

func (s *selector) countLate(ctx context.Context, written state.Rows, windows []state.Window) error {
	if len(windows) == 0 {
		return nil
	}
	var positions []int
	for _, window := range windows {
		positions = append(positions, window.Column)
	}
	return written.Each(ctx, positions, func(rows *row.Batch) error {
		for i := range rows.Len() {
			earlier, lands := false, false
			for w, window := range windows {
				kind := s.view.Schema.Columns[window.Column].Type.Kind
				earlier = earlier || state.Window{First: math.MinInt64, End: window.First}.Holds(kind, &rows.Columns[w], i)
				lands = lands || state.Window{First: window.First, End: math.MaxInt64}.Holds(kind, &rows.Columns[w], i)
			}
			if earlier && !lands {
				s.late++
			}
		}
		return nil
	})
}

func (s *selector) writeMarked(ctx context.Context, rows state.Rows, deleted int64) error {
	return rows.Each(ctx, s.positions, func(batch *row.Batch) error {
		if s.added.Truncate(0); s.MarkDeletes {
			for range batch.Len() {
				s.added.Columns[0].AppendInt(deleted)
			}
		}
		return s.emit(batch)
	})
}

var opNames = map[row.Op][]byte{
	row.Insert: []byte("insert"), row.Enter: []byte("insert"), row.Update: []byte("update"),
	row.Delete: []byte("delete"), row.Leave: []byte("delete"), row.Truncate: []byte("truncate"),
}

func (s *selector) writeLog(ctx context.Context) error {
	if s.selection.All {
		if err := s.writeFirstRows(ctx); err != nil {
			return err
		}
	}
	changes, err := s.view.Changes(ctx, s.After, s.through)
	if err != nil {
		return err
	}
	width, positions := len(s.positions), slices.Clone(s.positions)
	for _, meta := range []int{state.OpColumn, state.SeqColumn, state.TimeColumn, state.GTIDColumn} {
		positions = append(positions, s.view.Meta(meta))
	}
	names := maps.Clone(opNames)
	if len(s.view.Schema.Key) == 0 {
		// A row without a key is known by its values, so an update is a change of key.
		names[row.Before], names[row.Update] = names[row.Delete], names[row.Insert]
	}
	var keep []bool
	var spare row.Batch
	return changes.Each(ctx, positions, func(batch *row.Batch) error {
		keep = keep[:0]
		s.added.Truncate(0)
		for _, op := range batch.Columns[width].Ints {
			name := names[row.Op(op)]
			if keep = append(keep, name != nil); name != nil {
				s.added.Columns[0].AppendBytes(name)
			}
		}
		batch = batch.Filter(keep, &spare)
		for i := 1; i < len(s.added.Columns); i++ {
			s.added.Columns[i].AppendRange(&batch.Columns[width+i], 0, batch.Len())
		}
		return s.emit(batch)
	})
}

func (s *selector) writeFirstRows(ctx context.Context) error {
	rows, readAt, err := s.view.Start(ctx, s.After)
	if err != nil {
		return err
	}
	op := []byte("snapshot")
	return rows.Each(ctx, s.positions, func(batch *row.Batch) error {
		s.added.Truncate(0)
		for range batch.Len() {
			s.added.Columns[0].AppendBytes(op)
			s.added.Columns[1].AppendInt(s.After)
			s.added.Columns[2].AppendInt(readAt.UnixMicro())
			s.added.Columns[3].AppendNull()
		}
		return s.emit(batch)
	})
}

// emit writes rows that have the columns at positions, with those in added, as the partition's columns.
func (s *selector) emit(rows *row.Batch) error {
	s.out.Columns = s.out.Columns[:0]
	for i := range s.columns {
		column, values := &s.columns[i], &s.spare[i]
		own := slices.IndexFunc(s.positions, func(p int) bool { return row.Find(s.view.Schema.Columns[p:p+1], column.Name) == 0 })
		if own >= 0 {
			values = row.Convert(&s.view.Schema.Columns[s.positions[own]].Type, &column.Type, &rows.Columns[own], values)
		} else if added := row.Find(s.AddedColumns(), column.Name); added >= 0 {
			values = &s.added.Columns[added]
		} else {
			values.Reset(&column.Type)
			values.AppendConstant(&column.Type, nil, rows.Len())
		}
		s.out.Columns = append(s.out.Columns, *values)
	}
	return s.writer.Write(&s.out)
}
