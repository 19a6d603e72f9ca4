package snapshot

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"daybook/internal/row"
	"daybook/internal/source"
)

// boundary has a value for each part of a pager.
type boundary []value

// value is held as in a row.Vector, but an ENUM or a SET as its number.
type value struct {
	Int   int64  `json:"int,omitempty"`
	Bytes []byte `json:"bytes,omitempty"`
}

var numberType = row.Type{Kind: row.Int, Name: "bigint", Unsigned: true}

// fetch runs a query for the pager's expressions. It gives nil where there is no row.
func (p *pager) fetch(conn *source.Conn, query string, collations map[int]string) (boundary, error) {
	d := decoder{collations: collations}
	vectors := make([]row.Vector, len(p.parts))
	for i, part := range p.parts {
		column := part.column
		if part.numbered() {
			column = &row.Column{Name: column.Name, Type: numberType}
		}
		vectors[i].Reset(&column.Type)
		d.add(column, &vectors[i])
	}
	if err := conn.Stream(query, d.match, d.decode); err != nil || vectors[0].Len() == 0 {
		return nil, err
	}
	found := make(boundary, len(vectors))
	for i := range vectors {
		switch v := &vectors[i]; {
		case v.Nulls[0]:
			return nil, fmt.Errorf("%w: key column %s holds NULL", ErrTableChanged, p.parts[i].column.Name)
		case v.IsInt:
			found[i].Int = v.Ints[0]
		default:
			found[i].Bytes = v.Bytes(0)
		}
	}
	return found, nil
}

// literal spells a value so that the server takes it for exactly that value, whatever its bytes.
func literal(t *row.Type, v value) string {
	switch {
	case t.Kind == row.Text:
		// The column's collation outranks that of a literal.
		return fmt.Sprintf("_%s X'%x'", t.Charset, v.Bytes)
	case t.Kind == row.Binary:
		return fmt.Sprintf("_binary X'%x'", v.Bytes)
	case t.Kind == row.Float:
		return strconv.FormatFloat(float64(math.Float32frombits(uint32(v.Int))), 'e', -1, 64)
	case t.Kind == row.Double:
		return strconv.FormatFloat(math.Float64frombits(uint64(v.Int)), 'e', -1, 64)
	case t.Kind == row.Year:
		return strconv.FormatInt(v.Int, 10)
	case !t.HeldAsInt():
		return string(v.Bytes) // a wide DECIMAL, which the decoder or parseToken has checked
	}
	text := string(row.AppendText(nil, t, &row.Vector{Nulls: []bool{false}, Ints: []int64{v.Int}, IsInt: true}, 0))
	if t.Kind == row.Int || t.Kind == row.Bit || t.Kind == row.Decimal {
		return text
	}
	return "'" + text + "'"
}

// wholeTable is the token of a read that is complete.
const wholeTable = "end"

// token is a boundary with the order that gives it its meaning. Checkpoints keep it.
type token struct {
	Order  []string `json:"order"`
	Values boundary `json:"values"`
}

func (p *pager) describeOrder() []string {
	var order []string
	for _, part := range p.parts {
		t := &part.column.Type
		order = append(order, fmt.Sprintf("%s %s(%d,%d) %s unsigned=%t descending=%t",
			source.Quote(part.column.Name), t.Name, t.Length, t.Scale, t.Collation, t.Unsigned, part.descending))
	}
	return order
}

func (p *pager) token(through boundary) string {
	if through == nil {
		return wholeTable
	}
	text, _ := json.Marshal(token{p.describeOrder(), through}) // these types cannot fail
	return string(text)
}

func (p *pager) parseToken(text string) (boundary, error) {
	if text == "" {
		return nil, nil
	}
	var t token
	ok := json.Unmarshal([]byte(text), &t) == nil && slices.Equal(t.Order, p.describeOrder()) &&
		len(t.Values) == len(p.parts) && len(t.Values) > 0
	for i := 0; ok && i < len(t.Values); i++ {
		if of := &p.parts[i].column.Type; of.Kind == row.Decimal && !of.HeldAsInt() {
			ok = new(row.Vector).AppendParsed(of, t.Values[i].Bytes) == nil
		}
	}
	if !ok {
		return nil, fmt.Errorf("%w: its key is not the one that the interrupted read went by", ErrTableChanged)
	}
	return t.Values, nil
}
