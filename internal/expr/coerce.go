package expr

import (
	"bytes"
	"math"
	"strconv"

	"daybook/internal/row"
)

const whitespace = " \t\n\v\f\r"

var boolean = integer(1)

// misfit refuses a node that cannot be used as what is wanted, and gives a stand-in of that shape.
func (b *builder) misfit(a *node, wanted shape, remedy string) *node {
	what := a.kind.String()
	switch {
	case a.kind == nullKind:
		remedy = "write NULL for the whole"
	case a.kind == opaqueKind:
		what, remedy = "a column of this type", "only IS NULL can test it; otherwise "+elsewhere
	case a.quirk == fixedDouble:
		what, remedy = "a rounded DOUBLE, a FLOAT(M,D) or a DOUBLE(M,D)", "wrap it in CAST(... AS DECIMAL(M,D))"
	case a.quirk == bits, a.quirk == year:
		what, remedy = "a BIT or a YEAR", "wrap it in CAST(... AS UNSIGNED)"
	case a.quirk == labelled:
		what, remedy = "an ENUM or a SET", "compare it with its quoted label"
	case a.quirk == dated:
		what, remedy = "text that may be a date", "choose between dates only, with IF or COALESCE"
	case a.quirk == hexadecimal:
		what, remedy = "a hexadecimal or bit literal", "compare it with a binary or BIT column, or write a number"
	case a.quirk == mixedScale && wanted.kind == textKind:
		what, remedy = "a value whose digits MySQL's versions print differently", "CAST it AS DECIMAL(M,D), DATETIME(N) or DATE"
	}
	return b.refuse("%s cannot be used as %s here: %s", what, wanted.kind, remedy).as(wanted)
}

// number gives an integer, a decimal or a double, as arithmetic takes its operands.
func (b *builder) number(a *node) *node {
	switch {
	case a.kind.isExact():
		s := a.shape
		if s.quirk != mixedScale {
			s.quirk = plain
		}
		return a.as(s)
	case a.kind == doubleKind && a.quirk == plain:
		return a.as(a.shape)
	case a.kind == textKind && a.quirk == plain:
		return convert(shape{kind: doubleKind}, b.text(a), func(out, x *value) *value { return out.setDouble(leadingDouble(x.text)) })
	}
	return b.misfit(a, shape{kind: doubleKind}, "use a quoted date such as '2020-06-14', DATEDIFF, or + INTERVAL 1 DAY")
}

// count gives a signed integer, as positions and lengths are. It stops far beyond any length or span of dates.
func (b *builder) count(a *node) *node {
	const limit = 1 << 60
	if a.kind != intKind {
		return b.misfit(a, integer(intDigits), "write a whole number, or use CAST(... AS SIGNED)")
	}
	return convert(integer(intDigits), a, func(out, x *value) *value {
		if a.unsigned && x.int < 0 {
			return out.setInt(limit)
		}
		return out.setInt(min(max(x.int, -limit), limit))
	})
}

// fixedCount gives the value of an integer literal.
func (b *builder) fixedCount(a *node, what string, least, most int) int {
	if a.literal && a.kind == intKind {
		if v := b.count(a).eval(); v != nil && v.int >= int64(least) && v.int <= int64(most) {
			return int(v.int)
		}
	}
	b.refuse("%s is not fixed or is out of range: write a number from %d to %d", what, least, most)
	return 0
}

// toDecimal takes an integer or a decimal.
func toDecimal(a *node) *node {
	if a.kind == decimalKind {
		return a
	}
	return convert(shape{kind: decimalKind, whole: a.whole}, a, func(out, x *value) *value {
		out.decimal.setInt(x.int, a.unsigned)
		return out
	})
}

// toDouble takes any number.
func toDouble(a *node) *node {
	if a.kind == doubleKind {
		return a
	}
	return convert(shape{kind: doubleKind}, a, func(out, x *value) *value {
		switch {
		case a.kind == decimalKind:
			out.text = x.decimal.append(out.text[:0])
			return out.setDouble(leadingDouble(out.text))
		case a.unsigned:
			return out.setDouble(float64(uint64(x.int)))
		}
		return out.setDouble(float64(x.int))
	})
}

