package elasticsearch

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"daybook/internal/row"
	"daybook/writers"
)

const (
	maxID = 512
	// digestMark starts an id that is a digest of the key.
	digestMark = '~'
	digestID   = 1 + 2*sha256.Size
)

// speller writes the rows of one stream as documents. What it returns lasts until its next call for the same.
type speller struct {
	schema *row.Schema
	zone   *time.Location
	fields []field
	key    []int
	// prefix starts every id, where the index is shared.
	prefix string

	id, document, text []byte
}

type field struct {
	column int
	// label is the name as JSON, with its colon.
	label []byte
	form  form
}

func newSpeller(stream *writers.Stream, mapped properties, prefix string, zone *time.Location) *speller {
	s := &speller{schema: stream.Schema, zone: zone, prefix: prefix}
	s.key = slices.DeleteFunc(slices.Clone(stream.Schema.Key), func(i int) bool { return i == stream.Shard })
	names := fieldNames(stream.Schema, mapped)
	for _, i := range published(stream.Schema) {
		label := append(appendString(nil, names[i]), ':')
		s.fields = append(s.fields, field{i, label, formOf(&stream.Schema.Columns[i].Type, mapped.find(names[i]))})
	}
	return s
}

// idOf spells a row's key so that no two keys give the same id.
func (s *speller) idOf(rows *row.Batch, i int) []byte {
	id, faithful := append(s.id[:0], s.prefix...), true
	for n, column := range s.key {
		t, v := &s.schema.Columns[column].Type, &rows.Columns[column]
		switch t.Kind {
		case row.Binary:
			s.text = hex.AppendEncode(s.text[:0], v.Bytes(i))
		case row.Float, row.Double:
			s.text = appendFloat(s.text[:0], t, v.Ints[i])
		default:
			s.text = row.AppendText(s.text[:0], t, v, i)
			// Bytes that stand for no character become question marks.
			faithful = faithful && utf8.Valid(s.text) && (t.Kind != row.Text || bytes.Count(s.text, []byte("?")) <= bytes.Count(v.Bytes(i), []byte("?")))
		}
		if n > 0 {
			id = append(id, ':')
		}
		if len(s.key) > 1 {
			id = appendPart(id, s.text)
		} else {
			id = append(id, s.text...)
		}
	}
	if own := id[len(s.prefix):]; !faithful || len(id) == 0 || len(id) > maxID || len(own) == digestID && own[0] == digestMark {
		digest := sha256.Sum256(rows.Pick(s.key, new(row.Batch)).AppendRow(nil, i))
		id = hex.AppendEncode(append(id[:len(s.prefix)], digestMark), digest[:])
	}
	s.id = id
	return id
}

// appendPart escapes what would make the colons between an id's parts ambiguous.
func appendPart[Text string | []byte](id []byte, part Text) []byte {
	for i := range len(part) {
		switch c := part[i]; c {
		case ':':
			id = append(id, "%3A"...)
		case '%':
			id = append(id, "%25"...)
		default:
			id = append(id, c)
		}
	}
	return id
}

func (s *speller) documentOf(rows *row.Batch, i int) []byte {
	document := append(s.document[:0], '{')
	for n := range s.fields {
		if n > 0 {
			document = append(document, ',')
		}
		f := &s.fields[n]
		document = s.appendValue(append(document, f.label...), f, &rows.Columns[f.column], i)
	}
	s.document = append(document, '}')
	return s.document
}

func (s *speller) appendValue(dst []byte, f *field, v *row.Vector, i int) []byte {
	t := &s.schema.Columns[f.column].Type
	if v.Nulls[i] {
		return append(dst, "null"...)
	}
	switch t.Kind {
	case row.Int, row.Year, row.Bit, row.Decimal:
		switch {
		case f.form == asBoolean && v.IsInt && (v.Ints[i] == 0 || v.Ints[i] == 1):
			return strconv.AppendBool(dst, v.Ints[i] == 1)
		case t.Kind == row.Year:
			return strconv.AppendInt(dst, v.Ints[i], 10)
		}
		return row.AppendText(dst, t, v, i)
	case row.Float, row.Double:
		return appendFloat(dst, t, v.Ints[i])
	case row.Date, row.DateTime, row.Timestamp:
		return s.appendDate(dst, f.form, t, v.Ints[i])
	case row.Binary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(i)), '"')
	}
	if f.form == asObject && len(v.Bytes(i)) > 0 {
		return append(dst, v.Bytes(i)...)
	}
	if s.text = row.AppendText(s.text[:0], t, v, i); !utf8.Valid(s.text) {
		return appendString(dst, bytes.ToValidUTF8(s.text, []byte("\uFFFD")))
	}
	return appendString(dst, s.text)
}

func appendFloat(dst []byte, t *row.Type, bits int64) []byte {
	if t.Kind == row.Float {
		return strconv.AppendFloat(dst, float64(math.Float32frombits(uint32(bits))), 'g', -1, 32)
	}
	return row.AppendDouble(dst, math.Float64frombits(uint64(bits)))
}

// appendDate gives the wall clock in the calendar's zone. A date that does not exist is null.
func (s *speller) appendDate(dst []byte, form form, t *row.Type, held int64) []byte {
	var civil row.Civil
	var instant time.Time
	switch {
	case t.Kind != row.Timestamp:
		civil = row.Unpack(held)
		instant = civil.In(s.zone)
	case held != 0:
		instant = time.UnixMicro(held).In(s.zone)
		civil = row.CivilOf(instant)
	}
	switch {
	case !civil.Valid():
		return append(dst, "null"...)
	case form == asMillis:
		return strconv.AppendInt(dst, instant.UnixMilli(), 10)
	case form == asSeconds:
		return strconv.AppendInt(dst, instant.Unix(), 10)
	}
	dst = append(dst, '"')
	switch {
	case form == asSpacedSeconds:
		dst = row.AppendDateTime(dst, civil, 0)
	case form == asSpacedMillis:
		dst = row.AppendDateTime(dst, civil, 3)
	case form == asDay || t.Kind == row.Date:
		dst = row.AppendDate(dst, civil)
	default:
		at := len(dst) + len("2006-01-02")
		dst = row.AppendDateTime(dst, civil, t.Scale)
		dst[at] = 'T'
		dst = instant.AppendFormat(dst, "Z07:00")
	}
	return append(dst, '"')
}

// appendString writes valid UTF-8 as a JSON string.
func appendString[Text string | []byte](dst []byte, text Text) []byte {
	dst = append(dst, '"')
	from := 0
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			if dst, from = append(dst, text[from:i]...), i+1; c < ' ' {
				dst = fmt.Appendf(dst, `\u%04x`, c)
			} else {
				dst = append(dst, '\\', c)
			}
		}
	}
	return append(append(dst, text[from:]...), '"')
}
