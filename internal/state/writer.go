package state

import (
	"context"
	"slices"

	"daybook/internal/manifest"
	"daybook/internal/pqfile"
	"daybook/internal/row"
)

// fileBytes is the size at which a state file ends and the next begins.
const fileBytes = 256 << 20

// Writer writes rows of one schema into a series of state files.
type Writer struct {
	files   *Files
	table   row.TableName
	kind    string
	version int
	columns []row.Column

	content *spool
	encoder *pqfile.StateWriter
	current manifest.File
	done    []manifest.File
}

// NewBase starts files of a base, in the schema of that version.
func (f *Files) NewBase(table row.TableName, schema *row.Schema, version int) *Writer {
	return &Writer{files: f, table: table, kind: "base", version: version, columns: schema.Columns}
}

func (f *Files) newJournal(table row.TableName, schema *row.Schema, version int) *Writer {
	return &Writer{files: f, table: table, kind: "journal", version: version, columns: JournalColumns(schema)}
}

// Write adds rows.
func (w *Writer) Write(rows *row.Batch) error {
	if rows.Len() == 0 {
		return nil
	}
	if w.encoder == nil {
		w.content = &spool{folder: w.files.options.Scratch}
		w.encoder, w.current = pqfile.NewStateWriter(w.content, w.columns), manifest.File{Schema: w.version}
	}
	if w.kind == "journal" {
		numbers := rows.Columns[len(w.columns)-metaColumns+SeqColumn].Ints
		if w.current.FirstSeq == 0 {
			w.current.FirstSeq = numbers[0]
		}
		w.current.LastSeq = numbers[len(numbers)-1]
	}
	if err := w.encoder.Write(rows); err != nil {
		return err
	}
	if w.content.Size() >= fileBytes {
		return w.endFile()
	}
	return nil
}

func (w *Writer) flush() error {
	if w.encoder == nil {
		return nil
	}
	return w.encoder.Flush()
}

func (w *Writer) endFile() error {
	if w.encoder == nil {
		return nil
	}
	summary, err := w.encoder.Close()
	if err != nil {
		return err
	}
	w.current.Name = w.files.add(w.table, w.kind, w.content)
	w.current.Rows, w.current.Bytes, w.current.Checksum = summary.Rows, summary.Bytes, summary.Checksum
	w.done, w.encoder, w.content = append(w.done, w.current), nil, nil
	return nil
}

// End ends the open file, and lists all the files.
func (w *Writer) End() ([]manifest.File, error) {
	err := w.endFile()
	return w.done, err
}

// Upload is End, and also puts the files into the lake.
func (w *Writer) Upload(ctx context.Context) ([]manifest.File, error) {
	files, err := w.End()
	if err != nil {
		return nil, err
	}
	return files, w.files.Upload(ctx, slices.Values(files))
}

// Discard gives up all that was written.
func (w *Writer) Discard() {
	if w.content != nil {
		w.content.release()
	}
	w.files.Release(slices.Values(w.done))
	w.done, w.encoder, w.content = nil, nil, nil
}

// writeAll writes what a source yields. Each file leaves scratch as soon as it is full.
func (w *Writer) writeAll(ctx context.Context, each func(visit func(*row.Batch) error) error) ([]manifest.File, error) {
	err := each(func(rows *row.Batch) error {
		if err := w.Write(rows); err != nil {
			return err
		}
		return w.files.Upload(ctx, slices.Values(w.done))
	})
	var files []manifest.File
	if err == nil {
		files, err = w.Upload(ctx)
	}
	if err != nil {
		w.Discard()
	}
	return files, err
}
