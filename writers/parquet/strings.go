package parquet

import (
	"bytes"
	"unicode/utf8"

	"daybook/internal/pqfile"
	"daybook/internal/row"
)

var (
	questionMark = []byte("?")
	replacement  = []byte(string(utf8.RuneError))
)

// strings makes every value valid UTF-8, and counts those that lose something on the way.
func (c *column) strings(src *row.Vector, first, end int, into *row.Vector) (bool, error) {
	isUTF8 := c.source.Kind != row.Text || row.IsUTF8(c.source.Charset)
	if isUTF8 && pqfile.ValidUTF8(src, first, end) {
		return false, nil
	}
	for i := first; i < end; i++ {
		if src.Nulls[i] {
			into.AppendNull()
			continue
		}
		stored, start := src.Bytes(i), len(into.Data)
		if isUTF8 {
			into.Data = append(into.Data, stored...)
		} else {
			into.Data = row.AppendUTF8(into.Data, c.source.Charset, stored)
		}
		value := into.Data[start:]
		if !utf8.Valid(value) {
			into.Data = append(into.Data[:start], bytes.ToValidUTF8(value, replacement)...)
			c.altered++
		} else if marks := bytes.Count(value, questionMark); marks > 0 && marks > bytes.Count(stored, questionMark) {
			c.altered++ // a code that stands for no character
		}
		into.EndBytes()
	}
	return true, nil
}

// times spells TIME, which may be negative or longer than a day, and which Spark cannot read as Parquet's own.
func (c *column) times(src *row.Vector, first, end int, into *row.Vector) (bool, error) {
	for i := first; i < end; i++ {
		if src.Nulls[i] {
			into.AppendNull()
			continue
		}
		into.Data = row.AppendText(into.Data, &c.source, src, i)
		into.EndBytes()
	}
	return true, nil
}
