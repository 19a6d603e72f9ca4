package verify

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"daybook/internal/row"
	"daybook/writers"
	"daybook/writers/text"
)

// keyFormat writes each row's key under a dialect: the compared fields, with the delimiter between them. A key may
// hold line breaks, so its length goes before it.
type keyFormat struct{ *dialect }

func (keyFormat) Extension() string { return "" }

func (f keyFormat) New(w io.Writer, columns []row.Column) (writers.Encoder, error) {
	speller, err := text.NewSpeller(f.text, columns)
	if err != nil {
		return nil, err
	}
	e := &keyEncoder{Speller: speller, options: &f.text, file: w}
	for _, field := range f.fields {
		if field.compared {
			e.positions = append(e.positions, row.Find(columns, field.Name))
		}
	}
	return e, nil
}

type keyEncoder struct {
	*text.Speller
	options *text.Options
	// positions gives the column of each compared field, or -1 where the rows lack it.
	positions []int
	file      io.Writer
	size      int64
	key, keys []byte
}

func (e *keyEncoder) Write(rows *row.Batch) (err error) {
	e.keys = e.keys[:0]
	for i := range rows.Len() {
		e.key = e.key[:0]
		for n, position := range e.positions {
			if n > 0 {
				e.key = append(e.key, e.options.Delimiter...)
			}
			if position < 0 {
				e.key = append(e.key, e.options.NullString...)
			} else if e.key, err = e.AppendField(e.key, rows, position, i); err != nil {
				return err
			}
		}
		e.keys = binary.AppendUvarint(e.keys, uint64(len(e.key)))
		e.keys = append(e.keys, e.key...)
	}
	e.size += int64(len(e.keys))
	_, err = e.file.Write(e.keys)
	return err
}

func (e *keyEncoder) Size() int64  { return e.size }
func (e *keyEncoder) Close() error { return nil }

// eachKey reads a file of keyFormat.
func eachKey(ctx context.Context, content io.Reader, visit func(key []byte) error) error {
	file := bufio.NewReaderSize(content, 64<<10)
	var key []byte
	for ctx.Err() == nil {
		length, err := binary.ReadUvarint(file)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		key = slices.Grow(key[:0], int(length))[:length]
		if _, err := io.ReadFull(file, key); err != nil {
			return err
		}
		if err := visit(key); err != nil {
			return err
		}
	}
	return ctx.Err()
}
