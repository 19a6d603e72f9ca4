package expr

import (
	"cmp"
	"math"
	mathbits "math/bits"

	"github.com/pingcap/tidb/pkg/parser/opcode"
)

// magnitude splits an integer into its size and sign.
func magnitude(n int64, unsigned bool) (size uint64, negative bool) {
	if n < 0 && !unsigned {
		return -uint64(n), true
	}
	return uint64(n), false
}

// setChecked is the inverse of magnitude. It fails where the number is out of range.
func (c *cursor) setChecked(out *value, size uint64, negative, unsigned bool) *value {
	switch {
	case negative && size > 0 && (unsigned || size > 1<<63), !negative && !unsigned && size > math.MaxInt64:
		return c.fail(errIntRange)
	case negative:
		return out.setInt(int64(-size))
	}
	return out.setInt(int64(size))
}

// setWhole is setChecked for a decimal with no digits after the point.
func (c *cursor) setWhole(out *value, d *decimal, unsigned bool) *value {
	if !d.left.Abs(&d.digits).IsUint64() {
		return c.fail(errIntRange)
	}
	return c.setChecked(out, d.left.Uint64(), d.digits.Sign() < 0, unsigned)
}

func (b *builder) arithmetic(op opcode.Op, x, y *node) *node {
	switch {
	case x.kind == doubleKind || y.kind == doubleKind:
		return b.doubleArithmetic(op, toDouble(x), toDouble(y))
	case x.kind == intKind && y.kind == intKind && op != opcode.Div:
		return b.intArithmetic(op, x, y)
	}
	return b.decimalArithmetic(op, toDecimal(x), toDecimal(y))
}

// wholeDigits bounds the digits before the point of a result.
func wholeDigits(op opcode.Op, x, y *node) int {
	switch op {
	case opcode.Mul:
		return min(x.whole+y.whole, maxDigits)
	case opcode.Div:
		if y.hidden {
			return maxDigits
		}
		return min(x.whole+y.scale, maxDigits)
	case opcode.Mod:
		return max(x.whole, y.whole)
	default:
		return min(max(x.whole, y.whole)+1, maxDigits)
	}
}

func (b *builder) intArithmetic(op opcode.Op, left, right *node) *node {
	s := integer(wholeDigits(op, left, right))
	s.unsigned = left.unsigned || right.unsigned && op != opcode.Mod
	return binary(s, left, right, func(out, x, y *value) *value {
		size, negative := magnitude(x.int, left.unsigned)
		other, otherNegative := magnitude(y.int, right.unsigned)
		var overflow uint64
		switch otherNegative = otherNegative != (op == opcode.Minus); {
		case other == 0 && (op == opcode.Mod || op == opcode.IntDiv):
			return nil
		case op == opcode.Mod:
			size %= other
		case op == opcode.IntDiv:
			size, negative = size/other, negative != otherNegative
		case op == opcode.Mul:
			overflow, size = mathbits.Mul64(size, other)
			negative = negative != otherNegative
		case negative == otherNegative:
			size, overflow = mathbits.Add64(size, other, 0)
		case size >= other:
			size -= other
		default:
			size, negative = other-size, otherNegative
		}
		if overflow != 0 {
			return b.fail(errIntRange)
		}
		return b.setChecked(out, size, negative, s.unsigned)
	})
}

func (b *builder) decimalArithmetic(op opcode.Op, left, right *node) *node {
	s := shape{kind: decimalKind, whole: wholeDigits(op, left, right), scale: max(left.scale, right.scale), hidden: left.hidden || right.hidden}
	switch op {
	case opcode.Mul:
		if s.scale = left.scale + right.scale; s.scale > maxScale {
			return b.refuse("the product has more than 30 digits after the point: ROUND an operand to fewer")
		}
	case opcode.Div:
		s.scale, s.hidden = min(left.scale+quotientScale, maxScale), true
		if left.quirk == mixedScale && s.scale >= wordDigits {
			return b.refuse("the dividend is one of several scales, which changes the last digits: CAST it AS DECIMAL(M,D)")
		}
	default:
	}
	return binary(s, left, right, func(out, l, r *value) *value {
		switch d, x, y := &out.decimal, &l.decimal, &r.decimal; {
		case op == opcode.Plus:
			d.digits.Add(d.align(x, y))
		case op == opcode.Minus:
			d.digits.Sub(d.align(x, y))
		case op == opcode.Mul:
			d.multiply(x, y)
		case y.digits.Sign() == 0:
			return nil
		case op == opcode.Div:
			d.divide(x, y)
		default:
			dividend, divisor := d.align(x, y)
			d.rest.QuoRem(dividend, divisor, &d.digits)
		}
		// A zero that comes of cancelling or multiplying has no scale, so a later quotient has fewer digits.
		if out.decimal.digits.Sign() == 0 && (op != opcode.Plus || l.decimal.digits.Sign() != 0) {
			out.decimal.scale = 0
		}
		if !out.decimal.fitsWords() {
			return b.fail(errDecimalRange)
		}
		return out
	})
}

