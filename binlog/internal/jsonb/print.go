package jsonb

import (
	"math"
	"strconv"
	"strings"

	"daybook/binlog/internal/wire"
)

// Style is what differs between servers in how they print JSON. The zero value is MySQL 8.4's.
type Style struct {
	bareDoubles bool // the double 2.0 is printed as 2
	rawNewlines bool // those in long base64 are not escaped
}

// Sample is a SQL expression whose value shows a server's style.
const Sample = "JSON_ARRAY(2e0, REPEAT(X'00', 60))"

// StyleOf gives the style of the server that printed Sample so.
func StyleOf(printed string) Style {
	return Style{bareDoubles: strings.HasPrefix(printed, "[2,"), rawNewlines: strings.Contains(printed, "\n")}
}

// Append prints a stored document.
func (s Style) Append(dst, document []byte) ([]byte, error) {
	p := s.printer(dst, len(document))
	err := p.value(root(document), 0)
	return p.out, err
}

type printer struct {
	Style
	out []byte
	// limit is more than sound input can print. Entries that share their data could otherwise print without end.
	limit int
}

func (s Style) printer(dst []byte, storedBytes int) printer {
	return printer{s, dst, len(dst) + 8*storedBytes + 64}
}

func (p *printer) value(v value, depth int) error {
	if depth > maxDepth || len(p.out) > p.limit {
		return wire.ErrMalformed
	}
	in := wire.Cursor{Rest: v.data}
	switch v.kind {
	case smallObject, largeObject, smallArray, largeArray:
		return p.container(v, depth)
	case literal:
		which := in.Byte()
		if which > 2 {
			return wire.ErrMalformed
		}
		p.out = append(p.out, [...]string{"null", "true", "false"}[which]...)
	case int16Type, int32Type, int64Type:
		size := 2 << ((v.kind - int16Type) / 2)
		p.out = strconv.AppendInt(p.out, wire.Signed(in.Uint(size), size), 10)
	case uint16Type, uint32Type, uint64Type:
		p.out = strconv.AppendUint(p.out, in.Uint(2<<((v.kind-uint16Type)/2)), 10)
	case doubleType:
		number := math.Float64frombits(in.Uint(8))
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return wire.ErrMalformed
		}
		p.out = p.appendDouble(p.out, number)
	case stringType:
		p.out = appendQuoted(p.out, sized(&in))
	case opaqueType:
		fieldType := in.Byte()
		var err error
		if p.out, err = p.appendOpaque(p.out, fieldType, sized(&in)); err != nil {
			return err
		}
	default:
		return wire.ErrMalformed
	}
	return in.Err()
}

func (p *printer) container(v value, depth int) error {
	c, err := v.open()
	if err != nil {
		return err
	}
	brackets := v.brackets()
	p.out = append(p.out, brackets[0])
	for i := range c.count {
		var key []byte
		if v.isObject() {
			if key, err = c.key(i); err != nil {
				return err
			}
		}
		p.startMember(v, i, key)
		if err := p.value(c.element(i), depth+1); err != nil {
			return err
		}
	}
	p.out = append(p.out, brackets[1])
	return nil
}

func (v value) brackets() string {
	if v.isObject() {
		return "{}"
	}
	return "[]"
}

func (p *printer) startMember(parent value, i int, key []byte) {
	if i > 0 {
		p.out = append(p.out, ", "...)
	}
	if parent.isObject() {
		p.out = append(appendQuoted(p.out, key), ": "...)
	}
}
