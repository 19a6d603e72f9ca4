// Package text spells rows as the delimited text that Sqoop writes and Hive reads.
package text

import (
	"cmp"
	"io"
	"time"

	"daybook/internal/fault"
	"daybook/internal/row"
	"daybook/writers"
	"daybook/writers/lzo"
)

// Options say how files are written.
type Options struct {
	// Delimiter is a tab when empty, and LineEnd a line feed.
	Delimiter, LineEnd string
	// NullString stands for NULL in text, ENUM, SET and JSON, and NullNonString in the rest. Either may be empty.
	NullString, NullNonString string
	// Special says what becomes of a delimiter or line break in a value: "space" (also when empty), "raw", "drop",
	// "escape" or "fail".
	Special string
	// Sqoop, if set, applies instead of Special.
	Sqoop *SqoopEscaping
	// Compression is "none" (also when empty), "gzip", "lzo", or Hadoop's "deflate" or "snappy".
	Compression string
	// Zone is the one whose wall clock a TIMESTAMP shows. Nil means UTC.
	Zone *time.Location
	// TinyIntAsNumber writes TINYINT(1) as a number instead of true and false.
	TinyIntAsNumber bool
}

// flushBytes is how much text is gathered for one write.
const flushBytes = 128 << 10

type fileFormat struct {
	Options
	codec codec
	guard guard
}

// NewFormat checks the options.
func NewFormat(o Options) (writers.Format, error) {
	o.Delimiter, o.LineEnd, o.Zone = cmp.Or(o.Delimiter, "\t"), cmp.Or(o.LineEnd, "\n"), cmp.Or(o.Zone, time.UTC)
	codec, known := codecs[cmp.Or(o.Compression, "none")]
	if !known {
		return nil, fault.Setupf("text has no compression %q: use none, gzip, lzo, deflate or snappy", o.Compression)
	}
	guard, err := newGuard(o)
	if err != nil {
		return nil, err
	}
	return &fileFormat{o, codec, guard}, nil
}

func (f *fileFormat) Extension() string { return f.codec.extension }

func (f *fileFormat) New(w io.Writer, columns []row.Column) (writers.Encoder, error) {
	e := &encoder{file: countingWriter{to: w}, guard: &f.guard, columns: make([]column, len(columns))}
	for i := range columns {
		var err error
		if e.columns[i], err = f.column(&columns[i]); err != nil {
			return nil, fault.Setupf("column %q cannot be written as text: %w; leave it out", columns[i].Name, err)
		}
		if i == len(columns)-1 {
			e.columns[i].end = f.LineEnd
		}
	}
	e.compressor = f.codec.open(&e.file)
	if indexed, ok := e.compressor.(*lzo.Writer); ok {
		return indexedEncoder{e, indexed}, nil
	}
	return e, nil
}

type encoder struct {
	file       countingWriter
	compressor io.WriteCloser
	guard      *guard
	columns    []column
	// text is not yet written, and value is room for the guard to work in.
	text, value []byte
	altered     int64
}

func (e *encoder) Write(b *row.Batch) error {
	for i := range b.Len() {
		for j := range e.columns {
			if err := e.field(&e.columns[j], &b.Columns[j], i); err != nil {
				return err
			}
		}
		if len(e.text) >= flushBytes {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *encoder) field(c *column, v *row.Vector, i int) error {
	if v.Nulls[i] {
		e.text = append(append(e.text, c.null...), c.end...)
		return nil
	}
	start := len(e.text)
	text, result := c.spell(e.text, v, i)
	switch {
	case result == impossible:
		text = append(text, c.null...)
	case c.guarded && e.guard.concerns(text[start:]):
		e.value = append(e.value[:0], text[start:]...)
		var changed bool
		if text, changed = e.guard.rewrite(text[:start], e.value, c.isString); changed {
			if e.guard.fails {
				return refusal(c.name)
			}
			result = altered
		}
	}
	if result != exact || string(text[start:]) == c.null {
		e.altered++
	}
	e.text = append(text, c.end...)
	return nil
}

func (e *encoder) flush() error {
	_, err := e.compressor.Write(e.text)
	e.text = e.text[:0]
	return err
}

func (e *encoder) Size() int64    { return e.file.size + int64(len(e.text)) }
func (e *encoder) Altered() int64 { return e.altered }

func (e *encoder) Close() error {
	if err := e.flush(); err != nil {
		return err
	}
	return e.compressor.Close()
}

type indexedEncoder struct {
	*encoder
	lzo *lzo.Writer
}

func (e indexedEncoder) Sidecar() (string, []byte) { return ".index", e.lzo.Index() }

type countingWriter struct {
	to   io.Writer
	size int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	w.size += int64(n)
	return n, err
}
