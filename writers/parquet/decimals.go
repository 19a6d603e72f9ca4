package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"

	"daybook/internal/pqfile"
	"daybook/internal/row"
)

// wideDecimals turns printed decimals into unscaled, big-endian two's complement.
func (c *column) wideDecimals(src *row.Vector, first, end int, into *row.Vector) (bool, error) {
	var number [16]byte
	width := pqfile.DecimalBytes(c.source.Length)
	for i := first; i < end; i++ {
		if src.Nulls[i] {
			into.AppendNull()
			continue
		}
		high, low, fits := unscaled(src.Bytes(i), c.source.Length, c.source.Scale)
		if !fits {
			return false, fmt.Errorf("a value is not a DECIMAL(%d,%d); read the table again", c.source.Length, c.source.Scale)
		}
		binary.BigEndian.PutUint64(number[:8], high)
		binary.BigEndian.PutUint64(number[8:], low)
		into.AppendBytes(number[len(number)-width:])
	}
	return true, nil
}

// unscaled gives the 128 bits of a printed decimal times 10^scale.
func unscaled(text []byte, digits, scale int) (high, low uint64, fits bool) {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	whole = bytes.TrimLeft(whole, "0")
	if len(text) == 0 || len(whole) > digits-scale || len(fraction) > scale {
		return 0, 0, false
	}
	for i := range len(whole) + scale {
		digit := byte('0')
		if i < len(whole) {
			digit = whole[i]
		} else if i-len(whole) < len(fraction) {
			digit = fraction[i-len(whole)]
		}
		if digit < '0' || digit > '9' {
			return 0, 0, false
		}
		over, product := bits.Mul64(low, 10)
		sum, carry := bits.Add64(product, uint64(digit-'0'), 0)
		high, low = high*10+over+carry, sum
	}
	if negative {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high = -high - borrow
	}
	return high, low, true
}
