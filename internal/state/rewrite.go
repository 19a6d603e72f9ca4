package state

import (
	"context"
	"errors"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// Rewrite gives a history's version another schema, and writes its files anew. They are read under the schema from,
// and convert turns each batch into one of the schema to, followed by the columns that a journal adds. Every row
// keeps its place and its number. The old files are left for no checkpoint to name.
func (f *Files) Rewrite(ctx context.Context, table row.TableName, history *manifest.History, version int, from, to *row.Schema,
	convert func(*row.Batch) *row.Batch) error {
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
	var err error
	for i := range history.Bases {
		base := &history.Bases[i]
		if base.Files, err = rewrite(base.Files, f.NewBase, view.Meta(0)); err != nil {
			return err
		}
	}
	if history.Journal, err = rewrite(history.Journal, f.newJournal, view.Meta(metaColumns)); err != nil {
		return err
	}
	history.Schemas[version] = to
	return nil
}
