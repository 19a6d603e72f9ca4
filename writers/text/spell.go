package text

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"daybook/internal/row"
)

// outcome says how well a spelling holds its value.
type outcome uint8

const (
	exact outcome = iota
	altered
	// impossible is a date that does not exist. Nothing was appended.
	impossible
)

// speller appends row i, which is not NULL.
type speller func(dst []byte, v *row.Vector, i int) ([]byte, outcome)

// nonStringBytes are all that values other than strings are spelled with.
const nonStringBytes = "0123456789 -:.E abcdef true false NaN Infinity"

type column struct {
	name  string
	spell speller
	// null is the field of a NULL, and end is what follows each field.
	null, end string
	isString  bool
	// guarded is false where no value can concern the guard.
	guarded bool
}

func (f *fileFormat) column(source *row.Column) (c column, err error) {
	c = column{name: source.Name, null: f.NullNonString, end: f.Delimiter}
	switch source.Type.Kind {
	case row.Text, row.Enum, row.Set, row.JSON:
		c.null, c.isString = f.NullString, true
	}
	if f.Sqoop != nil { // Sqoop encloses and escapes its null strings like any value
		null, _ := f.guard.rewrite(nil, []byte(c.null), c.isString)
		c.null = string(null)
	}
	c.guarded = f.guard.rewrite != nil && (c.isString || f.guard.concerns([]byte(nonStringBytes)))
	c.spell, err = f.speller(source.Type)
	return c, err
}

func (f *fileFormat) speller(t row.Type) (speller, error) {
	asMySQL := func(dst []byte, v *row.Vector, i int) ([]byte, outcome) { return row.AppendText(dst, &t, v, i), exact }
	if f.IsBoolean(&t) {
		return spellBoolean, nil
	}
	switch t.Kind {
	case row.Int, row.Decimal:
		return asMySQL, nil
	case row.Year:
		t.Kind = row.Int
		return asMySQL, nil
	case row.Bit:
		return func(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
			var bits [8]byte
			binary.BigEndian.PutUint64(bits[:], uint64(v.Ints[i]))
			return appendHex(dst, bits[8-(t.Length+7)/8:]), exact
		}, nil
	case row.Float:
		return func(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
			return AppendFloat(dst, float64(math.Float32frombits(uint32(v.Ints[i]))), 32), exact
		}, nil
	case row.Double:
		return func(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
			return AppendFloat(dst, math.Float64frombits(uint64(v.Ints[i])), 64), exact
		}, nil
	case row.Date:
		return spellDate, nil
	case row.DateTime:
		return spellDateTime, nil
	case row.Timestamp:
		return f.spellTimestamp, nil
	case row.Time:
		return func(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
			if v.Ints[i]%1e6 == 0 {
				return row.AppendTime(dst, v.Ints[i], 0), exact
			}
			return row.AppendTime(dst, v.Ints[i], t.Scale), exact
		}, nil
	case row.Text:
		if !row.KnownCharset(t.Charset) {
			return nil, fmt.Errorf("its character set %q is not supported", t.Charset)
		}
		if !row.IsUTF8(t.Charset) {
			return convertingSpeller(t.Charset), nil
		}
		return spellUTF8, nil
	case row.Enum, row.Set, row.JSON:
		return spellUTF8, nil
	case row.Binary:
		return func(dst []byte, v *row.Vector, i int) ([]byte, outcome) { return appendHex(dst, v.Bytes(i)), exact }, nil
	}
	return nil, fmt.Errorf("its type %q is not supported", t.Name)
}

// IsBoolean reports whether values of a type are spelled true and false.
func (o *Options) IsBoolean(t *row.Type) bool {
	return t.Length == 1 && (t.Kind == row.Bit || t.Name == "tinyint" && !o.TinyIntAsNumber)
}

// spellBoolean takes for true what MySQL's JDBC driver does.
func spellBoolean(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
	n := v.Ints[i]
	if dst = strconv.AppendBool(dst, n > 0 || n == -1); n != 0 && n != 1 {
		return dst, altered
	}
	return dst, exact
}

func appendHex(dst, value []byte) []byte {
	for i := range value {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = hex.AppendEncode(dst, value[i:i+1])
	}
	return dst
}

// AppendFloat spells a number of 32 or 64 bits as Java does, with the fewest digits that give it back: 100.0, 1.0E7.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	start := len(dst)
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0): // MySQL stores neither
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withFraction(strconv.AppendFloat(dst, f, 'f', -1, bits), start)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, bits)
	e := bytes.LastIndexByte(dst, 'e')
	exponent, _ := strconv.Atoi(string(dst[e+1:]))
	return strconv.AppendInt(append(withFraction(dst[:e], start), 'E'), int64(exponent), 10)
}

func withFraction(dst []byte, start int) []byte {
	if bytes.IndexByte(dst[start:], '.') < 0 {
		return append(dst, ".0"...)
	}
	return dst
}

func exists(c row.Civil) bool {
	return c.Month >= 1 && c.Month <= 12 && c.Day >= 1 && c.Day <= 28 || c.Valid()
}

func spellDate(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
	if c := row.Unpack(v.Ints[i]); exists(c) {
		return row.AppendDate(dst, c), exact
	}
	return dst, impossible
}

func spellDateTime(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
	if c := row.Unpack(v.Ints[i]); exists(c) {
		return appendDateTime(dst, c), exact
	}
	return dst, impossible
}

func (f *fileFormat) spellTimestamp(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
	if v.Ints[i] == 0 {
		return dst, impossible
	}
	return appendDateTime(dst, row.CivilOf(time.UnixMicro(v.Ints[i]).In(f.Zone))), exact
}

// appendDateTime gives the fraction at least one digit, and no more than it needs.
func appendDateTime(dst []byte, c row.Civil) []byte {
	if c.Micro == 0 {
		return row.AppendDateTime(dst, c, 1)
	}
	return bytes.TrimRight(row.AppendDateTime(dst, c, 6), "0")
}

func spellUTF8(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
	return validated(append(dst, v.Bytes(i)...), len(dst))
}

func validated(dst []byte, start int) ([]byte, outcome) {
	if utf8.Valid(dst[start:]) {
		return dst, exact
	}
	return append(dst[:start], bytes.ToValidUTF8(dst[start:], []byte(string(utf8.RuneError)))...), altered
}

func convertingSpeller(charset string) speller {
	questionMark := []byte("?")
	return func(dst []byte, v *row.Vector, i int) ([]byte, outcome) {
		start, stored := len(dst), v.Bytes(i)
		dst, result := validated(row.AppendUTF8(dst, charset, stored), start)
		if marks := bytes.Count(dst[start:], questionMark); marks > 0 && marks > bytes.Count(stored, questionMark) {
			return dst, altered // a code that stands for no character
		}
		return dst, result
	}
}
