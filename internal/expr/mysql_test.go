package expr

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"daybook/internal/row"
	"daybook/test/helpers/mysqltest"
)

var (
	// The seed does not vary by commit. About one expression in 30,000 meets a fault of a server's own optimizer.
	seed        = flag.Uint64("expr.seed", 1, "the seed of the random rows and expressions")
	expressions = flag.Int("expr.count", 2000, "how many random expressions to try on each server")
)

func TestAgainstMySQL(t *testing.T) {
	for _, version := range mysqltest.Versions() {
		if version == "mariadb" || version == "9" {
			continue // expressions keep the meaning of 5.7 to 8.4 on every source, and these servers give some another
		}
		t.Run(version, func(t *testing.T) {
			s := newSession(t, version)
			fixture := s.newFixture(t, *seed, 120)
			t.Run("listed", fixture.testListed)
			t.Run("random", fixture.testRandom)
			t.Run("characters", s.testCharacters)
		})
	}
}

func listedExpressions(t testing.TB) (lines []string) {
	content, err := os.ReadFile("testdata/agreed.sql")
	require.NoError(t, err)
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "--") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func (tb *table) comparableTexts() (names []string) {
	for _, c := range tb.columns {
		if c.Type.Kind == row.Binary || c.Type.Kind == row.Text && findCollation(c.Type.Collation).known {
			names = append(names, c.Name)
		}
	}
	return names
}

// check compares an expression as a value and, if asked and that is an integer, as a condition.
func (tb *table) check(t *testing.T, text string, asCondition bool) error {
	t.Helper()
	e, err := Compile(text, tb.columns, Options{Zone: tb.zone})
	if err != nil {
		return err
	}
	if tb.agree(t, text, e); !asCondition || e.Type.Kind != row.Int {
		return nil
	}
	if e, err = CompileCondition(text, tb.columns, Options{Zone: tb.zone}); err == nil {
		tb.agree(t, text, e)
	}
	return err
}

func (tb *table) testListed(t *testing.T) {
	for _, line := range listedExpressions(t) {
		names := tb.comparableTexts()
		if !strings.Contains(line, "{s}") {
			names = names[:1]
		}
		for _, name := range names {
			if err := tb.check(t, strings.ReplaceAll(line, "{s}", name), true); err != nil {
				t.Errorf("%s is refused: %v", line, err)
			}
		}
	}
}

func (tb *table) testRandom(t *testing.T) {
	lazy := *tb
	lazy.lazy = true
	g := generator{Rand: rand.New(rand.NewPCG(*seed, 1)), columns: tb.comparableTexts()}
	starts, accepted := []string{"bool", "bool", "int", "exact", "text", "date", "double"}, 0
	for i := range *expressions {
		start := starts[i%len(starts)]
		if text := g.expression(start); strings.ContainsAny(strings.Trim(text, "()"), "( ") && lazy.check(t, text, start == "bool") == nil {
			accepted++
		}
	}
	if t.Logf("%d of %d expressions were accepted", accepted, *expressions); accepted < *expressions*2/3 {
		t.Error("too few expressions were compared")
	}
}

// testCharacters puts the characters of each collation in the server's order, and checks each against the next.
func (s *session) testCharacters(t *testing.T) {
	var tuples []string
	for r := rune(0); r < 0x20100; r++ {
		// Of the large blocks that have no case and are weighed by formula, a sample is enough.
		sampled := r >= 0x3400 && r < 0xA000 || r >= 0xAC00 && r < 0xF900 || r >= 0x10500
		if utf8.ValidRune(r) && !caseGrows(r) && (!sampled || r%61 == 0 || caseChanges(r)) {
			tuples = append(tuples, fmt.Sprintf("(x'%x')", string(r)))
		}
	}
	s.exec(t, "CREATE TABLE characters (c VARCHAR(1) COLLATE utf8mb4_bin); INSERT INTO characters VALUES "+strings.Join(tuples, ","))
	for name := range rules {
		if name == "binary" || strings.Contains(name, "0900") && !s.has0900 {
			continue
		}
		charset := row.CharsetOf(name)
		s.exec(t, strings.NewReplacer("{collation}", strings.Replace(name, "mb3", "", 1), "{charset}", charset, "{name}", name).Replace(`
			CREATE TEMPORARY TABLE sorted (id INT AUTO_INCREMENT PRIMARY KEY, a VARCHAR(4) COLLATE {collation});
			INSERT INTO sorted (a) SELECT c FROM characters WHERE BINARY CONVERT(CONVERT(c USING {charset}) USING utf8mb4) = BINARY c
				ORDER BY CONVERT(c USING {charset}) COLLATE {collation}, BINARY c;
			CREATE TEMPORARY TABLE next LIKE sorted; INSERT INTO next SELECT * FROM sorted;
			CREATE TABLE {name} (PRIMARY KEY (id)) SELECT sorted.id - 1 AS id, sorted.a, next.a AS b FROM sorted JOIN next ON next.id = sorted.id + 1;
			DROP TEMPORARY TABLE sorted, next`))
		tb := s.copyTable(t, name)
		if tb.rows.Len() < 127 {
			t.Fatalf("%s has only %d characters", name, tb.rows.Len())
		}
		for _, text := range []string{"CONCAT(a < b, a = b, a LIKE b, a < '')", "UPPER(a)", "LOWER(a)"} {
			require.NoError(t, tb.check(t, text+" /* "+name+" */", false))
		}
	}
}

func caseChanges(r rune) bool { return strings.ToUpper(string(r)) != strings.ToLower(string(r)) }

// caseGrows finds the letters whose other case takes more bytes. MySQL cuts such a result short.
func caseGrows(r rune) bool {
	return max(len(strings.ToUpper(string(r))), len(strings.ToLower(string(r)))) > utf8.RuneLen(r)
}