// truth gives 1, 0 or NULL.
func (b *builder) truth(a *node) *node {
	if a.kind == nullKind {
		return a.as(boolean)
	}
	if a.kind != doubleKind {
		a = b.number(a)
	}
	return unary(boolean, a, func(out, x *value) *value { return out.setBool(signOf(a, x) != 0) })
}

// text gives a value as MySQL prints it.
func (b *builder) text(a *node) *node {
	switch {
	case a.kind == nullKind:
		return a.as(generatedText())
	case a.kind == doubleKind, a.kind == opaqueKind, !a.quirk.printsPlainly():
		return b.misfit(a, generatedText(), "wrap it in CAST(... AS DECIMAL(M,D))")
	case a.kind == textKind:
		if _, known := repertoires[a.collation.charset]; !known {
			return b.refuse("text in %s is not supported: wrap the column in CONVERT(... USING utf8mb4)", a.collation.charset).as(generatedText())
		}
		s := a.shape
		s.quirk = plain
		return a.as(s)
	}
	return convert(generatedText(), a, func(out, x *value) *value {
		switch dst := out.text[:0]; {
		case a.kind == decimalKind:
			out.decimal.round(&x.decimal, a.scale, halfAway)
			return out.setText(out.decimal.append(dst))
		case a.kind == dateKind:
			return out.setText(row.AppendDate(dst, row.Unpack(x.int)))
		case a.kind == dateTimeKind:
			return out.setText(row.AppendDateTime(dst, row.Unpack(x.int), a.scale))
		case a.kind == timeKind:
			return out.setText(row.AppendTime(dst, x.int, a.scale))
		case a.unsigned:
			return out.setText(strconv.AppendUint(dst, uint64(x.int), 10))
		default:
			return out.setText(strconv.AppendInt(dst, x.int, 10))
		}
	})
}

// numeral is the number that some text starts with.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        int
	// exponentDigits has the exponent as it is written, without its sign.
	exponentDigits []byte
	// text is all of it.
	text []byte
}

// leadingNumeral lets any of the characters of blanks stand between the e and the exponent, as a DECIMAL does.
func leadingNumeral(text []byte, blanks string) numeral {
	var n numeral
	rest := text
	sign := func() (negative bool) {
		if len(rest) > 0 && (rest[0] == '-' || rest[0] == '+') {
			negative, rest = rest[0] == '-', rest[1:]
		}
		return negative
	}
	digits := func() []byte {
		all := rest
		for len(rest) > 0 && rest[0]-'0' <= 9 {
			rest = rest[1:]
		}
		return all[:len(all)-len(rest)]
	}
	n.negative, n.whole = sign(), digits()
	if len(rest) > 0 && rest[0] == '.' {
		rest = rest[1:]
		n.fraction = digits()
	}
	if len(n.whole)+len(n.fraction) == 0 {
		return numeral{}
	}
	n.text = text[:len(text)-len(rest)]
	if len(rest) > 0 && rest[0]|0x20 == 'e' {
		rest = bytes.TrimLeft(rest[1:], blanks)
		negative := sign()
		n.exponentDigits = digits()
		for _, digit := range n.exponentDigits {
			n.exponent = min(n.exponent*10+int(digit-'0'), math.MaxInt32)
			n.text = text[:len(text)-len(rest)]
		}
		if negative {
			n.exponent = -n.exponent
		}
	}
	return n
}

// leadingDouble reads text as MySQL does where it wants a number: as far as it can, and 0 if not at all.
func leadingDouble(text []byte) float64 {
	n := leadingNumeral(bytes.TrimLeft(text, whitespace), "")
	if len(n.text) == 0 {
		return 0
	}
	f, _ := strconv.ParseFloat(string(n.text), 64) // the only error is an infinite result
	return min(max(f, -math.MaxFloat64), math.MaxFloat64)
}
