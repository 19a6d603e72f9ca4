package histories

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// dice makes the random choices of one seed.
type dice struct {
	*rand.Rand
	version string
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// columnType is a type as DDL spells it, with a source of literals. The server makes of those what it will.
type columnType struct {
	sql     string
	literal func() string
	// family groups the types between which a change may keep every value.
	family int
	// inKey marks types that can be in a key, and whose distinct values stay distinct in the lake.
	inKey, noDefault bool
}

const typeFamilies = 14

var charsets = []string{"utf8mb4", "utf8mb4", "utf8mb4 COLLATE utf8mb4_bin", "utf8", "latin1", "ascii", "gbk", "gb2312", "big5",
	"sjis", "ujis", "euckr", "utf16", "utf32", "ucs2", "cp1250", "cp1251", "cp1256", "koi8r"}

func (d dice) anyType() columnType { return d.typeOf(d.IntN(typeFamilies)) }

func (d dice) keyType() columnType {
	for {
		if t := d.anyType(); t.inKey {
			return t
		}
	}
}

func (d dice) typeOf(family int) columnType {
	t := columnType{family: family}
	switch family {
	case 0, 1:
		t.sql = pick(d, "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT") + pick(d, "", "", " UNSIGNED", " ZEROFILL")
		t.literal, t.inKey = d.integer, true
	case 2:
		digits := 1 + d.IntN(pick(d, 10, 20, 65))
		scale := d.IntN(min(digits, 30) + 1)
		t.sql, t.inKey = fmt.Sprintf("DECIMAL(%d,%d)", digits, scale), true
		t.literal = func() string {
			return pick(d, "", "-") + "0" + d.digits(d.IntN(digits-scale+1)) + "." + d.digits(scale) + "0"
		}
	case 3:
		t.sql, t.literal = pick(d, "FLOAT", "DOUBLE", "FLOAT(9,3)", "DOUBLE(16,4)"), d.float
	case 4:
		t.sql, t.literal = pick(d, "DATE", "DATETIME"+d.precision(), "TIMESTAMP"+d.precision()), d.datetime
	case 5:
		t.sql, t.literal, t.inKey = "TIME"+d.precision(), d.time, true
	case 6:
		t.sql = pick(d, "YEAR", "BIT(1)", fmt.Sprintf("BIT(%d)", 1+d.IntN(64)), "BIT(64)")
		t.literal = func() string { return pick(d, "0", "1", "1901", "2155", fmt.Sprint(d.Uint64()>>d.IntN(64))) }
	case 7, 8:
		t.sql = fmt.Sprintf("%s(%d)", pick(d, "CHAR", "VARCHAR", "VARCHAR"), pick(d, 4, 20, 64, 100)) + d.charset()
		t.literal, t.inKey = d.text, true
	case 9:
		t.sql, t.literal, t.noDefault = pick(d, "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT")+d.charset(), d.text, true
	case 10:
		t.sql, t.literal = pick(d, "BINARY(3)", "BINARY(16)", "VARBINARY(8)", "VARBINARY(300)", "TINYBLOB", "LONGBLOB"), d.bytes
		t.noDefault = strings.HasSuffix(t.sql, "BLOB")
		t.inKey = !t.noDefault
	case 11:
		labels := []string{"'a'", "'it''s'", "'大'", "'2'", "'b c'", "'é'", "'z'", "'y'", "'x'", "'w'"}[:2+d.IntN(9)]
		if d.oneIn(3) {
			d.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
		}
		t.sql, t.inKey = pick(d, "ENUM", "SET")+"("+strings.Join(labels, ",")+") CHARACTER SET "+pick(d, "utf8mb4", "utf8", "gbk"), true
		t.literal = func() string { return pick(d, pick(d, labels...), fmt.Sprint(d.IntN(len(labels)+1))) }
	case 12:
		t.sql, t.literal, t.noDefault = "JSON", func() string { return "JSON_ARRAY(" + d.json(2) + ")" }, true
	default:
		t.sql, t.noDefault = "GEOMETRY", true
		t.literal = func() string {
			return fmt.Sprintf("ST_GeomFromText('"+pick(d, "POINT(%d %g)", "LINESTRING(0 0,%d %g)")+"')", d.IntN(90), d.Float64())
		}
	}
	return t
}

func (d dice) charset() string { return pick(d, "", " CHARACTER SET "+pick(d, charsets...)) }

func (d dice) precision() string { return fmt.Sprintf("(%d)", pick(d, 0, d.IntN(7))) }

func (d dice) digits(n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = pick(d, '0', '9', byte('0'+d.IntN(10)))
	}
	return string(text)
}

func (d dice) integer() string {
	return pick(d, fmt.Sprint(d.IntN(20)), fmt.Sprint(d.IntN(100)), fmt.Sprint(d.Uint64()>>d.IntN(64)),
		fmt.Sprint(-d.Int64()>>d.IntN(64)), pick(d, "18446744073709551615", "9223372036854775808", "-9223372036854775808"))
}

func (d dice) float() string {
	return pick(d, "0", "-0e0", "0.1", "16777217", fmt.Sprintf("%.17e", d.NormFloat64()*math.Pow(10, float64(d.IntN(80)-42))),
		fmt.Sprintf("%.5f", d.NormFloat64()*1000))
}

func (d dice) datetime() string {
	if d.oneIn(6) {
		return pick(d, "'0000-00-00'", "'1000-01-01'", "'9999-12-31 23:59:59'", "'1970-01-01 08:00:01'", "'2038-01-19 03:14:07'")
	}
	return fmt.Sprintf("'%d-%02d-%02d %02d:%02d:%02d.%s'", 1960+d.IntN(80), 1+d.IntN(12), 1+d.IntN(28), d.IntN(24), d.IntN(60), d.IntN(60), d.digits(6))
}

func (d dice) time() string {
	return fmt.Sprintf("'%s%d:%02d:%02d.%s'", pick(d, "", "-"), pick(d, 0, d.IntN(838)), pick(d, 0, d.IntN(60)), pick(d, 0, d.IntN(60)), d.digits(6))
}

func (d dice) text() string {
	var text strings.Builder
	for range d.IntN(pick(d, 3, 6, 40)) {
		text.WriteString(pick(d, "a", "A", "b", "7", " ", "''", `\\`, `\n`, `\0`, `"`, "é", "ß", "€", "中", "文", "あ", "한", "Ж", "😀"))
	}
	return "'" + text.String() + "'"
}

func (d dice) bytes() string {
	value := make([]byte, d.IntN(pick(d, 4, 20)))
	for i := range value {
		value[i] = pick(d, 0, ' ', 0xff, byte(d.IntN(256)))
	}
	return fmt.Sprintf("x'%x'", value)
}

func (d dice) json(depth int) string {
	if depth > 0 && d.oneIn(2) {
		return pick(d, "JSON_ARRAY("+d.json(depth-1)+","+d.json(depth-1)+")",
			"JSON_OBJECT('k',"+d.json(depth-1)+","+d.text()+","+d.json(depth-1)+")")
	}
	return pick(d, d.integer, d.float, d.text, func() string {
		return pick(d, "NULL", "TRUE", "JSON_OBJECT()", "CAST("+d.time()+" AS TIME(6))", "CAST('2020-06-14 01:02:03.5' AS DATETIME(3))")
	})()
}
