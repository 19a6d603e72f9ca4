package state

import (
	"cmp"
	"context"

	"daybook/internal/row"
)

// Window is the values from First up to End of a column that is held as integers.
type Window struct {
	Column     int
	First, End int64
}

// Holds reports whether row i of a column of that kind is in the window. A zero or impossible date is in none.
func (w Window) Holds(kind row.Kind, values *row.Vector, i int) bool {
	value := values.Ints[i]
	if values.Nulls[i] || value < w.First || value >= w.End {
		return false
	}
	if kind == row.Date || kind == row.DateTime {
		return row.Unpack(value).Valid()
	}
	return kind != row.Timestamp || value != 0
}

// within gives the selected rows that are in any of the windows, or s itself where there are no windows.
func (s *selection) within(ctx context.Context, windows []Window) (*selection, error) {
	if len(windows) == 0 {
		return s, nil
	}
	inside := s.none()
	return inside, s.keepWithin(ctx, windows, inside)
}

// Outside gives the rows that are in none of the windows.
func (r Rows) Outside(ctx context.Context, windows []Window) (Rows, error) {
	outside := r.mapped((*selection).clone)
	for _, s := range outside {
		inside, err := s.within(ctx, windows)
		if err != nil {
			return nil, err
		}
		s.keep.subtract(inside.keep)
		if err := s.view.files.settled(Rows{s}); err != nil {
			return nil, err
		}
	}
	return outside, nil
}

// keepWithin selects in inside the rows of s that are in any of the windows. It reads only the row groups
// that their statistics do not rule out, so a day of a big table costs about that day's rows.
func (s *selection) keepWithin(ctx context.Context, windows []Window, inside *selection) error {
	decoders := make([]*decoder, len(windows))
	for i, window := range windows {
		decoders[i] = s.view.newDecoder([]int{window.Column})
	}
	err := s.eachGroup(ctx, func(g *group) error {
		for w, window := range windows {
			column := &decoders[w].columns[0]
			if g.rulesOut(column, window) {
				continue
			}
			if err := decoders[w].decode(g, s.keep); err != nil {
				return err
			}
			for i, ordinal := range decoders[w].ordinals {
				if window.Holds(column.Type.Kind, &decoders[w].batch.Columns[0], i) {
					inside.keep.set(ordinal)
				}
			}
		}
		return nil
	})
	return cmp.Or(err, s.view.files.settled(Rows{inside}))
}

func (g *group) rulesOut(column *row.Column, window Window) bool {
	position := row.FindID(g.columns, column.ID)
	if position < 0 || g.columns[position].Type.Kind != column.Type.Kind {
		return false
	}
	low, high, some := g.reader.Range(g.index, position)
	return !some || high < window.First || low >= window.End
}
