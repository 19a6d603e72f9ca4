package state

import (
	"context"
	"errors"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// Rewrite gives a version of a history, which must be the caller's own copy, another schema, and writes its files
// anew. They are read under the schema from, and convert turns each batch into one of the schema to, followed by the
// columns that a journal adds. Every row keeps its place and its number. It gives the files that the caller now
// holds, even with an error.
func (f *Files) Rewrite(ctx context.Context, table row.TableName, history *manifest.History, version int, from, to *row.Schema,
	convert func(*row.Batch) *row.Batch) (held []manifest.File, err error) {
	view := f.View(history, from)
	rewrite := func(files []manifest.File, newWriter func(row.TableName, *row.Schema, int) *Writer, width int) ([]manifest.File, error) {
		var result []manifest.File
		for _, file := range files {
			if file.Schema != version {
				result = append(result, file)
				continue
			}
			written, err := newWriter(table, to, version).writeAll(ctx, func(write func(*row.Batch) error) error {
				return Rows{view.selectAll([]manifest.File{file})}.Each(ctx, Positions(width), func(rows *row.Batch) error {
					return write(convert(rows))
				})
			})
			held = append(held, written...)
			if errors.Is(err, ErrDamaged) {
				// What can still be read of it must go too. Under a name that no file has, it stays damaged.
				file.Name += ".damaged"
				written = []manifest.File{file}
			} else if err != nil {
				return nil, err
			}
			result = append(result, written...)
		}
		return result, nil
	}
	for i := range history.Bases {
		base := &history.Bases[i]
		if base.Files, err = rewrite(base.Files, f.NewBase, view.Meta(0)); err != nil {
			return held, err
		}
	}
	if history.Journal, err = rewrite(history.Journal, f.newJournal, view.Meta(metaColumns)); err != nil {
		return held, err
	}
	history.Schemas[version] = to
	return held, nil
}