func (b *builder) doubleArithmetic(op opcode.Op, left, right *node) *node {
	return binary(shape{kind: doubleKind}, left, right, func(out, l, r *value) *value {
		switch x, y := l.double, r.double; {
		case op == opcode.Plus:
			out.double = x + y
		case op == opcode.Minus:
			out.double = x - y
		case op == opcode.Mul:
			out.double = x * y
		case y == 0:
			return nil
		case op == opcode.Div:
			out.double = x / y
		default:
			out.double = math.Mod(x, y)
		}
		if math.IsInf(out.double, 0) {
			return b.fail(errDoubleRange)
		}
		return out
	})
}

// wholeQuotient makes DIV.
func (b *builder) wholeQuotient(left, right *node) *node {
	switch {
	case left.kind == doubleKind || right.kind == doubleKind:
		return b.refuse("DIV takes only integers and decimals: wrap the operand in CAST(... AS DECIMAL(M,D))")
	case left.kind == intKind && right.kind == intKind:
		return b.intArithmetic(opcode.IntDiv, left, right)
	}
	s := integer(wholeDigits(opcode.Div, left, right))
	s.unsigned = left.unsigned || right.unsigned
	return binary(s, toDecimal(left), toDecimal(right), func(out, x, y *value) *value {
		if y.decimal.digits.Sign() == 0 {
			return nil
		}
		d := &out.decimal
		dividend, divisor := d.align(&x.decimal, &y.decimal)
		d.digits.QuoRem(dividend, divisor, &d.rest)
		return b.setWhole(out, d, s.unsigned)
	})
}

func (b *builder) bitwise(op opcode.Op, left, right *node) *node {
	s := shape{kind: intKind, unsigned: true, whole: intDigits}
	for _, n := range []*node{left, right} {
		if n.kind != intKind {
			return b.misfit(n, s, "wrap it in CAST(... AS UNSIGNED)")
		}
	}
	return binary(s, left, right, func(out, x, y *value) *value {
		switch op {
		case opcode.And:
			return out.setInt(x.int & y.int)
		case opcode.Or:
			return out.setInt(x.int | y.int)
		default:
			return out.setInt(x.int ^ y.int)
		}
	})
}

func signOf(a *node, x *value) int {
	switch {
	case a.kind == decimalKind:
		return x.decimal.digits.Sign()
	case a.kind == doubleKind:
		return cmp.Compare(x.double, 0)
	case a.unsigned && x.int < 0:
		return 1
	}
	return cmp.Compare(x.int, 0)
}

func (b *builder) negate(a *node) *node {
	if a.kind == intKind && !a.varies && b.refusal == nil {
		// A constant whose opposite might not be a BIGINT becomes a decimal.
		if x := a.eval(); x != nil && x.int < 0 && (!a.literal || !a.unsigned || x.int != math.MinInt64) {
			a = toDecimal(a)
		}
	}
	s := a.shape
	s.unsigned, s.quirk = false, plain
	return convert(s, a, func(out, x *value) *value { return b.setOpposite(out, a, x) })
}

func (b *builder) absolute(a *node) *node {
	s := a.shape
	s.quirk = plain
	return unary(s, a, func(out, x *value) *value {
		switch {
		case a.kind == doubleKind:
			return out.setDouble(math.Abs(x.double))
		case signOf(a, x) < 0:
			return b.setOpposite(out, a, x)
		}
		return x
	})
}

func (c *cursor) setOpposite(out *value, a *node, x *value) *value {
	switch a.kind {
	case doubleKind:
		return out.setDouble(-x.double)
	case decimalKind:
		out.decimal.digits.Neg(&x.decimal.digits)
		out.decimal.scale = x.decimal.scale
		return out
	default:
		size, negative := magnitude(x.int, a.unsigned)
		return c.setChecked(out, size, !negative, false)
	}
}
