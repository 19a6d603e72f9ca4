package hive

import (
	"fmt"
	"strings"

	"daybook/internal/row"
)

// maxDecimalDigits is the widest DECIMAL that Hive and Spark have.
const maxDecimalDigits = 38

// columnType is the type that reads a column's values from the lake's files without loss.
func (o *Options) columnType(t *row.Type) string {
	isText := o.Text != nil
	// Hive undoes escapes only in strings. Under another type, a value that holds the delimiter would read as NULL.
	if isText && o.Text.Special == "escape" && strings.Contains(o.Text.Alphabet(t), o.Text.Delimiter) {
		return "string"
	}
	switch t.Kind {
	case row.Int:
		switch {
		case isText && o.Text.IsBoolean(t):
			return "boolean"
		case t.Unsigned:
			return integerType(8 * t.IntBytes())
		}
		return integerType(8*t.IntBytes() - 1)
	case row.Year:
		return "int"
	case row.Bit:
		if t.Length == 1 {
			return "boolean"
		} else if !isText {
			return integerType(t.Length)
		}
	case row.Float:
		return "float"
	case row.Double:
		return "double"
	case row.Decimal:
		if t.Length <= maxDecimalDigits {
			return fmt.Sprintf("decimal(%d,%d)", t.Length, t.Scale)
		}
	case row.Date:
		return "date"
	case row.DateTime, row.Timestamp:
		return "timestamp"
	case row.Binary:
		if !isText {
			return "binary"
		}
	}
	return "string"
}

// integerType is the smallest type with this many bits beside the sign.
func integerType(bits int) string {
	switch {
	case bits < 32:
		return "int"
	case bits < 64:
		return "bigint"
	}
	return "decimal(20,0)"
}
