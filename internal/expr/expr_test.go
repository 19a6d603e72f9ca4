package expr

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/row"
)

func textType(collation string) row.Type {
	return row.Type{Kind: row.Text, Name: "varchar", Length: 30, Charset: row.CharsetOf(collation), Collation: collation}
}

// sample gives a table with a row of values, one of extremes and one of NULLs, so many times over.
func sample(t testing.TB, times int) ([]row.Column, *row.Batch) {
	described := []struct {
		name           string
		t              row.Type
		usual, extreme string
	}{
		{"i", row.Type{Kind: row.Int, Name: "int"}, "7", "-2147483648"},
		{"big", row.BigIntType, "12", "9223372036854775807"},
		{"ubig", row.Type{Kind: row.Int, Name: "bigint", Unsigned: true}, "0", "18446744073709551615"},
		{"price", row.Type{Kind: row.Decimal, Name: "decimal", Length: 10, Scale: 2}, "19.99", "-99999999.99"},
		{"widest", row.Type{Kind: row.Decimal, Name: "decimal", Length: 65, Scale: 30}, "1.5", strings.Repeat("9", 35)},
		{"dbl", row.Type{Kind: row.Double, Name: "double"}, "0.5", "1e308"},
		{"fixed", row.Type{Kind: row.Double, Name: "double", Length: 10, Scale: 2}, "0.5", "0"},
		{"yr", row.Type{Kind: row.Year, Name: "year"}, "2020", "0"},
		{"d", row.Type{Kind: row.Date, Name: "date"}, "2020-06-14", "0000-00-00"},
		{"dt", row.Type{Kind: row.DateTime, Name: "datetime"}, "2020-06-14 09:30:00", "9999-12-31 23:59:59"},
		{"ts", row.TimestampType, "2020-06-14 09:30:00.5", "0000-00-00 00:00:00"},
		{"state", row.Type{Kind: row.Enum, Name: "enum", Charset: "utf8mb4", Collation: "utf8mb4_bin"}, "paid", ""},
		{"doc", row.Type{Kind: row.JSON, Name: "json"}, "[1]", "null"},
		{"raw", row.BytesType, "ab", "\xff"},
		{"s", textType("utf8mb4_general_ci"), "Zoë, 北京", "1e999"},
		{"s_uni", textType("utf8mb4_unicode_ci"), "Straße", ""},
		{"s9", textType("utf8mb4_0900_ai_ci"), "Straße", "\xed\xa0\x80"},
		{"s1", textType("latin1_swedish_ci"), "caf\xe9", "\x81"},
		{"gbk", textType("gbk_chinese_ci"), "\xd6\xd0", ""},
		{"turkish", textType("utf8mb4_turkish_ci"), "ı", ""},
	}
	var columns []row.Column
	for _, d := range described {
		columns = append(columns, row.Column{Name: d.name, Type: d.t, Nullable: d.name != "d"})
	}
	rows := row.NewBatch(columns)
	for range times {
		for i, d := range described {
			require.NoError(t, rows.Columns[i].AppendParsed(&d.t, []byte(d.usual)))
			require.NoError(t, rows.Columns[i].AppendParsed(&d.t, []byte(d.extreme)))
			rows.Columns[i].AppendNull()
		}
	}
	return columns, rows
}

