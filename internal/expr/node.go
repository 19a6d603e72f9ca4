package expr

import (
	"errors"

	"daybook/internal/row"
)

// kind says which field of a value is set.
type kind uint8

const (
	nullKind     kind = iota // always NULL
	intKind                  // int; an unsigned number as its 64 bits
	decimalKind              // decimal
	doubleKind               // double
	textKind                 // text: UTF-8, or any bytes under the binary collation
	dateKind                 // int, as row.Civil packs it
	dateTimeKind             // the same
	timeKind                 // int, in microseconds
	opaqueKind               // only whether it is NULL is known
)

func (k kind) String() string {
	return [...]string{"NULL", "an integer", "a DECIMAL", "a DOUBLE", "text", "a DATE", "a DATETIME", "a TIME", "a value"}[k]
}

func (k kind) isExact() bool    { return k == intKind || k == decimalKind }
func (k kind) isNumber() bool   { return k.isExact() || k == doubleKind }
func (k kind) isDate() bool     { return k == dateKind || k == dateTimeKind }
func (k kind) isTemporal() bool { return k.isDate() || k == timeKind }

// quirk marks a value that MySQL treats unlike others of its kind, and that is therefore allowed in fewer places.
type quirk uint8

const (
	plain       quirk = iota
	bits              // BIT: a number, but bytes where text is wanted
	year              // YEAR: two-digit numbers beside it become years
	labelled          // ENUM and SET: text, but their index where a number is wanted
	dated             // text that may be a date, all of whose digits count where a number is wanted
	hexadecimal       // x'..' and b'..': bytes, but a number beside a number
	fixedDouble       // a DOUBLE with a scale: compared with a tolerance, and rounded when passed on
	mixedScale        // one of several scales: how many digits it prints depends on the server's version
)

// printsPlainly reports whether the quirk makes no difference to the value as text.
func (q quirk) printsPlainly() bool { return q == plain || q == labelled || q == dated }

// value is a result that is not NULL. It belongs to the node that gave it, and is valid until that runs again.
type value struct {
	int     int64
	instant int64 // of a TIMESTAMP, beside its wall clock in int
	double  float64
	text    []byte
	decimal decimal
}

// shape is what is known of a node's values beforehand.
type shape struct {
	kind     kind
	quirk    quirk
	unsigned bool
	// whole bounds the digits before the point. scale is the digits that are shown after it.
	whole, scale int
	// hidden says that a decimal may carry more digits than it shows, as a quotient does.
	hidden bool
	// instant says that value.instant is set.
	instant      bool
	collation    *collation
	coercibility coercibility
	// repertoire is the smallest character set that is sure to hold the text.
	repertoire repertoire
}

// node is a part of an expression, with its working memory.
type node struct {
	shape
	// column is set where the node is nothing but a column.
	column *row.Column
	// literal says that eval may be called without a row.
	literal bool
	// varies says that it reads a column.
	varies bool
	// sources are the nodes that a date is taken from. See withoutZeros.
	sources []*node
	// hasNoZeros is set once withoutZeros has been applied.
	hasNoZeros bool
	// eval gives the value for the cursor's row, or nil for NULL.
	eval func() *value
}

func (n *node) isBinary() bool { return n.kind == textKind && n.collation.charset == "binary" }

// cursor is the row that nodes are evaluated for.
type cursor struct {
	rows    *row.Batch
	at      int
	failure error
	// turn counts the rows that have been evaluated, over all batches.
	turn int64
}

var (
	errIntRange     = errors.New("a BIGINT value is out of range: CAST an operand AS DECIMAL(30) to allow larger and negative results")
	errDecimalRange = errors.New("a DECIMAL value has too many digits: ROUND or CAST the operands to fewer")
	errDoubleRange  = errors.New("a DOUBLE value is out of range: guard the operation with IF")
)

// fail records an error that ends the batch. It gives NULL, so that evaluation can unwind.
func (c *cursor) fail(err error) *value {
	if c.failure == nil {
		c.failure = err
	}
	return nil
}

func constant(s shape, v *value) *node {
	return &node{shape: s, literal: true, eval: func() *value { return v }}
}

func null() *node { return constant(shape{}, nil) }

// unary makes a node that is NULL where its argument is. apply fills out and returns it, or returns nil.
func unary(s shape, a *node, apply func(out, x *value) *value) *node {
	out := new(value)
	return &node{shape: s, varies: a.varies, eval: func() *value {
		if x := a.eval(); x != nil {
			return apply(out, x)
		}
		return nil
	}}
}

// binary is unary for two arguments.
func binary(s shape, a, b *node, apply func(out, x, y *value) *value) *node {
	out := new(value)
	return &node{shape: s, eval: func() *value {
		if x := a.eval(); x != nil {
			if y := b.eval(); y != nil {
				return apply(out, x, y)
			}
		}
		return nil
	}}
}

// ternary is unary for three arguments.
func ternary(s shape, a, b, c *node, apply func(out, x, y, z *value) *value) *node {
	return binary(s, a, b, func(out, x, y *value) *value {
		if z := c.eval(); z != nil {
			return apply(out, x, y, z)
		}
		return nil
	})
}

// convert is unary for a change of type, which is done only once for a literal.
func convert(s shape, a *node, apply func(out, x *value) *value) *node {
	n := unary(s, a, apply)
	if a.literal {
		return constant(s, n.eval())
	}
	return n
}

// as gives the same values under another shape.
func (n *node) as(s shape) *node {
	return &node{shape: s, literal: n.literal, varies: n.varies, sources: n.sources, eval: n.eval}
}

// once gives a node that evaluates another only once for each row. An operand that is used twice needs it, or the
// cost would double with each level of nesting.
func (c *cursor) once(a *node) *node {
	shared := *a
	var result *value
	turn := int64(-1)
	shared.eval = func() *value {
		if turn != c.turn {
			turn = c.turn
			result = a.eval()
		}
		return result
	}
	return &shared
}

// intDigits is the most digits of a BIGINT.
const intDigits = 20

func integer(digits int) shape { return shape{kind: intKind, whole: min(digits, intDigits)} }

func (v *value) setInt(n int64) *value {
	v.int = n
	return v
}

func (v *value) setDouble(f float64) *value {
	v.double = f
	return v
}

func (v *value) setText(text []byte) *value {
	v.text = text
	return v
}

func (v *value) setBool(truth bool) *value {
	if truth {
		return v.setInt(1)
	}
	return v.setInt(0)
}
