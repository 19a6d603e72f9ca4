package row

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

func textType(name string, length int, collation string) *Type {
	return &Type{Kind: Text, Name: name, Length: length, Charset: CharsetOf(collation), Collation: collation}
}

func labelType(kind Kind, collation string, labels ...string) *Type {
	return &Type{Kind: kind, Name: kind.String(), Charset: CharsetOf(collation), Collation: collation, Labels: labels}
}

func scaled(kind Kind, length, scale int) *Type {
	return &Type{Kind: kind, Name: kind.String(), Length: length, Scale: scale}
}

// sampleTypes has types on both sides of each limit in Widens.
func sampleTypes() []*Type {
	const mb4, mb3, latin1 = "utf8mb4_general_ci", "utf8_general_ci", "latin1_swedish_ci"
	types := []*Type{
		scaled(Decimal, 3, 0), scaled(Decimal, 7, 0), scaled(Decimal, 10, 2), scaled(Decimal, 18, 18), scaled(Decimal, 18, 4),
		scaled(Decimal, 19, 0), scaled(Decimal, 20, 0), scaled(Decimal, 22, 4), scaled(Decimal, 65, 30),
		{Kind: Decimal, Name: "decimal", Length: 12, Scale: 2, Unsigned: true},
		scaled(Float, 0, 0), scaled(Float, 7, 2), scaled(Float, 40, 10), scaled(Double, 0, 0), scaled(Double, 10, 0), scaled(Double, 60, 20),
		scaled(Bit, 1, 0), scaled(Bit, 9, 0), scaled(Bit, 64, 0), scaled(Year, 0, 0), scaled(Date, 0, 0), scaled(JSON, 0, 0),
		textType("char", 4, mb4), textType("char", 4, latin1), textType("char", 8, "utf8mb4_bin"), textType("char", 4, "utf16_bin"),
		textType("varchar", 4, "ascii_bin"), textType("varchar", 4, "gbk_bin"), textType("varchar", 85, mb3),
		textType("varchar", 86, latin1), textType("varchar", 64, mb4), textType("varchar", 255, mb4), textType("varchar", 255, "utf8mb4_bin"),
		textType("tinytext", 0, latin1), textType("tinytext", 0, mb3), textType("tinytext", 0, mb4), textType("text", 0, mb4),
		textType("text", 0, latin1), textType("longtext", 0, mb4),
		{Kind: Binary, Name: "binary", Length: 4}, {Kind: Binary, Name: "binary", Length: 8},
		{Kind: Binary, Name: "varbinary", Length: 8}, {Kind: Binary, Name: "varbinary", Length: 256},
		{Kind: Binary, Name: "tinyblob"}, {Kind: Binary, Name: "blob"},
	}
	for _, name := range []string{"tinyint", "smallint", "mediumint", "int", "bigint"} {
		types = append(types, &Type{Kind: Int, Name: name}, &Type{Kind: Int, Name: name, Unsigned: true})
	}
	for _, kind := range []Kind{DateTime, Timestamp, Time} {
		types = append(types, scaled(kind, 0, 0), scaled(kind, 0, 3), scaled(kind, 0, 6))
	}
	for _, kind := range []Kind{Enum, Set} {
		types = append(types,
			labelType(kind, latin1, "a", "é", "2"), labelType(kind, mb4, "a", "é", "2"), labelType(kind, mb4, "a", "é", "2", "中"),
			labelType(kind, mb4, "1", "a", "x", "é", "2", "中"), labelType(kind, mb4, "2", "é", "a"), labelType(kind, mb4, "a", "2"),
			labelType(kind, "utf8mb4_bin", "A", "a", "e", "é", "2"), labelType(kind, mb4, "A", "a", "e", "é", "2"),
			labelType(kind, mb4, "", "a", "é", "2"))
	}
	return types
}

// sampleValues gives SQL for a type's extremes and for random values. A lax server clips what does not fit.
func sampleValues(t *Type, random int) []string {
	rng := rand.New(rand.NewPCG(1, uint64(t.Kind)))
	values := []string{"NULL"}
	add := func(list ...string) { values = append(values, list...) }
	repeat := func(value func() string) {
		for range random {
			add(value())
		}
	}
	switch t.Kind {
	case Int, Decimal, Year, Bit:
		nines := strings.Repeat("9", 40)
		add("0", "1", "-1", "0.001", "-0.5", "1901", "2155", "18446744073709551615", nines, "-"+nines)
		repeat(func() string { return fmt.Sprintf("%d.%d", int64(rng.Uint64())>>rng.IntN(64), rng.Uint32()) })
	case Float, Double:
		add("0", "-0e0", "0.1", "0.5", "2.5", "1e15", "1e14", "1e-15", "1e-16", "1234567890123456.7e0", "1234565", "5e-324", "1.7976931348623157e308")
		repeat(func() string { return fmt.Sprintf("%.*e", rng.IntN(17), rng.NormFloat64()*math.Pow10(rng.IntN(50)-25)) })
		repeat(func() string { return fmt.Sprintf("%e", math.Float64frombits(rng.Uint64()&^(1<<52))) })
	case Date, DateTime, Timestamp:
		add("'0000-00-00'", "'2020-00-00'", "'2020-02-00 10:00:00'", "'2021-02-31'", "'0001-01-01'", "'1582-10-10'", "'0000-01-01'",
			"'9999-12-31 23:59:59'", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07'", "'2020-06-14 09:15:00.000001'")
		repeat(func() string {
			return fmt.Sprintf("'%d-%d-%d %d:%d:%d.%06d'", 1971+rng.IntN(66), 1+rng.IntN(12), 1+rng.IntN(28),
				rng.IntN(24), rng.IntN(60), rng.IntN(60), rng.IntN(1e6))
		})
	case Time:
		add("'0:0:0'", "'838:59:59'", "'-838:59:59'", "'-0:0:0.001'", "'100:00:00'")
		repeat(func() string { return fmt.Sprintf("SEC_TO_TIME(%d.%06d)", rng.IntN(6e6)-3e6, rng.IntN(1e6)) })
	case Text, Binary:
		add("''", "' '", "'a '", "' a'", "'a\\0'", "'中文'", "'é€'", "'😀'", "REPEAT('€', 300)", "REPEAT('a', 300)", "REPEAT('😀', 300)")
	case Enum, Set:
		for number := range 1 << len(t.Labels) {
			add(fmt.Sprint(number))
		}
	case JSON:
		add(`'{"b":[1,2.50,"é"],"a":null}'`)
	}
	return values
}
