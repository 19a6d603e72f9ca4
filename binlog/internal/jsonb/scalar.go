package jsonb

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"daybook/binlog/internal/packed"
	"daybook/binlog/internal/wire"
	"daybook/internal/row"
)

func appendQuoted(dst, text []byte) []byte {
	const escaped, letters, hex = "\"\\\b\f\n\r\t", `"\bfnrt`, "0123456789abcdef"
	dst = append(dst, '"')
	plain := 0
	for i, b := range text {
		if b >= ' ' && b != '"' && b != '\\' {
			continue
		}
		dst = append(dst, text[plain:i]...)
		plain = i + 1
		if at := strings.IndexByte(escaped, b); at >= 0 {
			dst = append(dst, '\\', letters[at])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		}
	}
	return append(append(dst, text[plain:]...), '"')
}

// appendDouble prints the shortest digits that read back the same, with an exponent only for a number below 1e-15
// or a whole one from 1e15.
func (s Style) appendDouble(dst []byte, number float64) []byte {
	var buffer [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], number, 'e', -1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	_, decimals, _ := bytes.Cut(mantissa, []byte("."))
	whole := len(decimals) <= exponent
	if exponent < -15 || exponent >= 15 && whole {
		return strconv.AppendInt(append(append(dst, mantissa...), 'e'), int64(exponent), 10)
	}
	dst = strconv.AppendFloat(dst, number, 'f', -1, 64)
	if whole && !s.bareDoubles {
		dst = append(dst, ".0"...)
	}
	return dst
}

// appendOpaque prints a value of a SQL type that JSON lacks.
func (s Style) appendOpaque(dst []byte, fieldType byte, data []byte) ([]byte, error) {
	in := wire.Cursor{Rest: data}
	switch fieldType {
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		precision, scale := in.Int(1), in.Int(1)
		return packed.AppendDecimal(dst, in.Rest, precision, scale)
	case mysql.MYSQL_TYPE_DATE:
		dst = appendDate(append(dst, '"'), in.Uint(8))
	case mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		n := in.Uint(8)
		dst = appendClock(append(appendDate(append(dst, '"'), n), ' '), int64(n&(1<<41-1)))
	case mysql.MYSQL_TYPE_TIME:
		dst = append(dst, '"')
		n := int64(in.Uint(8))
		if n < 0 {
			dst, n = append(dst, '-'), -n
		}
		dst = appendClock(dst, n)
	default:
		dst = append(strconv.AppendInt(append(dst, `"base64:type`...), int64(fieldType), 10), ':')
		const lineBytes = 57
		separator := ""
		for line := range slices.Chunk(data, lineBytes) {
			dst = base64.StdEncoding.AppendEncode(append(dst, separator...), line)
			if separator = `\n`; s.rawNewlines {
				separator = "\n"
			}
		}
	}
	return append(dst, '"'), in.Err()
}

func appendDate(dst []byte, n uint64) []byte {
	c := row.Unpack(int64(n &^ (1 << 63)))
	dst = append(packed.AppendPadded(dst, int64(c.Year), 4), '-')
	dst = append(packed.AppendPadded(dst, int64(c.Month), 2), '-')
	return packed.AppendPadded(dst, int64(c.Day), 2)
}

func appendClock(dst []byte, n int64) []byte {
	hours := n >> 36 & 1023
	if hours >= 100 {
		dst = strconv.AppendInt(dst, hours/100, 10)
	}
	dst = append(packed.AppendPadded(dst, hours, 2), ':')
	dst = append(packed.AppendPadded(dst, n>>30&63, 2), ':')
	dst = append(packed.AppendPadded(dst, n>>24&63, 2), '.')
	return packed.AppendPadded(dst, n&(1<<24-1), 6)
}
