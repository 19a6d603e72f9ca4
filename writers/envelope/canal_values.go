package envelope

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"daybook/internal/row"
	"daybook/writers"
)

func (e *Encoder) canalSpeller(column *row.Column) speller {
	switch t := &column.Type; t.Kind {
	case row.Float:
		return inQuotes(spellFloat)
	case row.Double:
		return inQuotes(spellDouble)
	case row.Timestamp:
		return func(dst []byte, v *row.Vector, i int) []byte {
			var c row.Civil
			if v.Ints[i] != 0 {
				c = row.CivilOf(time.UnixMicro(v.Ints[i]).In(e.options.Zone))
			}
			return append(row.AppendDateTime(append(dst, '"'), c, t.Scale), '"')
		}
	case row.Text:
		return e.textSpeller(t)
	case row.Binary:
		return spellAsLatin1
	case row.Enum, row.Set:
		numbers := numberLabels(t)
		return func(dst []byte, v *row.Vector, i int) []byte {
			number, _ := numbers.of(v.Bytes(i))
			return append(strconv.AppendUint(append(dst, '"'), number, 10), '"')
		}
	case row.JSON:
		return spellUTF8
	default:
		return inQuotes(printedSpeller(t))
	}
}

// spellAsLatin1 gives each byte as the character with its number.
func spellAsLatin1(dst []byte, v *row.Vector, i int) []byte {
	dst = append(dst, '"')
	for _, b := range v.Bytes(i) {
		if plain[b] || b >= utf8.RuneSelf {
			dst = utf8.AppendRune(dst, rune(b))
		} else {
			dst = append(dst, escapes[b]...)
		}
	}
	return append(dst, '"')
}

// labelNumbers gives what MySQL stores for an ENUM or SET.
type labelNumbers struct {
	positions map[string]int
	isSet     bool
}

func numberLabels(t *row.Type) labelNumbers {
	numbers := labelNumbers{map[string]int{}, t.Kind == row.Set}
	for i, label := range slices.Backward(t.Labels) {
		numbers.positions[label] = i
	}
	return numbers
}

func (n *labelNumbers) of(value []byte) (number uint64, known bool) {
	if !n.isSet {
		if position, found := n.positions[string(value)]; found {
			return uint64(position) + 1, true
		}
		return 0, len(value) == 0
	}
	for more := len(value) > 0; more; {
		var label []byte
		label, value, more = bytes.Cut(value, []byte{','})
		position, found := n.positions[string(label)]
		if !found {
			return 0, false
		}
		number |= 1 << position
	}
	return number, true
}

// checkLabels refuses a label that has no number, since any number would name another label.
func (c *canal) checkLabels(rows *row.Batch, event *writers.Event) error {
	for n := range c.labelFields {
		f := &c.labelFields[n]
		for _, i := range [...]int{event.Before, event.After} {
			if i == writers.NoRow {
				continue
			}
			if _, known := c.labelNumbers[n].of(rows.Columns[f.position].Bytes(i)); !known {
				return fmt.Errorf("%w: the canal format needs the number of a label that the definition of column %q lacks; "+
					"choose another kafka.format, or leave the column out", writers.ErrValue, f.column.Name)
			}
		}
	}
	return nil
}

// The codes of java.sql.Types.
const (
	jdbcBit       = -7
	jdbcTinyInt   = -6
	jdbcBigInt    = -5
	jdbcChar      = 1
	jdbcDecimal   = 3
	jdbcInteger   = 4
	jdbcSmallInt  = 5
	jdbcReal      = 7
	jdbcDouble    = 8
	jdbcVarChar   = 12
	jdbcDate      = 91
	jdbcTime      = 92
	jdbcTimestamp = 93
	jdbcBlob      = 2004
	jdbcClob      = 2005
)

var (
	kindCodes = map[row.Kind]int{
		row.Year: jdbcVarChar, row.Bit: jdbcBit, row.Float: jdbcReal, row.Double: jdbcDouble, row.Date: jdbcDate,
		row.DateTime: jdbcTimestamp, row.Timestamp: jdbcTimestamp, row.Time: jdbcTime, row.Decimal: jdbcDecimal,
		row.Text: jdbcVarChar, row.Binary: jdbcBlob, row.Enum: jdbcInteger, row.Set: jdbcBit, row.JSON: jdbcVarChar,
	}
	// integerCodes has, by width, the code of a value within the signed range and of one above it.
	integerCodes = map[int][2]int{
		1: {jdbcTinyInt, jdbcSmallInt}, 2: {jdbcSmallInt, jdbcInteger}, 3: {jdbcInteger, jdbcInteger},
		4: {jdbcInteger, jdbcBigInt}, 8: {jdbcBigInt, jdbcDecimal},
	}
)

// jdbcCode is a column's member of sqlType. That of an unsigned integer depends on its value.
type jdbcCode struct {
	usual, widened string
	position       int
	largestSigned  uint64
}

func newJDBCCode(f *field) jdbcCode {
	member := func(code int) string { return f.label + strconv.Itoa(code) + "," }
	switch t := &f.column.Type; {
	case t.Kind == row.Int && t.Unsigned:
		codes := integerCodes[t.IntBytes()]
		return jdbcCode{member(codes[0]), member(codes[1]), f.position, math.MaxInt64 >> (64 - 8*t.IntBytes())}
	case t.Kind == row.Int:
		return jdbcCode{usual: member(integerCodes[t.IntBytes()][0])}
	case t.Name == "char":
		return jdbcCode{usual: member(jdbcChar)}
	case strings.HasSuffix(t.Name, "text"):
		return jdbcCode{usual: member(jdbcClob)}
	default:
		return jdbcCode{usual: member(kindCodes[t.Kind])}
	}
}

func (c *jdbcCode) member(rows *row.Batch, i int) string {
	if c.widened != "" && uint64(rows.Columns[c.position].Ints[i]) > c.largestSigned {
		return c.widened
	}
	return c.usual
}

// declaration spells a type as MySQL 8 shows it, which is without display widths.
func declaration(t *row.Type) string {
	text := t.Name
	switch {
	case t.Kind == row.Enum || t.Kind == row.Set:
		escaper := strings.NewReplacer("'", "''", `\`, `\\`)
		labels := make([]string, len(t.Labels))
		for i, label := range t.Labels {
			labels[i] = "'" + escaper.Replace(label) + "'"
		}
		text += "(" + strings.Join(labels, ",") + ")"
	case t.Length > 0 && (t.Kind == row.Decimal || t.Kind == row.Float || t.Kind == row.Double):
		text += fmt.Sprintf("(%d,%d)", t.Length, t.Scale)
	case t.Length > 0 || strings.HasSuffix(t.Name, "char") || strings.HasSuffix(t.Name, "binary"):
		text += fmt.Sprintf("(%d)", t.Length)
	case t.Scale > 0:
		text += fmt.Sprintf("(%d)", t.Scale)
	}
	if t.Unsigned {
		text += " unsigned"
	}
	return text
}
