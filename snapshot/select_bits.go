package snapshot

import (
	"errors"
	"math/bits"
	"strconv"

	"daybook/internal/row"
)

var errUnclearBits = errors.New("the server does not say whether this BIT comes as bytes or as digits: select it as a number, with + 0")

// computedBits reads a BIT that is not straight from a table. A UNION sends its bytes, but a function such as MAX or
// IFNULL sends decimal digits under the same type, and not always with a flag that says so.
type computedBits struct {
	position, length int
	// digits is set where the server has flagged them.
	digits bool
	// sent holds the latest row's value.
	sent row.Vector
}

func (c *computedBits) move(to *row.Vector) error {
	defer c.sent.Truncate(0)
	if c.sent.Nulls[0] {
		to.AppendNull()
		return nil
	}
	sent := c.sent.Bytes(0)
	var raw uint64
	allDigits := true
	for _, b := range sent {
		raw, allDigits = raw<<8|uint64(b), allDigits && '0' <= b && b <= '9'
	}
	mayBeBytes := (!c.digits || !allDigits) && len(sent) == (c.length+7)/8 && bits.Len64(raw) <= c.length
	if allDigits == mayBeBytes {
		return errUnclearBits
	}
	if allDigits {
		var err error
		if raw, err = strconv.ParseUint(string(sent), 10, 64); err != nil || bits.Len64(raw) > c.length {
			return errUnclearBits
		}
	}
	to.AppendInt(int64(raw))
	return nil
}
