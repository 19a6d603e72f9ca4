package state

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// selection is some of the rows of a list of files. A row is known by its ordinal in the list, so a merge holds
// one bit for it and never its values.
type selection struct {
	view  *View
	files []manifest.File
	keep  bitmap
}

func (v *View) selectNone(files []manifest.File) *selection {
	return &selection{view: v, files: files, keep: newBitmap(manifest.CountRows(files))}
}

func (v *View) selectAll(files []manifest.File) *selection {
	s := v.selectNone(files)
	s.keep.setRange(0, manifest.CountRows(files))
	return s
}

func (s *selection) none() *selection { return s.view.selectNone(s.files) }

func (s *selection) clone() *selection {
	return &selection{view: s.view, files: s.files, keep: slices.Clone(s.keep)}
}

func (s *selection) count() int64 { return s.keep.count(0, manifest.CountRows(s.files)) }

// group is one row group of an open file.
type group struct {
	file    manifest.File
	reader  openFile
	index   int
	columns []row.Column
	// first is the ordinal of its first row.
	first, rows int64
}

// eachGroup visits the row groups that hold a selected row. A file with none is not opened.
func (s *selection) eachGroup(ctx context.Context, visit func(*group) error) error {
	var first int64
	for _, file := range s.files {
		if s.keep.count(first, first+file.Rows) > 0 {
			if err := s.eachGroupOf(ctx, file, first, visit); err != nil {
				return err
			}
		}
		first += file.Rows
	}
	return nil
}

func (s *selection) eachGroupOf(ctx context.Context, file manifest.File, first int64, visit func(*group) error) error {
	reader, err := s.view.files.open(ctx, file)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	g := &group{file: file, reader: reader, first: first, columns: JournalColumns(s.view.history.Schemas[file.Schema])}
	for ; g.index < reader.Groups(); g.index, g.first = g.index+1, g.first+g.rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		g.rows = int64(reader.Rows(g.index))
		if s.keep.count(g.first, g.first+g.rows) > 0 {
			if err := visit(g); err != nil {
				return err
			}
		}
	}
	return nil
}

// decoder reads columns of the view's schema from row groups, whatever schema those were written in.
type decoder struct {
	columns           []row.Column
	stored, converted []row.Vector
	batch             row.Batch
}

func (v *View) newDecoder(positions []int) *decoder {
	all, n := JournalColumns(v.Schema), len(positions)
	d := &decoder{stored: make([]row.Vector, n), converted: make([]row.Vector, n), batch: row.Batch{Columns: make([]row.Vector, n)}}
	for _, position := range positions {
		d.columns = append(d.columns, all[position])
	}
	return d
}

// decode gives all the rows of a group, selected or not. They are valid until the next call.
func (d *decoder) decode(g *group) (*row.Batch, error) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range d.columns {
		workers.Go(func() error { return d.decodeColumn(g, i) })
	}
	return &d.batch, workers.Wait()
}

func (d *decoder) decodeColumn(g *group, i int) error {
	want, values := &d.columns[i], &d.stored[i]
	if position := findID(g.columns, want.ID); position < 0 {
		values.Reset(&want.Type)
		values.AppendConstant(&want.Type, want.Fill, int(g.rows))
	} else {
		stored := &g.columns[position].Type
		values.Reset(stored)
		if err := g.reader.Read(g.index, position, values); err != nil {
			return readError(g.file, err)
		}
		values = row.Convert(stored, &want.Type, values, &d.converted[i])
	}
	d.batch.Columns[i] = *values
	return nil
}

// scan visits whole row groups, with the ordinal of their first row.
func (s *selection) scan(ctx context.Context, positions []int, visit func(rows *row.Batch, first int64) error) error {
	d := s.view.newDecoder(positions)
	return s.eachGroup(ctx, func(g *group) error {
		rows, err := d.decode(g)
		if err != nil {
			return err
		}
		return visit(rows, g.first)
	})
}

// Rows are rows of one view. Their order is the same whenever they are selected again.
type Rows []*selection

// Count is the number of rows.
func (r Rows) Count() int64 {
	var n int64
	for _, s := range r {
		n += s.count()
	}
	return n
}

// Each visits the rows in batches, which have the columns at these positions of the view's schema.
func (r Rows) Each(ctx context.Context, positions []int, visit func(*row.Batch) error) error {
	var keep []bool
	var spare row.Batch
	for _, s := range r {
		err := s.scan(ctx, positions, func(rows *row.Batch, first int64) error {
			keep = keep[:0]
			for i := range int64(rows.Len()) {
				keep = append(keep, s.keep.has(first+i))
			}
			return visit(rows.Filter(keep, &spare))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Skip gives the rows after the first n.
func (r Rows) Skip(n int64) Rows {
	rest := r.mapped((*selection).clone)
	for _, s := range rest {
		for i, end := int64(0), manifest.CountRows(s.files); i < end && n > 0; i++ {
			if s.keep.has(i) {
				s.keep.clear(i)
				n--
			}
		}
	}
	return rest
}

func (r Rows) mapped(change func(*selection) *selection) Rows {
	changed := make(Rows, len(r))
	for i, s := range r {
		changed[i] = change(s)
	}
	return changed
}

// Positions lists 0 to n-1, for reading every column.
func Positions(n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i
	}
	return positions
}
