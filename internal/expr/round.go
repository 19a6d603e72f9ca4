package expr

import "math"

// roundTo makes ROUND and TRUNCATE.
func (b *builder) roundTo(args []*node, mode rounding) *node {
	places := 0
	if len(args) > 1 {
		places = b.fixedCount(args[1], "the number of digits", -maxScale, maxScale)
	}
	return b.round(args[0], places, mode)
}

// round also makes FLOOR and CEIL, which give an integer where one is sure to hold the result.
func (b *builder) round(a *node, places int, mode rounding) *node {
	if a.kind != doubleKind {
		a = b.number(a)
	}
	switch {
	case a.kind == doubleKind:
		return unary(shape{kind: doubleKind, quirk: fixedDouble}, a, func(out, x *value) *value {
			return out.setDouble(roundDouble(x.double, places, mode))
		})
	case a.kind == intKind && places == 0:
		return a
	case places > a.scale:
		return b.refuse("the number has only %d digits after the point, and MySQL's versions differ on adding more: use CAST(... AS DECIMAL(M,%d))", a.scale, places)
	}
	s := shape{kind: decimalKind, whole: min(a.whole+1, maxDigits), scale: max(places, 0)}
	rounded := unary(s, toDecimal(a), func(out, x *value) *value {
		out.decimal.round(&x.decimal, places, mode)
		return out
	})
	if a.kind == decimalKind && (mode != down && mode != up || s.whole > 18) {
		return rounded
	}
	whole := integer(s.whole)
	whole.unsigned = a.unsigned && a.kind == intKind
	return unary(whole, rounded, func(out, x *value) *value { return b.setWhole(out, &x.decimal, whole.unsigned) })
}

// roundDouble rounds halves to the even neighbour, unlike the rounding of decimals.
func roundDouble(f float64, places int, mode rounding) float64 {
	toWhole := [...]func(float64) float64{halfAway: math.RoundToEven, towardZero: math.Trunc, down: math.Floor, up: math.Ceil}[mode]
	if places < 0 {
		unit := math.Pow10(-places)
		return toWhole(f/unit) * unit
	}
	unit := math.Pow10(places)
	if math.IsInf(f*unit, 0) {
		return f
	}
	return toWhole(f*unit) / unit
}
