package expr

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"daybook/internal/row"
	"daybook/test/helpers/mysqltest"
)

const zoneName = "America/New_York"

var (
	asciiTexts = []string{"''", "' '", "'a'", "'A'", "'a '", "'a\\t'", "' a'", "'ab'", "'AB  '", "'abc'", "'a,b,,c'", "'aaa'", "'ss'", "'e'",
		"'a%'", "'a_c'", "'a\\\\b'", "'12'", "'-3.75'", "' 1.5e2x'", "'007'", "'.5'", "'+4'", "'1e'", "'0'", "'a\\0'", "'z'", "'Y'", "'['",
		"'99999999999999999999'", "'-9223372036854775809'", "'\\t7'", "'\\n8'", "'\\r9'", "'- 1'", "'1e-40'"}
	latinTexts = append([]string{"'é'", "'É'", "'ß'", "'Straße'", "'ä'", "'Å'", "'ü'", "'ÿ'", "'æ'", "'€5'", "'Œuf'", "'café '", "'µ'", "'š'"}, asciiTexts...)
	basicTexts = append([]string{"'中文'", "'中'", "'北京,上海'", "'男'", "'Ａ'", "'e\u0301'", "'Привет'", "'й'", "'İ'", "'ı'", "'ǆ'", "'ς'", "'あ'", "'ア'", "'中\u3000'", "'한'"}, latinTexts...)
	allTexts   = append([]string{"'😀'", "'😁'", "'a😀b'", "'𐐨'"}, basicTexts...)
	dates      = []string{"'0000-00-00'", "'2020-06-00'", "'2020-00-00'", "'2020-02-29'", "'2020-01-31'", "'2020-06-14'", "'2021-02-28'",
		"'1969-12-31'", "'1000-01-01'", "'9999-12-31'", "'2019-12-31'", "'2020-03-22'", "'2020-11-13'"}
	instants = []string{"'0000-00-00 00:00:00'", "'2020-06-14 00:00:00'", "'2020-06-14 04:00:00'", "'2020-06-14 23:59:59.999'", "'2020-03-08 02:30:00'",
		"'2020-11-01 01:30:00'", "'2020-11-01 05:30:00'", "'2020-11-01 06:30:00'", "'1970-01-01 00:00:01'", "'2020-02-29 12:34:56.5'", "'2021-01-31 09:05:03.123456'"}
	dateTimes = append([]string{"'2020-06-00 10:00:00'", "'9999-12-31 23:59:59'", "'1000-01-01 00:00:00.25'", "'1969-12-31 19:00:01'"}, instants...)
)

// fixtureColumn draws its values from samples, or as a number with at most so many digits.
type fixtureColumn struct {
	name, definition string
	samples          []string
	whole, scale     int
}

func collated(name, collation string, samples []string) fixtureColumn {
	return fixtureColumn{name: name, definition: "VARCHAR(30) COLLATE " + collation, samples: samples}
}

