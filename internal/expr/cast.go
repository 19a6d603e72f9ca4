package expr

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
)

func (b *builder) cast(a *node, s *ast.FuncCastExpr) *node {
	length, scale := s.Tp.GetFlen(), max(s.Tp.GetDecimal(), 0)
	switch target := s.Tp.GetType(); {
	case s.Tp.IsArray():
	case target == mysql.TypeLonglong:
		return b.castToInt(a, mysql.HasUnsignedFlag(s.Tp.GetFlag()))
	case target == mysql.TypeNewDecimal:
		if length < max(scale, 1) || length > maxDigits || scale > maxScale {
			return b.refuse("there is no such DECIMAL: give it 1 to 65 digits, and at most 30 of them after the point")
		}
		return b.castToDecimal(a, length, scale)
	case target == mysql.TypeDate:
		return b.dateOf(a)
	case target == mysql.TypeDatetime && scale <= 6:
		return b.castToDateTime(a, scale)
	case target != mysql.TypeVarString && target != mysql.TypeString, s.ExplicitCharSet:
	case s.Tp.GetCharset() == "binary" && length <= 0:
		if length < 0 || s.FunctionType == ast.CastBinaryOperator {
			return storedBytes(b.text(a))
		}
	case !mysql.HasBinaryFlag(s.Tp.GetFlag()):
		text := b.toUTF8(a, literalCollation)
		if length < 0 {
			return text
		}
		return b.left([]*node{text, constant(integer(intDigits), &value{int: int64(length)})})
	}
	return b.refuse("this type is not supported: CAST to SIGNED, UNSIGNED, DECIMAL(M,D), CHAR, CHAR(N), BINARY, DATE or DATETIME(N)")
}

// convertUsing makes CONVERT(... USING ...).
func (b *builder) convertUsing(args []*node) *node {
	if name := args[1]; !name.literal || name.eval() == nil || !strings.EqualFold(string(name.eval().text), "utf8mb4") {
		return b.refuse("this character set is not supported: write USING utf8mb4")
	}
	return b.toUTF8(args[0], defaultCollation)
}

func (b *builder) toUTF8(a *node, collation string) *node {
	if a.isBinary() {
		return b.refuse("bytes may not be valid text, which MySQL's versions treat differently: compare them as bytes")
	}
	if a.kind != textKind {
		a = b.text(a)
	}
	return a.as(storedText(collation))
}

func (b *builder) castToInt(a *node, unsigned bool) *node {
	s := shape{kind: intKind, unsigned: unsigned, whole: intDigits}
	switch {
	case a.kind == nullKind, a.kind == intKind:
		return a.as(s)
	case a.kind == decimalKind && unsigned && !a.unsigned:
		return b.refuse("MySQL's versions differ on a negative DECIMAL as UNSIGNED: CAST it AS SIGNED")
	case a.kind == decimalKind:
		return unary(s, a, func(out, x *value) *value {
			out.decimal.round(&x.decimal, 0, halfAway)
			switch whole := &out.decimal.digits; {
			case whole.IsInt64():
				return out.setInt(whole.Int64())
			case whole.Sign() < 0:
				return out.setInt(math.MinInt64)
			case !a.unsigned:
				return out.setInt(math.MaxInt64)
			case whole.IsUint64():
				return out.setInt(int64(whole.Uint64()))
			}
			return out.setInt(-1)
		})
	case a.kind == textKind && a.quirk == plain:
		return unary(s, b.text(a), func(out, x *value) *value { return out.setInt(leadingInt(x.text)) })
	}
	return b.misfit(a, s, "CAST a DOUBLE AS DECIMAL(M,D) first, and pass a date through DATE_FORMAT")
}

// leadingInt gives the 64 bits of the integer that text starts with, or of the nearest that a BIGINT holds.
func leadingInt(text []byte) int64 {
	n := leadingNumeral(bytes.TrimLeft(text, " \t"), "")
	if len(n.whole) == 0 {
		return 0
	}
	size, _ := strconv.ParseUint(string(n.whole), 10, 64) // the largest, where it is out of range
	if n.negative {
		return int64(-min(size, 1<<63))
	}
	return int64(size)
}

// castToDecimal gives the nearest value that the type holds.
func (b *builder) castToDecimal(a *node, digits, scale int) *node {
	s := shape{kind: decimalKind, whole: digits - scale, scale: scale}
	switch {
	case a.kind == nullKind:
		return a.as(s)
	case a.kind.isExact():
		a = toDecimal(a)
	case a.kind == doubleKind:
		var spelled []byte
		a = unary(s, a, func(out, x *value) *value {
			spelled = strconv.AppendFloat(spelled[:0], x.double, 'e', -1, 64)
			return out.setLeadingDecimal(spelled)
		})
	case a.kind == textKind && a.quirk == plain:
		a = unary(s, b.text(a), func(out, x *value) *value { return out.setLeadingDecimal(x.text) })
	default:
		return b.misfit(a, s, "pass it through DATE_FORMAT or UNIX_TIMESTAMP")
	}
	return unary(s, a, func(out, x *value) *value {
		d := &out.decimal
		if d.round(&x.decimal, scale, halfAway); !d.fits(digits) {
			d.digits.Sub(&powersOfTen[digits], &powersOfTen[0])
			if x.decimal.digits.Sign() < 0 {
				d.digits.Neg(&d.digits)
			}
		}
		return out
	})
}

// setLeadingDecimal reads the number that text starts with, keeping all that rounding to any DECIMAL depends on.
func (v *value) setLeadingDecimal(text []byte) *value {
	n := leadingNumeral(bytes.TrimLeft(text, whitespace), " \t")
	if n.exponent > math.MaxInt32/2 {
		// With such an exponent MySQL gives the largest number, whatever comes before it. Past 64 bits it gives 0.
		n = numeral{whole: []byte("1"), exponent: n.exponent, exponentDigits: n.exponentDigits}
		if _, err := strconv.ParseUint(string(n.exponentDigits), 10, 64); err != nil {
			n = numeral{}
		}
	}
	v.text = append(append(v.text[:0], n.whole...), n.fraction...)
	digits := bytes.TrimLeft(v.text, "0")
	point := min(len(digits)-len(n.fraction)+n.exponent, maxDigits+1)
	digits = digits[:min(max(point+longestScale, 0), len(digits))]
	d := &v.decimal
	d.setText(digits)
	if shift := point - len(digits); len(digits) > 0 && shift > 0 {
		d.digits.Set(d.left.Mul(&d.digits, &powersOfTen[shift]))
	} else if len(digits) > 0 {
		d.scale = -shift
	}
	if n.negative {
		d.digits.Neg(&d.digits)
	}
	return v
}
