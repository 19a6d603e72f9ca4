package row

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"daybook/test/helpers/mysqltest"
)

func TestAgainstServer(t *testing.T) {
	for _, version := range mysqltest.Versions() {
		t.Run(version, func(t *testing.T) {
			s := startSession(t, version)
			t.Run("charsets", s.testCharsets)
			t.Run("spelling", s.testSpelling)
			t.Run("widening", s.testWidening)
		})
	}
}

// laxMode lets a column hold all that it ever can.
const laxMode = "ALLOW_INVALID_DATES"

// session is one connection that shows values exactly as the text protocol carries them.
type session struct{ conn *client.Conn }

func startSession(t *testing.T, version string) *session {
	server := mysqltest.Start(t, version)
	conn, err := client.Connect(fmt.Sprintf("127.0.0.1:%d", server.Port), "root", "", server.NewDatabase(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	s := &session{conn}
	s.exec(t, "SET NAMES utf8mb4; SET sql_log_bin = 0, character_set_results = NULL, time_zone = '+00:00'")
	return s
}

func (s *session) try(script string) error {
	for statement := range strings.SplitSeq(script, ";") {
		if _, err := s.conn.Execute(statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) exec(t *testing.T, script string) {
	t.Helper()
	if err := s.try(script); err != nil {
		t.Fatalf("%v in %.300s", err, script)
	}
}

// eachPair visits the rows of a query of two columns. A NULL is nil.
func (s *session) eachPair(t *testing.T, query string, visit func(a, b []byte)) {
	t.Helper()
	result, err := s.conn.Execute(query)
	if err != nil {
		t.Fatalf("%v in %.300s", err, query)
	}
	defer result.Close()
	for _, packet := range result.RowDatas {
		var pair [2][]byte
		for i := range pair {
			value, null, size, err := mysql.LengthEncodedString(packet)
			if err != nil {
				t.Fatal(err)
			}
			if packet = packet[size:]; !null {
				pair[i] = append([]byte{}, value...)
			}
		}
		visit(pair[0], pair[1])
	}
}

// fill makes the table t anew, with these SQL values in its column c.
func (s *session) fill(t *testing.T, typ *Type, values []string) {
	t.Helper()
	rows := make([]string, len(values))
	for i, value := range values {
		rows[i] = fmt.Sprintf("(%d, %s)", i, value)
	}
	s.exec(t, "SET sql_mode = '"+laxMode+"'; DROP TEMPORARY TABLE IF EXISTS t; CREATE TEMPORARY TABLE t (id INT PRIMARY KEY, c "+
		definition(typ)+"); INSERT INTO t VALUES "+strings.Join(rows, ","))
}

// read gives the column c as a vector, and each value as the server prints it.
func (s *session) read(t *testing.T, typ *Type) (*Vector, []string) {
	t.Helper()
	stored, printed := "c", "c"
	switch typ.Kind {
	case Float, Double:
		stored = "c * 1e0"
	case Bit:
		printed = "c + 0"
	case Text:
		printed = "CONVERT(c USING utf8mb4)"
	case Enum, Set:
		printed = "CONVERT(c USING utf8mb4)"
		stored = printed
	default:
	}
	v := new(Vector)
	v.Reset(typ)
	var texts []string
	s.eachPair(t, "SELECT "+stored+", "+printed+" FROM t ORDER BY id", func(value, text []byte) {
		texts = append(texts, string(text))
		if value == nil {
			v.AppendNull()
		} else if err := v.AppendParsed(typ, value); err != nil {
			t.Fatalf("%s: %q: %v", definition(typ), value, err)
		}
	})
	return v, texts
}

func definition(t *Type) string {
	text := t.Name
	switch {
	case t.Labels != nil:
		text += "('" + strings.Join(t.Labels, "','") + "')"
	case t.Kind == DateTime || t.Kind == Timestamp || t.Kind == Time:
		text += fmt.Sprintf("(%d)", t.Scale)
	case t.Length > 0 && (t.Kind == Decimal || t.Kind == Float || t.Kind == Double):
		text += fmt.Sprintf("(%d,%d)", t.Length, t.Scale)
	case t.Length > 0:
		text += fmt.Sprintf("(%d)", t.Length)
	}
	if t.Unsigned {
		text += " unsigned"
	}
	if t.Collation != "" {
		text += " COLLATE " + t.Collation
	}
	return text + " NULL"
}
