package packed

import (
	"daybook/binlog/internal/wire"
	"daybook/internal/row"
)

// Each function below takes exactly the bytes of one value, and gives it as a row.Vector holds it.

const microsPerSecond = 1_000_000

// microsPerUnit is indexed by the bytes of a fraction, each of which holds two digits.
var microsPerUnit = [4]int64{0, 10_000, 100, 1}

// FractionBytes is the stored size of the fraction of a second.
func FractionBytes(scale int) int { return (scale + 1) / 2 }

func fraction(stored []byte) int64 { return int64(wire.Big(stored)) * microsPerUnit[len(stored)] }

// Date reads three bytes.
func Date(stored []byte) int64 {
	n := int(wire.Little(stored))
	return row.Civil{Year: n >> 9, Month: n >> 5 & 15, Day: n & 31}.Pack()
}

// DateTime reads five bytes and a fraction.
func DateTime(stored []byte) int64 {
	return (int64(wire.Big(stored[:5]))-1<<39)<<24 + fraction(stored[5:])
}

// Timestamp reads four bytes and a fraction.
func Timestamp(stored []byte) int64 {
	return int64(wire.Big(stored[:4]))*microsPerSecond + fraction(stored[4:])
}

// Time reads three bytes and a fraction, which together are one signed number.
func Time(stored []byte) int64 {
	size := len(stored) - 3
	n := int64(wire.Big(stored)) - 1<<(8*len(stored)-1)
	sign := int64(1)
	if n < 0 {
		sign, n = -1, -n
	}
	clock := n >> (8 * size)
	seconds := clock>>12*3600 + clock>>6&63*60 + clock&63
	return sign * (seconds*microsPerSecond + n&(1<<(8*size)-1)*microsPerUnit[size])
}

// OldDateTime reads the eight bytes used before MySQL 5.6: the digits as one number.
func OldDateTime(stored []byte) int64 {
	n := int(wire.Little(stored))
	return row.Civil{Year: n / 1e10, Month: n / 1e8 % 100, Day: n / 1e6 % 100,
		Hour: n / 1e4 % 100, Minute: n / 100 % 100, Second: n % 100}.Pack()
}

// OldTimestamp reads the four bytes used before MySQL 5.6.
func OldTimestamp(stored []byte) int64 { return int64(wire.Little(stored)) * microsPerSecond }

// OldTime reads the three bytes used before MySQL 5.6: the digits as one number.
func OldTime(stored []byte) int64 {
	n := wire.Signed(wire.Little(stored), 3)
	return (n/1e4*3600 + n/100%100*60 + n%100) * microsPerSecond
}

// The sizes, by scale, of the fractional types of MariaDB 5.3, which count in units of their last digit.
var (
	HiresDateTimeBytes = [7]int{5, 6, 6, 7, 7, 7, 8}
	HiresTimeBytes     = [7]int{3, 4, 4, 5, 5, 5, 6}
)

// HiresDateTime reads MariaDB 5.3's DATETIME(scale).
func HiresDateTime(stored []byte, scale int) int64 {
	micros := int(int64(wire.Big(stored)) * powersOf10[6-scale])
	seconds := micros / microsPerSecond
	days := seconds / 86400
	return row.Civil{Year: days / 32 / 13, Month: days / 32 % 13, Day: days % 32,
		Hour: seconds / 3600 % 24, Minute: seconds / 60 % 60, Second: seconds % 60, Micro: micros % microsPerSecond}.Pack()
}

// HiresTimestamp reads MariaDB 5.3's TIMESTAMP(scale).
func HiresTimestamp(stored []byte, scale int) int64 {
	return int64(wire.Big(stored[:4]))*microsPerSecond + int64(wire.Big(stored[4:]))*powersOf10[6-scale]
}

// HiresTime reads MariaDB 5.3's TIME(scale).
func HiresTime(stored []byte, scale int) int64 {
	const zero = 839 * 3600 * microsPerSecond
	return int64(wire.Big(stored))*powersOf10[6-scale] - zero
}
