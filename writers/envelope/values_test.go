package envelope

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/row"
	"daybook/test/helpers/seed"
	"daybook/writers"
)

// TestTypes spells the rows of testdata/tables.sql as MySQL gives them.
func TestTypes(t *testing.T) {
	r := newRig(t, "8.4")
	byKey := map[string]change{}
	for _, c := range r.changes {
		if c.stream.Name == "every_type" {
			byKey[DescribeKey(c.stream, c.rows, &c.event)] = c
		}
	}

	// Each line is a row, a column, Maxwell's value, and Canal's value, sqlType and mysqlType.
	want := `
		2 | flag | 1 | "1" | -6 | tinyint(1)
		3 | tiny | -128 | "-128" | -6 | tinyint
		3 | small | -32768 | "-32768" | 5 | smallint
		3 | medium | -8388608 | "-8388608" | 4 | mediumint
		3 | big | -9223372036854775808 | "-9223372036854775808" | -5 | bigint
		1 | tiny_u | null | null | -6 | tinyint unsigned
		4 | tiny_u | 128 | "128" | 5 | tinyint unsigned
		4 | small_u | 32768 | "32768" | 4 | smallint unsigned
		4 | regular_u | 2147483648 | "2147483648" | -5 | int unsigned
		2 | big_u | 9223372036854775807 | "9223372036854775807" | -5 | bigint unsigned
		4 | big_u | 18446744073709551615 | "18446744073709551615" | 3 | bigint unsigned
		4 | money | 0.00 | "0.00" | 3 | decimal(16,2)
		4 | wide | 0.000000000000000000000000000128 | "0.000000000000000000000000000128" | 3 | decimal(65,30)
		4 | single | 1.2345678 | "1.2345678" | 7 | float
		3 | single | -1.5E-30 | "-1.5E-30" | 7 | float
		4 | single_md | 1.1 | "1.1" | 7 | float(7,2)
		4 | twice_md | 100.0 | "100.0" | 8 | double(12,3)
		2 | bit1 | 1 | "1" | -7 | bit(1)
		2 | bit64 | 18446744073709551615 | "18446744073709551615" | -7 | bit(64)
		4 | fixed | "a" | "a" | 1 | char(5)
		2 | prose | "line\nline" | "line\nline" | 2005 | text
		2 | latin | "é€" | "é€" | 12 | varchar(10)
		2 | chinese | "订单" | "订单" | 12 | varchar(10)
		3 | padded | "AQAAAA==" | "\u0001\u0000\u0000\u0000" | 2004 | binary(4)
		2 | lump | "//4=" | "ÿþ" | 2004 | blob
		4 | day | "2020-06-14" | "2020-06-14" | 91 | date
		5 | day | "0000-00-00" | "0000-00-00" | 91 | date
		3 | clock | "-838:59:59" | "-838:59:59" | 92 | time
		4 | clock6 | "08:00:00.120000" | "08:00:00.120000" | 92 | time(6)
		4 | wall3 | "2020-06-14 08:00:00.120" | "2020-06-14 08:00:00.120" | 93 | datetime(3)
		4 | instant3 | "2020-06-14 08:00:00.120" | "2020-06-14 16:00:00.120" | 93 | timestamp(3)
		5 | instant | "0000-00-00 00:00:00" | "0000-00-00 00:00:00" | 93 | timestamp
		2 | annum | 2155 | "2155" | 12 | year
		4 | annum | 0 | "0000" | 12 | year
		4 | choice | "a,b" | "3" | 4 | enum('small','large','a,b')
		5 | choice | "" | "0" | 4 | enum('small','large','a,b')
		2 | choices | ["a","b","c"] | "7" | -7 | set('a','b','c')
		3 | choices | [] | "0" | -7 | set('a','b','c')
		4 | choices | ["b"] | "2" | -7 | set('a','b','c')
		3 | document | "text" | "\"text\"" | 12 | json
		2 | document | {"a": [1, 2.5, null, true], "b": "x, y: \"z\""} | "{\"a\": [1, 2.5, null, true], \"b\": \"x, y: \\\"z\\\"\"}" | 12 | json
		4 | shape | "POINT (0 0)" | "` + strings.Repeat(`\u0000`, 4) + `\u0001\u0001` + strings.Repeat(`\u0000`, 19) + `" | 2004 | geometry`
	var got []string
	for line := range strings.Lines(strings.TrimSpace(want)) {
		parts := strings.Split(strings.TrimSpace(line), " | ")
		c, column := byKey["id="+parts[0]], parts[1]
		var maxwell struct{ Data map[string]json.RawMessage }
		var canal struct {
			Data      []map[string]json.RawMessage
			SQLType   map[string]int
			MySQLType map[string]string
		}
		require.NoError(t, json.Unmarshal(encodeAll(t, newEncoder(t, "maxwell"), c)[0].Value, &maxwell))
		require.NoError(t, json.Unmarshal(encodeAll(t, newEncoder(t, "canal"), c)[0].Value, &canal))
		got = append(got, fmt.Sprintf("%s | %s | %s | %s | %d | %s", parts[0], column, maxwell.Data[column],
			canal.Data[0][column], canal.SQLType[column], canal.MySQLType[column]))
	}
	expectLines(t, got, want)

	t.Run("geometries", func(t *testing.T) {
		for _, text := range []string{
			"POINT (1.5 -2)", "LINESTRING (0 0, 1 1)", "POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 8 1, 8 4, 5 1))",
			"MULTIPOINT ((1 1), (2 2))", "MULTILINESTRING ((0 0, 1 1), (2 2, 3 3))", "MULTIPOLYGON (((0 0, 9 0, 9 9, 0 0)))",
			"GEOMETRYCOLLECTION (POINT (1 1), GEOMETRYCOLLECTION (LINESTRING (0 0, 1 1)))", "GEOMETRYCOLLECTION EMPTY",
		} {
			var stored []byte
			require.NoError(t, r.server.DB.QueryRow("SELECT ST_GeomFromText(?)", text).Scan(&stored))
			cut := stored[:len(stored)-1]
			expectLines(t, []string{spelled(spellWKT, stored), spelled(spellWKT, cut)},
				strconv.Quote(text)+"\n"+strconv.Quote(base64.StdEncoding.EncodeToString(cut)))
		}
	})

	t.Run("allocations", func(t *testing.T) {
		for _, format := range formats {
			encoder := newEncoder(t, format)
			allocations := testing.AllocsPerRun(20, func() {
				for i := range r.changes {
					c := &r.changes[i]
					require.NoError(t, encoder.Encode(c.stream, c.rows, &c.event, discard))
				}
				c := byKey["id=2"]
				for i := range everyEvent {
					require.NoError(t, encoder.Encode(c.stream, c.rows, &everyEvent[i], discard))
				}
			})
			if allocations > 0 {
				t.Errorf("%s allocates %v times", format, allocations)
			}
		}
	})
}