func TestRefusalsNameTheCauseAndTheRemedy(t *testing.T) {
	columns, _ := sample(t, 0)
	for _, c := range [][3]string{
		{"", "ends too soon", "MySQL expression"},
		{"i >< 1", "near", "check"},
		{"i, big", "more than one", "AND"},
		{"i; DO 1", "more than one", "write one"},
		{"i /*!99999 + 1 */", "/*!", "without the comment"},
		{strings.Repeat("9", 90) + ".5", "digits", "65"},
		{strings.Repeat("i OR ", 600) + "i", "nested", "IN"},
		{"prise > 1", "prise", "price"},
		{"t.i", "t.i", "only i"},
		{"dt > NOW()", "NOW", "fixed value"},
		{"dt > CURRENT_DATE", "CURRENT_DATE", "fixed value"},
		{"UNIX_TIMESTAMP()", "UNIX_TIMESTAMP", "fixed value"},
		{"RAND() < 0.5", "RAND", "fixed value"},
		{"i = @x", "variable", "its value"},
		{"i = ?", "variable", "its value"},
		{"i IN (SELECT 1)", "subquery", "list the values"},
		{"SUM(i)", "SUM", "warehouse"},
		{"s REGEXP 'a'", "REGEXP", "LIKE"},
		{"s ILIKE 'a'", "ILIKE", "use LIKE"},
		{"SOUNDEX(s)", "SOUNDEX", "generated column"},
		{"shop.abs(i)", "stored function", "generated column"},
		{"LEFT(s)", "LEFT", "manual"},
		{"doc->>'$.a'", "JSON_UNQUOTE", "generated column"},
		{"doc = '[1]'", "doc", "IS NULL"},
		{"turkish = 'i'", "utf8mb4_turkish_ci", "COLLATE"},
		{"gbk = 'a'", "gbk", "CONVERT"},
		{"CONVERT(gbk USING utf8mb4) = 'a'", "collation", "COLLATE"},
		{"s = s_uni", "utf8mb4_unicode_ci", "COLLATE"},
		{"s1 = '中'", "latin1", "CONVERT"},
		{"state = 1", "ENUM", "label"},
		{"yr = 20", "YEAR", "four digits"},
		{"fixed > 1", "DOUBLE(M,D)", "CAST"},
		{"CONCAT(dbl)", "DOUBLE", "CAST"},
		{"CONCAT(IF(i, price, 1))", "digits", "CAST"},
		{"CAST(price AS UNSIGNED)", "negative", "SIGNED"},
		{"CAST(s AS JSON)", "JSON", "CAST to"},
		{"widest * price", "30 digits", "ROUND"},
		{"widest = '1.5'", "lose digits", "without quotes"},
		{"s IN ('a', 1)", "different types", "all as text"},
		{"d = '2020-02-30'", "2020-02-30", "'2020-06-14'"},
		{"d = 20200614", "integer", "quoted date"},
		{"d = s", "text", "DATE_FORMAT"},
		{"d + 1", "DATE", "INTERVAL"},
		{"d + INTERVAL '1:2' HOUR_MINUTE", "HOUR_MINUTE", "MINUTE, HOUR"},
		{"DATE_FORMAT(d, '%v')", "%v", "WEEKDAY"},
		{"d IS NULL OR i", "zero date", "'0000-00-00'"},
		{"ROUND(i / 3, 6)", "only 4 digits", "DECIMAL(M,6)"},
		{"NULLIF(d, dt) + 0", "may be a date", "IF"},
		{"IF(i, state, '') + 0", "ENUM", "label"},
		{"price XOR i", "fraction", "compare"},
		{"IF(i, i / 3, price / 3)", "quotient", "CAST"},
		{"ROUND(price, i)", "not fixed", "write a number"},
	} {
		_, err := CompileCondition(c[0], columns, Options{})
		if err == nil || !strings.Contains(err.Error(), c[1]) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.40s: got %v, want %q and %q in it", c[0], err, c[1], c[2])
		}
	}
}

func TestTypeAndInputs(t *testing.T) {
	columns, _ := sample(t, 0)
	e, err := Compile("PRICE * 0.1 + IF(i, 0, price)", columns, Options{})
	require.NoError(t, err)
	if e.Type.Kind != row.Decimal || e.Type.Scale != 3 || !e.Type.HeldAsInt() || !slices.Equal(e.Inputs, []int{0, 3}) {
		t.Errorf("got %+v from %v", e.Type, e.Inputs)
	}
	e, err = CompileCondition("i", columns, Options{})
	require.NoError(t, err)
	if e.Type.Kind != row.Bit || e.Type.Length != 1 {
		t.Errorf("a condition has the type %+v", e.Type)
	}
}

func TestFailureHoldsNoValueAndDoesNotLast(t *testing.T) {
	columns, rows := sample(t, 1)
	usual := row.NewBatch(columns)
	usual.AppendRange(rows, 0, 1)
	for text, want := range map[string]error{"big + 1": errIntRange, "dbl * 10": errDoubleRange, "widest * 10": errDecimalRange} {
		e, err := Compile(text, columns, Options{})
		require.NoError(t, err)
		evaluator := e.NewEvaluator()
		if _, err := evaluator.Evaluate(rows); !errors.Is(err, want) || err.Error() != want.Error() {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
		if result, err := evaluator.Evaluate(usual); err != nil || result.Len() != 1 {
			t.Errorf("%s: the next batch gives %v, %v", text, result, err)
		}
	}
}

var typical = []string{
	"i > 0 AND state IN ('paid', 'sent')",
	"ROUND(price * 1.13, 2)",
	"widest / 7",
	"price < dbl",
	"s = 'zoe'",
	"s_uni = 'strasse'",
	"s9 = 'strasse'",
	"s1 LIKE '%É'",
	"s9 LIKE '%é%'",
	"CONCAT(UPPER(LEFT(s, 3)), '-', i)",
	"DATE_FORMAT(ts + INTERVAL 1 DAY, '%Y%m%d')",
}

func TestEvaluatorsShareAnExpression(t *testing.T) {
	columns, rows := sample(t, 50)
	for _, text := range typical {
		e, err := Compile(text, columns, Options{})
		require.NoError(t, err)
		want, err := e.NewEvaluator().Evaluate(rows)
		require.NoError(t, err)
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				got, err := e.NewEvaluator().Evaluate(rows)
				if err != nil || !slices.Equal(got.Ints, want.Ints) || !slices.Equal(got.Data, want.Data) {
					t.Errorf("%s: another goroutine gets another result (%v)", text, err)
				}
			})
		}
		group.Wait()
	}
}

