package state

import (
	"bytes"
	"fmt"
	"strconv"

	"daybook/internal/gtid"
)

// Origin is the transaction of a journalled change, as live outputs tell of it. The journal spells it as a mark
// ("u" in an UPDATE, else "-"), then its fields with spaces between.
type Origin struct {
	Lineage      int
	ServerID     uint32
	CommitNumber uint64
	Begin        gtid.Coordinate
}

// AppendTo spells the origin, as that of a change which is not of an UPDATE.
func (o *Origin) AppendTo(text []byte) []byte {
	text = append(text, '-')
	for _, number := range [...]uint64{uint64(o.Lineage), uint64(o.ServerID), o.CommitNumber, o.Begin.Offset} {
		text = append(strconv.AppendUint(text, number, 10), ' ')
	}
	return append(text, o.Begin.File...)
}

// MarkUpdate says, in an origin's text, whether the changes are of an UPDATE. A delete and an insert that are,
// are one row whose key changed.
func MarkUpdate(text []byte, isUpdate bool) {
	if text[0] = '-'; isUpdate {
		text[0] = 'u'
	}
}

// IsOfUpdate reads MarkUpdate's mark.
func IsOfUpdate(text []byte) bool { return len(text) > 0 && text[0] == 'u' }

// SameTransaction compares two origins' texts. Changes with none are each on their own.
func SameTransaction(a, b []byte) bool { return len(a) > 0 && len(b) > 0 && bytes.Equal(a[1:], b[1:]) }

// ParseOrigin is the inverse of AppendTo.
func ParseOrigin(text []byte) (Origin, error) {
	var numbers [4]uint64
	rest := text[min(1, len(text)):]
	for i := range numbers {
		var field []byte
		var err error
		field, rest, _ = bytes.Cut(rest, []byte(" "))
		if numbers[i], err = strconv.ParseUint(string(field), 10, 64); err != nil {
			return Origin{}, fmt.Errorf("%w: a change's origin is %q", ErrDamaged, text)
		}
	}
	return Origin{int(numbers[0]), uint32(numbers[1]), numbers[2], gtid.Coordinate{File: string(rest), Offset: numbers[3]}}, nil
}
