package expr

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pingcap/tidb/pkg/parser/opcode"
)

// doubleDigits is how many decimal digits a double always keeps apart.
const doubleDigits = 15

// order gives -1, 0 or 1.
type order func(x, y *value) int

// orderOf compares values of any one shape but text.
func orderOf(s *shape) order {
	switch {
	case s.kind == doubleKind:
		return func(x, y *value) int { return cmp.Compare(x.double, y.double) }
	case s.kind == decimalKind:
		var scratch decimal
		return func(x, y *value) int {
			left, right := scratch.align(&x.decimal, &y.decimal)
			return left.Cmp(right)
		}
	case s.unsigned:
		return func(x, y *value) int { return cmp.Compare(uint64(x.int), uint64(y.int)) }
	}
	return func(x, y *value) int { return cmp.Compare(x.int, y.int) }
}

// comparable converts a subject and the nodes after it, in place, to the type in which MySQL compares them.
func (b *builder) comparable(nodes []*node) order {
	has := func(wanted func(*node) bool) bool { return slices.ContainsFunc(nodes, wanted) }
	switch {
	case has(func(n *node) bool { return n.kind.isDate() }):
		replace(nodes, b.date)
	case has(func(n *node) bool { return n.kind == timeKind }):
		replace(nodes, b.clock)
	case has(func(n *node) bool { return n.kind.isNumber() }):
		return b.comparableNumbers(nodes)
	default:
		if has(func(n *node) bool { return n.isBinary() && n.quirk == plain && n.coercibility == implicit }) {
			replace(nodes, func(n *node) *node {
				if n.quirk == hexadecimal {
					return n.as(storedText("binary"))
				}
				return n
			})
		}
		k := newCollator(b.knownCollation(b.mix(nodes).collation))
		return func(x, y *value) int { return k.compare(x.text, y.text) }
	}
	return orderOf(&shape{kind: dateTimeKind})
}

// replace changes every node but NULL.
func replace(nodes []*node, change func(*node) *node) {
	for i, n := range nodes {
		if n.kind != nullKind {
			nodes[i] = change(n)
		}
	}
}

func (b *builder) comparableNumbers(nodes []*node) order {
	has := func(wanted func(*node) bool) bool { return slices.ContainsFunc(nodes, wanted) }
	intColumn := has(func(n *node) bool { return n.kind == intKind && n.column != nil })
	replace(nodes, func(n *node) *node { return spelledInteger(n, intColumn) })
	var class kind
	for _, n := range nodes[1:] {
		if n.kind != nullKind && class != nullKind && class != max(n.kind, decimalKind) {
			b.refuse("the values are of different types: write all of them as numbers, or all as text")
		} else if n.kind != nullKind {
			class = max(n.kind, decimalKind)
		}
	}
	if has(func(n *node) bool { return n.quirk == year }) && has(mayBecomeYear) {
		b.refuse("a YEAR is compared only with years of four digits and with columns: or wrap it in CAST(... AS UNSIGNED)")
	}
	replace(nodes, b.number)
	switch {
	case has(func(n *node) bool { return n.kind == doubleKind }):
		// MySQL may turn a constant into the other side's type, which matters where a double is too short.
		if has(func(n *node) bool { return n.kind == doubleKind && !n.varies }) &&
			has(func(n *node) bool { return n.kind.isExact() && n.varies && n.whole+n.scale > doubleDigits }) {
			b.refuse("a long number would lose digits: write the constant without quotes or an exponent")
		}
		replace(nodes, toDouble)
		return orderOf(&shape{kind: doubleKind})
	case has(func(n *node) bool { return n.kind == decimalKind || n.unsigned && n.whole == intDigits }):
		replace(nodes, toDecimal)
		return orderOf(&shape{kind: decimalKind})
	}
	return orderOf(&shape{kind: intKind})
}

func mayBecomeYear(n *node) bool {
	if n.literal && n.kind == intKind {
		v := n.eval()
		return v == nil || v.int != 0 && v.int < 1901
	}
	return n.kind != nullKind && !n.varies
}

// spelledInteger reads a bit literal, and beside an integer column a quoted integer, as that number.
func spelledInteger(n *node, besideIntColumn bool) *node {
	if n.kind != textKind || !n.literal || n.eval() == nil {
		return n
	}
	text := n.eval().text
	if n.quirk == hexadecimal && len(text) > 0 && len(text) <= 8 {
		number := new(value)
		for _, b := range text {
			number.int = number.int<<8 | int64(b)
		}
		return constant(shape{kind: intKind, unsigned: true, whole: intDigits}, number)
	}
	if number, err := strconv.ParseInt(string(text), 10, 64); err == nil && besideIntColumn && n.quirk == plain {
		return constant(integer(len(text)), &value{int: number})
	}
	return n
}

func (b *builder) compare(op opcode.Op, x, y *node) *node {
	nodes := []*node{x, y}
	order := b.comparable(nodes)
	if op == opcode.NullEQ {
		return test(nodes[0], func(x *value) bool {
			y := nodes[1].eval()
			return x == nil && y == nil || x != nil && y != nil && order(x, y) == 0
		})
	}
	holds := [...]bool{
		op == opcode.LT || op == opcode.LE || op == opcode.NE,
		op == opcode.EQ || op == opcode.LE || op == opcode.GE,
		op == opcode.GT || op == opcode.GE || op == opcode.NE,
	}
	return unary(boolean, nodes[0], func(out, x *value) *value {
		if y := nodes[1].eval(); y != nil {
			return out.setBool(holds[order(x, y)+1])
		}
		return nil
	})
}

func (b *builder) between(nodes []*node) *node {
	order := b.comparable(nodes)
	return unary(boolean, nodes[0], func(out, x *value) *value {
		switch low, high := nodes[1].eval(), nodes[2].eval(); {
		case low != nil && order(x, low) < 0, high != nil && order(x, high) > 0:
			return out.setBool(false)
		case low == nil, high == nil:
			return nil
		}
		return out.setBool(true)
	})
}

// in searches the literals of a list in sorted order, and then the rest one by one.
func (b *builder) in(nodes []*node) *node {
	order := b.comparable(nodes)
	var sorted []*value
	var others []*node
	for _, n := range nodes[1:] {
		if n.literal && n.eval() != nil {
			sorted = append(sorted, n.eval())
		} else {
			others = append(others, n)
		}
	}
	slices.SortFunc(sorted, order)
	return unary(boolean, nodes[0], func(out, x *value) *value {
		if _, found := slices.BinarySearchFunc(sorted, x, order); found {
			return out.setBool(true)
		}
		result := out.setBool(false)
		for _, n := range others {
			if y := n.eval(); y == nil {
				result = nil
			} else if order(x, y) == 0 {
				return out.setBool(true)
			}
		}
		return result
	})
}
