package expr

import (
	"math"
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"daybook/internal/row"
)

func (b *builder) column(name *ast.ColumnName) *node {
	position := row.Find(b.columns, name.Name.O)
	switch {
	case name.Table.O != "":
		return b.refuse("a column cannot have a table's name before it: write only %s", name.Name.O)
	case position < 0:
		names := make([]string, len(b.columns))
		for i := range b.columns {
			names[i] = b.columns[i].Name
		}
		return b.refuse("the table has no such column: use one of %s", strings.Join(names, ", "))
	}
	b.inputs = append(b.inputs, position)
	column, out, c := &b.columns[position], new(value), &b.cursor
	s, load := b.loader(&column.Type)
	return &node{shape: s, column: column, eval: func() *value {
		v := &c.rows.Columns[position]
		if v.Nulls[c.at] {
			return nil
		}
		load(out, v, c.at)
		return out
	}}
}

// loader gives the shape of a column's values, and the function that reads one.
func (b *builder) loader(t *row.Type) (shape, func(out *value, v *row.Vector, i int)) {
	loadInt := func(out *value, v *row.Vector, i int) { out.int = v.Ints[i] }
	switch t.Kind {
	case row.Int:
		digits := [...]int{1: 3, 2: 5, 3: 8, 4: 10, 8: intDigits}[t.IntBytes()]
		return shape{kind: intKind, unsigned: t.Unsigned, whole: digits}, loadInt
	case row.Year:
		return shape{kind: intKind, quirk: year, unsigned: true, whole: 4}, loadInt
	case row.Bit:
		return shape{kind: intKind, quirk: bits, unsigned: true, whole: intDigits}, loadInt
	case row.Float:
		return realShape(t), func(out *value, v *row.Vector, i int) {
			out.double = float64(math.Float32frombits(uint32(v.Ints[i])))
		}
	case row.Double:
		return realShape(t), func(out *value, v *row.Vector, i int) { out.double = math.Float64frombits(uint64(v.Ints[i])) }
	case row.Decimal:
		return shape{kind: decimalKind, unsigned: t.Unsigned, whole: t.Length - t.Scale, scale: t.Scale}, func(out *value, v *row.Vector, i int) {
			if !v.IsInt {
				out.decimal.setText(v.Bytes(i))
				return
			}
			out.decimal.digits.SetInt64(v.Ints[i])
			out.decimal.scale = t.Scale
		}
	case row.Date:
		return shape{kind: dateKind}, loadInt
	case row.DateTime:
		return shape{kind: dateTimeKind, scale: t.Scale}, loadInt
	case row.Timestamp:
		return shape{kind: dateTimeKind, scale: t.Scale, instant: true}, func(out *value, v *row.Vector, i int) {
			if out.int, out.instant = 0, v.Ints[i]; out.instant != 0 {
				out.int = row.CivilOf(time.UnixMicro(out.instant).In(b.zone)).Pack()
			}
		}
	case row.Time:
		return shape{kind: timeKind, scale: t.Scale}, loadInt
	default:
		return textShape(t), func(out *value, v *row.Vector, i int) {
			if t.Kind == row.Text && !row.IsUTF8(t.Charset) {
				out.text = row.AppendUTF8(out.text[:0], t.Charset, v.Bytes(i))
			} else {
				out.text = v.Bytes(i)
			}
		}
	}
}

func realShape(t *row.Type) shape {
	if t.Length > 0 {
		return shape{kind: doubleKind, quirk: fixedDouble}
	}
	return shape{kind: doubleKind}
}

// textShape leaves out JSON, geometry, vectors and MariaDB's UUID and INET types, which have rules of their own.
func textShape(t *row.Type) shape {
	named := func(a, b string) bool { return strings.HasSuffix(t.Name, a) || strings.HasSuffix(t.Name, b) }
	switch {
	case t.Kind == row.Enum || t.Kind == row.Set:
		s := storedText(t.Collation)
		s.quirk = labelled
		return s
	case t.Kind == row.Text && named("char", "text"):
		return storedText(t.Collation)
	case t.Kind == row.Binary && named("binary", "blob"):
		return storedText("binary")
	}
	return shape{kind: opaqueKind}
}
