package dayclose

import (
	"context"
	"io"

	"daybook/internal/manifest"
	"daybook/internal/store"
	"daybook/writers/partition"
)

// stageFolder stages a whole partition. Only a closed one gets _SUCCESS.
func (c *Closer) stageFolder(ctx context.Context, o *output, closed bool) (manifest.Partition, manifest.Publication, error) {
	publication := manifest.Publication{Staged: c.stage.NewStage(), Target: o.folder}
	put := func(file string, content *io.SectionReader) error {
		return c.stage.StageFile(ctx, publication.Staged, file, content)
	}
	written, err := c.write(ctx, o, 0, put)
	if err == nil && closed {
		err = put("_SUCCESS", store.Bytes(nil))
	}
	if err != nil && !fatal(ctx, err) {
		if dropErr := c.stage.DropStage(ctx, publication.Staged); dropErr != nil {
			err = dropErr
		}
	}
	return written, publication, err
}

// write gives an output's rows to put, in files numbered from firstPart.
func (c *Closer) write(ctx context.Context, o *output, firstPart int64, put func(string, *io.SectionReader) error) (manifest.Partition, error) {
	members, inexact, err := o.present()
	if err != nil {
		return manifest.Partition{}, err
	}
	columns, err := columnsOf(members)
	if err != nil {
		return manifest.Partition{}, err
	}
	writer := partition.NewWriter(partition.Options{Format: c.Format, Scratch: c.Scratch, FirstPart: firstPart, Put: put}, columns)
	defer writer.Abort()
	written := manifest.Partition{Path: o.folder, Exact: inexact == "", Reason: inexact}
	for _, m := range members {
		rows := newSelector(m, c.files.View(m.history, m.schema()), columns, writer)
		if err := rows.write(ctx, c.Calendar, o.day); err != nil {
			return written, err
		}
		written.LateRows, written.WithLate = written.LateRows+rows.late, written.WithLate || m.late
	}
	summary, err := writer.Close()
	written.Rows, written.Files, written.Bytes = summary.Rows, summary.Files, summary.Bytes
	written.Checksum, written.AlteredValues = summary.Checksum, summary.Altered
	return written, err
}