func fixtureColumns(has0900 bool) []fixtureColumn {
	columns := []fixtureColumn{
		{"tiny", "TINYINT", []string{"0", "1", "2", "3", "-1", "-2", "127", "-128"}, 1, 0},
		{"i", "INT", []string{"0", "12", "2147483647", "-2147483648"}, 6, 0},
		{"u", "INT UNSIGNED", []string{"0", "1", "4294967295"}, 5, 0},
		{"big", "BIGINT", []string{"0", "9007199254740993", "9007199254740992", "9223372036854775807", "-9223372036854775808"}, 12, 0},
		{"ubig", "BIGINT UNSIGNED", []string{"0", "1", "9223372036854775808", "18446744073709551615"}, 12, 0},
		{"total", "BIGINT", []string{"0", "-1", "4294967296"}, 12, 0},
		{"counter", "BIGINT UNSIGNED", []string{"0", "1", "4294967296"}, 12, 0},
		{"rate", "DECIMAL(27,9)", []string{"0", "1", "-0.000000005"}, 14, 9},
		{"price", "DECIMAL(10,2)", []string{"0", "0.5", "-0.5", "2.5", "1.005", "12", "99999999.99", "-0.01"}, 5, 2},
		{"amount", "DECIMAL(16,4) UNSIGNED", []string{"0", "3", "0.0001"}, 9, 4},
		{"wide", "DECIMAL(38,10)", []string{"0", "1", "-0.0000000005"}, 28, 10},
		{"widest", "DECIMAL(65,30)", []string{"0", "1.5"}, 35, 30},
		{"f", "FLOAT", []string{"0", "0.1", "2.5", "1e20"}, 4, 3},
		{"dbl", "DOUBLE", []string{"0", "0.1", "2.5", "3.5", "-0.5", "1e100", "1e-7", "12"}, 6, 6},
		{"fixed", "DOUBLE(10,2)", []string{"0", "0.1"}, 6, 2},
		{name: "flag", definition: "BIT(1)", samples: []string{"0", "1"}},
		{name: "mask", definition: "BIT(64)", samples: []string{"0", "5", "18446744073709551615"}},
		{name: "yr", definition: "YEAR", samples: []string{"0", "1999", "2020"}},
		{name: "d", definition: "DATE", samples: dates},
		{name: "due", definition: "DATE NOT NULL", samples: dates[:5]},
		{name: "dt", definition: "DATETIME", samples: dateTimes},
		{name: "dt6", definition: "DATETIME(6)", samples: dateTimes},
		{name: "ts", definition: "TIMESTAMP NULL", samples: instants},
		{name: "ts3", definition: "TIMESTAMP(3) NULL", samples: instants},
		{name: "tm", definition: "TIME(2)", samples: []string{"'00:00:00'", "'09:30:00'", "'-01:02:03.45'", "'838:59:59'", "'23:59:59.99'"}},
		{name: "state", definition: "ENUM('new','Paid','已发货','2') COLLATE utf8mb4_general_ci", samples: []string{"1", "2", "3", "4", "0"}},
		{name: "tags", definition: "SET('a','b','é') COLLATE latin1_swedish_ci", samples: []string{"0", "1", "3", "7"}},
		{name: "doc", definition: "JSON", samples: []string{"'null'", "'[1]'"}},
		{name: "raw", definition: "VARBINARY(30)", samples: append([]string{"x'ff00'"}, basicTexts...)},
		{name: "code", definition: "CHAR(4) COLLATE utf8mb4_general_ci", samples: allTexts},
		collated("gbk", "gbk_chinese_ci", []string{"'中文'", "'a'"}),
		collated("turkish", "utf8mb4_turkish_ci", allTexts),
		collated("s", "utf8mb4_general_ci", allTexts),
		collated("s_bin", "utf8mb4_bin", allTexts),
		collated("s_uni", "utf8mb4_unicode_ci", allTexts),
		collated("s_520", "utf8mb4_unicode_520_ci", allTexts),
		collated("s3", "utf8_general_ci", basicTexts),
		collated("s3_bin", "utf8_bin", basicTexts),
		collated("s3_uni", "utf8_unicode_ci", basicTexts),
		collated("s1", "latin1_swedish_ci", latinTexts),
		collated("s1_bin", "latin1_bin", latinTexts),
		collated("sa", "ascii_general_ci", asciiTexts),
		collated("sa_bin", "ascii_bin", asciiTexts),
	}
	if has0900 {
		for _, name := range []string{"ai_ci", "as_ci", "as_cs", "bin"} {
			columns = append(columns, collated("s9_"+name, "utf8mb4_0900_"+name, allTexts))
		}
	}
	return columns
}

func (c *fixtureColumn) draw(random *rand.Rand) string {
	switch {
	case random.IntN(10) == 0 && !strings.HasSuffix(c.definition, "NOT NULL"):
		return "NULL"
	case c.whole == 0 || random.IntN(3) == 0:
		return c.samples[random.IntN(len(c.samples))]
	}
	number := []byte("0")
	if random.IntN(3) == 0 && !strings.HasSuffix(c.definition, "UNSIGNED") {
		number = []byte("-0")
	}
	for _, count := range []int{1 + random.IntN(c.whole), c.scale} {
		for range count {
			number = append(number, byte('0'+random.IntN(10)))
		}
		number = append(number, '.')
	}
	return strings.TrimRight(string(number), ".")
}

// session is a connection with the settings whose results an expression gives.
type session struct {
	conn    *sql.Conn
	zone    *time.Location
	has0900 bool
}

func newSession(t *testing.T, version string) *session {
	server := mysqltest.Start(t, version)
	conn, err := server.DB.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	zone, err := time.LoadLocation(zoneName)
	require.NoError(t, err)
	s := &session{conn, zone, version != "5.7" && version != "mariadb"}
	s.exec(t, "USE `"+server.NewDatabase(t)+"`; SET NAMES utf8mb4 COLLATE "+literalCollation+"; SET sql_mode = '', sql_log_bin = 0")
	s.exec(t, `INSERT INTO mysql.time_zone VALUES (9999, 'N'); INSERT INTO mysql.time_zone_name VALUES ('Test', 9999);
		INSERT INTO mysql.time_zone_transition_type VALUES (9999, 0, -18000, 0, 'EST'), (9999, 1, -14400, 1, 'EDT')`)
	var transitions []string
	for at := time.Date(1960, 1, 1, 0, 0, 0, 0, zone); at.Year() < 2037 || at.IsDST(); {
		_, at = at.ZoneBounds()
		transitions = append(transitions, fmt.Sprintf("(9999, %d, %t)", at.Unix(), at.IsDST()))
	}
	s.exec(t, "INSERT INTO mysql.time_zone_transition VALUES "+strings.Join(transitions, ",")+"; SET time_zone = 'Test'")
	return s
}

