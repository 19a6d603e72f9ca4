// Package oracle tells whether a partition holds what MySQL holds. It shares no code with the product:
// expected rows come from a SELECT, and landed rows from Apache Arrow's Parquet reader or from Spark.
package oracle

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"time"
)

// Kind is a value's sort, as the lake holds it.
type Kind string

// The kinds, each with the spelling of its Value.Text.
const (
	Null      Kind = ""
	Boolean   Kind = "boolean"   // true
	Number    Kind = "number"    // 42, or -12.50 with all digits of the declared scale
	Float     Kind = "float"     // the fewest digits that give the same 32 bits
	Double    Kind = "double"    // the fewest digits that give the same 64 bits
	Date      Kind = "date"      // 2020-06-14
	Timestamp Kind = "timestamp" // 2020-06-14 09:15:00.25, without trailing zeros
	String    Kind = "string"    // the text itself
	Bytes     Kind = "bytes"     // the bytes themselves
)

// Value is one cell, spelled so that equal values are ==. The zero Value is NULL.
type Value struct {
	Kind Kind
	Text string
}

func (v Value) String() string {
	switch v.Kind {
	case Null:
		return "NULL"
	case Boolean, Number:
		return v.Text
	case String:
		return strconv.Quote(v.Text)
	case Bytes:
		return "x'" + hex.EncodeToString([]byte(v.Text)) + "'"
	default:
		return string(v.Kind) + "(" + v.Text + ")"
	}
}

const timestampLayout = "2006-01-02 15:04:05.999999999"

func boolean(b bool) Value        { return Value{Boolean, strconv.FormatBool(b)} }
func integer(n int64) Value       { return Value{Number, strconv.FormatInt(n, 10)} }
func float(f float32) Value       { return Value{Float, strconv.FormatFloat(float64(f), 'g', -1, 32)} }
func double(f float64) Value      { return Value{Double, strconv.FormatFloat(f, 'g', -1, 64)} }
func timestamp(t time.Time) Value { return Value{Timestamp, t.Format(timestampLayout)} }

func date(daysSinceEpoch int64) Value {
	return Value{Date, time.Unix(daysSinceEpoch*86400, 0).UTC().Format(time.DateOnly)}
}

func decimal(unscaled *big.Int, scale int) Value {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return Value{Number, new(big.Rat).SetFrac(unscaled, power).FloatString(scale)}
}