func BenchmarkEvaluate(b *testing.B) {
	columns, rows := sample(b, 333)
	for _, text := range typical {
		b.Run(text, func(b *testing.B) {
			e, err := Compile(text, columns, Options{})
			require.NoError(b, err)
			evaluator := e.NewEvaluator()
			b.ReportAllocs()
			for b.Loop() {
				_, err = evaluator.Evaluate(rows)
			}
			require.NoError(b, err)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows.Len()), "ns/row")
		})
	}
}

// FuzzCompile checks that any text is either refused, or gives a value for every row or an error.
func FuzzCompile(f *testing.F) {
	for _, line := range listedExpressions(f) {
		f.Add(strings.NewReplacer("{s}", "s9", "tiny", "i", "dt6", "dt", "ts3", "ts").Replace(line))
	}
	columns, rows := sample(f, 1)
	f.Fuzz(func(t *testing.T, text string) {
		for _, compile := range []func(string, []row.Column, Options) (*Expression, error){Compile, CompileCondition} {
			e, err := compile(text, columns, Options{})
			if err != nil {
				continue
			}
			result, err := e.NewEvaluator().Evaluate(rows)
			if err != nil {
				continue
			}
			if result.Len() != rows.Len() || result.IsInt != e.Type.HeldAsInt() {
				t.Fatalf("the result does not fit %+v", e.Type)
			}
			for i := range result.Len() {
				if spelled := string(row.AppendText(nil, &e.Type, result, i)); e.condition && spelled != "0" && spelled != "1" {
					t.Fatalf("a condition gives %q", spelled)
				}
			}
		}
	})
}

// The work is counted in allocations, which do not depend on the machine.
func TestWorkGrowsNoFasterThanTheText(t *testing.T) {
	columns := []row.Column{{Name: "n", Type: row.BigIntType}}
	rows := row.NewBatch(columns)
	rows.Columns[0].AppendInt(1)
	for name, text := range map[string]func(size int) string{
		"NULLIF": func(size int) string { return strings.Repeat("NULLIF(", size) + "n" + strings.Repeat(", 2)", size) },
		"BETWEEN": func(size int) string {
			return strings.Repeat("(", size) + "n" + strings.Repeat(" BETWEEN 0 AND 2)", size)
		},
		"CASE": func(size int) string {
			return strings.Repeat("CASE ", size) + "n" + strings.Repeat(" WHEN 0 THEN 0 WHEN 1 THEN 1 END", size)
		},
		"IN": func(size int) string { return "n IN (" + strings.Repeat("2, ", 100*size) + "1)" },
		"OR": func(size int) string { return strings.Repeat("n = 2 OR ", 4*size) + "n = 1" },
	} {
		work := func(size int) float64 {
			return testing.AllocsPerRun(1, func() {
				e, err := Compile(text(size), columns, Options{Zone: time.UTC})
				require.NoError(t, err, name)
				values, err := e.NewEvaluator().Evaluate(rows)
				require.NoError(t, err, name)
				require.Equal(t, []int64{1}, values.Ints, name)
			})
		}
		require.Less(t, work(100), 15*work(10), name)
	}
}

func TestATextPastALimitIsRefused(t *testing.T) {
	for limit, text := range map[string]string{
		"1 MiB": "1 IN (" + strings.Repeat("1,", maxBytes/2) + "1)",
		"500":   strings.Repeat("ABS(", maxDepth+1) + "1" + strings.Repeat(")", maxDepth+1),
	} {
		_, err := Compile(text, nil, Options{Zone: time.UTC})
		require.ErrorContains(t, err, limit)
	}
}