func discard(*Record) error { return nil }

func spelled(spell speller, value []byte) string {
	var v row.Vector
	v.AppendBytes(value)
	return string(spell(nil, &v, 0))
}

func TestStringsReadBack(t *testing.T) {
	random := seed.Rand(t)
	pieces := []string{"a", `"`, `\`, "\x00", "\x1f", "\n", "\x7f", "é", "订", "😀", "\uFFFD", "\xff", "\xf0\x9f", "\xe8", "\xae", "\xed\xa0\x80"}
	for range 5000 {
		var text, got string
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		require.NoError(t, json.Unmarshal([]byte(quote(text)), &got))
		if got != string([]rune(text)) {
			t.Fatalf("%q came back as %q", text, got)
		}
	}
}

func TestDecimalsAreMinimalTwosComplement(t *testing.T) {
	random := seed.Rand(t)
	one := big.NewInt(1)
	for range 5000 {
		// Numbers next to a power of two are where bytes are gained and carries run.
		want := new(big.Int).Lsh(big.NewInt(int64(random.IntN(7)-3)), uint(random.IntN(214)))
		want.Add(want, big.NewInt(int64(random.IntN(3)-1)))
		spellings := []string{spelled(spellWideUnscaled, []byte(new(big.Rat).SetFrac(want, big.NewInt(1000)).FloatString(3)))}
		if want.IsInt64() {
			spellings = append(spellings, string(spellUnscaled(nil, &row.Vector{Ints: []int64{want.Int64()}}, 0)))
		}
		magnitude := want
		if want.Sign() < 0 {
			magnitude = new(big.Int).Not(want)
		}
		for _, spelling := range spellings {
			var number []byte
			require.NoError(t, json.Unmarshal([]byte(spelling), &number))
			got := new(big.Int).SetBytes(number)
			if number[0] >= 0x80 {
				got.Sub(got, new(big.Int).Lsh(one, uint(8*len(number))))
			}
			if got.Cmp(want) != 0 || len(number) != magnitude.BitLen()/8+1 {
				t.Fatalf("%v is spelled %x", want, number)
			}
		}
	}
}

func TestEpochDays(t *testing.T) {
	for day := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= 9999; day = day.Add(13 * 24 * time.Hour) {
		if got := epochDays(row.CivilOf(day)); got != day.Unix()/86400 {
			t.Fatalf("%v is day %d", day, got)
		}
	}
}

// BenchmarkEncode spells rows of 17 columns, like the demo shop's orders.
func BenchmarkEncode(b *testing.B) {
	types := slices.Concat(slices.Repeat([]row.Type{row.BigIntType}, 3), slices.Repeat([]row.Type{varchar}, 7),
		slices.Repeat([]row.Type{money}, 4), slices.Repeat([]row.Type{wall}, 3))
	var columns []row.Column
	for i, t := range types {
		columns = append(columns, row.Column{Name: "column_name" + strconv.Itoa(i), Type: t, Nullable: i > 0})
	}
	stream := newStream([]int{0}, columns...)
	const values = "1234567|98765|12|王小明|13800138000|%d|第8大街第12号楼3单元456门|738291047563821|小米10 至尊纪念版 双模5G 等3件商品|" +
		"http://img.example.com/117814.jpg|12345.67|100.00|12437.67|8.00|2020-06-14 08:00:00|2020-06-14 08:05:00|2020-06-14 08:15:00"
	rows := newRows(b, stream, fmt.Sprintf(values, 1001), fmt.Sprintf(values, 1002))
	for _, format := range formats {
		for name, event := range map[string]writers.Event{"insert": insertion, "update": update} {
			b.Run(format+"/"+name, func(b *testing.B) {
				encoder, err := New(format, Options{Name: "default", Version: "1.0.0"})
				require.NoError(b, err)
				b.ReportAllocs()
				for b.Loop() {
					if err := encoder.Encode(stream, rows, &event, discard); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
			})
		}
	}
}
