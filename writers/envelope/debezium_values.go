package envelope

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"time"

	"daybook/internal/row"
)

func (e *Encoder) debeziumSpeller(column *row.Column) speller {
	switch t := &column.Type; t.Kind {
	case row.Int:
		return integerSpeller(t)
	case row.Year, row.Time:
		return spellSigned
	case row.Bit:
		return bitsSpeller(t)
	case row.Float:
		if t.Length > 0 {
			return spellFloatAsDouble
		}
		return spellFloat
	case row.Double:
		return spellDouble
	case row.Date, row.DateTime:
		return epochSpeller(column)
	case row.Timestamp:
		return zonedSpeller(column)
	case row.Decimal:
		if t.HeldAsInt() {
			return spellUnscaled
		}
		return spellWideUnscaled
	case row.Text:
		return e.textSpeller(t)
	case row.Binary:
		switch {
		case t.Name == "point":
			return spellPointStruct
		case isGeometry(t):
			return spellGeometryStruct
		case t.Name == "vector":
			return spellVector
		}
		return spellBase64
	}
	return spellUTF8
}

// debeziumKeySpeller gives a date that does not exist as text, or else two rows could share a key.
func (e *Encoder) debeziumKeySpeller(column *row.Column) speller {
	t, spell := &column.Type, e.debeziumSpeller(column)
	if t.Kind != row.Date && t.Kind != row.DateTime {
		return spell
	}
	printed := inQuotes(printedSpeller(t))
	return func(dst []byte, v *row.Vector, i int) []byte {
		if exists(t, v.Ints[i]) {
			return spell(dst, v, i)
		}
		return printed(dst, v, i)
	}
}

func spellFloatAsDouble(dst []byte, v *row.Vector, i int) []byte {
	return appendReal(dst, float64(math.Float32frombits(uint32(v.Ints[i]))), 64)
}

func bitsSpeller(t *row.Type) speller {
	if t.Length == 1 {
		return func(dst []byte, v *row.Vector, i int) []byte { return strconv.AppendBool(dst, v.Ints[i] != 0) }
	}
	return func(dst []byte, v *row.Vector, i int) []byte {
		var buffer [8]byte
		binary.LittleEndian.PutUint64(buffer[:], uint64(v.Ints[i]))
		return appendBase64(dst, buffer[:(t.Length+7)/8])
	}
}

func exists(t *row.Type, value int64) bool {
	if t.Kind == row.Timestamp {
		return value != 0
	}
	return row.Unpack(value).Valid()
}

// epochDays counts from 1970-01-01. It starts years in March, so that a leap day comes last, and 400 years early,
// so that nothing is negative.
func epochDays(c row.Civil) int64 {
	const daysToEpoch = 719468 + 146097
	year, month := c.Year+400, c.Month-3
	if month < 0 {
		year, month = year-1, month+12
	}
	return int64(365*year + year/4 - year/100 + year/400 + (153*month+2)/5 + c.Day - 1 - daysToEpoch)
}

func inMicros(t *row.Type) bool { return t.Scale > 3 }

// epochSpeller reads a wall clock as UTC, and counts days, milliseconds or microseconds.
func epochSpeller(column *row.Column) speller {
	t, invalid := &column.Type, "0"
	if column.Nullable {
		invalid = "null"
	}
	return func(dst []byte, v *row.Vector, i int) []byte {
		c := row.Unpack(v.Ints[i])
		if !c.Valid() {
			return append(dst, invalid...)
		}
		count := epochDays(c)
		if t.Kind == row.DateTime {
			count = (count*86400+int64(c.Hour*3600+c.Minute*60+c.Second))*1e6 + int64(c.Micro)
			if !inMicros(t) {
				count /= 1000
			}
		}
		return strconv.AppendInt(dst, count, 10)
	}
}

func zonedSpeller(column *row.Column) speller {
	return func(dst []byte, v *row.Vector, i int) []byte {
		if v.Ints[i] == 0 && column.Nullable {
			return append(dst, "null"...)
		}
		space := len(dst) + len(`"2006-01-02`)
		dst = row.AppendDateTime(append(dst, '"'), row.CivilOf(time.UnixMicro(v.Ints[i]).UTC()), column.Type.Scale)
		dst[space] = 'T'
		return append(dst, `Z"`...)
	}
}

// appendTwosComplement appends a big-endian number in its fewest bytes, as Java's BigInteger gives them.
func appendTwosComplement(dst, number []byte) []byte {
	for len(number) > 1 && number[0] == byte(int8(number[1])>>7) {
		number = number[1:]
	}
	return appendBase64(dst, number)
}

func spellUnscaled(dst []byte, v *row.Vector, i int) []byte {
	var buffer [8]byte
	binary.BigEndian.PutUint64(buffer[:], uint64(v.Ints[i]))
	return appendTwosComplement(dst, buffer[:])
}

// spellWideUnscaled reads a printed DECIMAL, whose 65 digits take 216 bits.
func spellWideUnscaled(dst []byte, v *row.Vector, i int) []byte {
	var words [4]uint64 // the lowest first
	negative := false
	for _, b := range v.Bytes(i) {
		if b < '0' {
			negative = negative || b == '-'
			continue
		}
		carry := uint64(b - '0')
		for w := range words {
			high, low := bits.Mul64(words[w], 10)
			words[w], carry = bits.Add64(low, carry, 0)
			carry += high
		}
	}
	var buffer [8 * len(words)]byte
	var borrow uint64
	for w, word := range words {
		if negative {
			word, borrow = bits.Sub64(0, word, borrow)
		}
		binary.BigEndian.PutUint64(buffer[len(buffer)-8*(w+1):], word)
	}
	return appendTwosComplement(dst, buffer[:])
}
