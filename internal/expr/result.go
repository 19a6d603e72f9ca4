package expr

import (
	"math"

	"daybook/internal/row"
)

// rowType is the type of a column that holds the node's values.
func (n *node) rowType() row.Type {
	switch {
	case n.column != nil:
		return n.column.Type
	case n.kind == intKind:
		return row.Type{Kind: row.Int, Name: "bigint", Unsigned: n.unsigned}
	case n.kind == decimalKind:
		return row.Type{Kind: row.Decimal, Name: "decimal", Length: min(max(n.whole+n.scale, 1), maxDigits), Scale: n.scale}
	case n.kind == doubleKind:
		return row.Type{Kind: row.Double, Name: "double"}
	case n.kind == dateKind:
		return row.Type{Kind: row.Date, Name: "date"}
	case n.kind == dateTimeKind && n.instant:
		return row.Type{Kind: row.Timestamp, Name: "timestamp", Scale: n.scale}
	case n.kind == dateTimeKind:
		return row.Type{Kind: row.DateTime, Name: "datetime", Scale: n.scale}
	case n.kind == timeKind:
		return row.Type{Kind: row.Time, Name: "time", Scale: n.scale}
	case n.isBinary():
		return row.BytesType
	default:
		return row.StringType
	}
}

// store adds a value to the result.
func (e *Evaluator) store(v *value) {
	switch t := &e.expression.Type; {
	case v == nil:
		e.result.AppendNull()
	case t.Kind == row.Decimal:
		e.storeDecimal(t, &v.decimal)
	case t.Kind == row.Double:
		e.result.AppendInt(int64(math.Float64bits(v.double)))
	case t.Kind == row.Timestamp:
		e.result.AppendInt(v.instant)
	case t.HeldAsInt():
		e.result.AppendInt(v.int)
	default:
		e.result.AppendBytes(v.text)
	}
}

func (e *Evaluator) storeDecimal(t *row.Type, d *decimal) {
	switch e.rounded.round(d, t.Scale, halfAway); {
	case !e.rounded.fits(t.Length):
		e.cursor.fail(errDecimalRange)
	case t.HeldAsInt():
		e.result.AppendInt(e.rounded.digits.Int64())
	default:
		e.result.Data = e.rounded.append(e.result.Data)
		e.result.EndBytes()
	}
}