func (s *session) exec(t *testing.T, script string) {
	t.Helper()
	_, err := s.conn.ExecContext(t.Context(), script)
	require.NoError(t, err)
}

// query gives each row's values as text, with nil for NULL.
func (s *session) query(ctx context.Context, query string) ([][][]byte, []*sql.ColumnType, error) {
	rows, err := s.conn.QueryContext(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = rows.Close() }()
	types, err := rows.ColumnTypes()
	var all [][][]byte
	for err == nil && rows.Next() {
		values, targets := make([][]byte, len(types)), make([]any, len(types))
		for i := range values {
			targets[i] = &values[i]
		}
		all, err = append(all, values), rows.Scan(targets...)
	}
	if err != nil {
		return nil, nil, err
	}
	return all, types, rows.Err()
}

// table is a table on the server, and a copy of it. Its first column numbers the rows from 0.
type table struct {
	*session
	name    string
	columns []row.Column
	rows    *row.Batch
	// lazy allows one side alone to find a value out of range, as the server's versions differ in which operands they
	// skip, and in which overflows they notice.
	lazy bool
}

func (s *session) newFixture(t *testing.T, seed uint64, count int) *table {
	random, columns := rand.New(rand.NewPCG(seed, 0)), fixtureColumns(s.has0900)
	definitions := "id INT PRIMARY KEY"
	for _, c := range columns {
		definitions += ", " + c.name + " " + c.definition
	}
	tuples := make([]string, count)
	for id := range tuples {
		tuples[id] = fmt.Sprint(id)
		for _, c := range columns {
			tuples[id] += ", " + c.draw(random)
		}
	}
	s.exec(t, "SET time_zone = '+00:00'; CREATE TABLE t ("+definitions+"); INSERT INTO t VALUES ("+strings.Join(tuples, "), (")+")")
	return s.copyTable(t, "t")
}

var kindsByName = map[string]row.Kind{"tinyint": row.Int, "int": row.Int, "bigint": row.Int, "decimal": row.Decimal, "float": row.Float,
	"double": row.Double, "bit": row.Bit, "year": row.Year, "date": row.Date, "datetime": row.DateTime, "timestamp": row.Timestamp, "time": row.Time,
	"enum": row.Enum, "set": row.Set, "json": row.JSON, "varbinary": row.Binary, "char": row.Text, "varchar": row.Text}

func (s *session) copyTable(t *testing.T, name string) *table {
	described, _, err := s.query(t.Context(), `SELECT column_name, data_type, column_type, collation_name, is_nullable,
		IF(column_type LIKE '%,%' OR data_type = 'bit', numeric_precision, 0), COALESCE(numeric_scale, datetime_precision)
		FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = '`+name+`' ORDER BY ordinal_position`)
	require.NoError(t, err)
	copied := &table{session: s, name: name}
	var selected []string
	for _, d := range described {
		c := row.Column{Name: string(d[0]), Nullable: string(d[4]) == "YES", Type: row.Type{Kind: kindsByName[string(d[1])], Name: string(d[1]),
			Unsigned: strings.HasSuffix(string(d[2]), "unsigned"), Collation: string(d[3]), Charset: row.CharsetOf(string(d[3])),
			Length: digitsOf(string(d[5])), Scale: digitsOf(string(d[6]))}}
		copied.columns = append(copied.columns, c)
		switch c.Type.Kind {
		case row.Text:
			selected = append(selected, "CAST("+c.Name+" AS BINARY)")
		case row.Float:
			selected = append(selected, c.Name+" + 0e0")
		default:
			selected = append(selected, c.Name)
		}
	}
	s.exec(t, "SET time_zone = '+00:00'")
	values, _, err := s.query(t.Context(), "SELECT "+strings.Join(selected, ", ")+" FROM "+name+" ORDER BY id")
	require.NoError(t, err)
	s.exec(t, "SET time_zone = 'Test'")
	copied.rows = row.NewBatch(copied.columns)
	for _, tuple := range values {
		for i, text := range tuple {
			if text == nil {
				copied.rows.Columns[i].AppendNull()
			} else {
				require.NoError(t, copied.rows.Columns[i].AppendParsed(&copied.columns[i].Type, text))
			}
		}
	}
	return copied
}
