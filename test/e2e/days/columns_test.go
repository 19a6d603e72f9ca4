package days_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
)

// textHolds compares a plain text partition with its lines.
func (s *site) textHolds(output, day string, want ...string) {
	s.t.Helper()
	content, err := os.ReadFile(s.Folder(output, day) + "/part-00000")
	require.NoError(s.t, err)
	if got := slices.Sorted(slices.Values(strings.Fields(string(content)))); !slices.Equal(got, want) {
		s.t.Errorf("%s on %s holds %q, want %q", output, day, got, want)
	}
}

var hiveColumn = regexp.MustCompile("(?m)^  `(\\w+)` ")

func TestTextColumnsKeepTheirPositions(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), "CREATE TABLE t (id INT PRIMARY KEY, a CHAR(2), b CHAR(2), c CHAR(2)); INSERT t VALUES (1, 'A', 'B', 'C');", `
lake: {format: text, text: {delimiter: ",", null_string: "-"}}
tables: [{match: t}, {match: t, also: true, as: marked, deletes: mark}]`)
	s.Run(t, "sync")
	days := rows(day1, day2, day3, day4)
	for i, step := range []struct{ script, plain, marked string }{
		{"ALTER TABLE t MODIFY c CHAR(2) FIRST", "1,A,B,C", "1,A,B,C,false"},
		{"ALTER TABLE t DROP a, ADD d CHAR(2) DEFAULT 'D' FIRST", "1,-,B,C,D", "1,-,B,C,false,D"},
		{"ALTER TABLE t CHANGE b c CHAR(2), CHANGE c b CHAR(2)", "1,-,B,C,D", "1,-,B,C,false,D"},
		{`CREATE TABLE _t_new (e CHAR(2), d CHAR(2), b CHAR(2), c CHAR(2), id INT PRIMARY KEY);
			INSERT _t_new SELECT 'E', d, b, c, id FROM t; RENAME TABLE t TO _t_old, _t_new TO t`, "1,-,B,C,D,E", "1,-,B,C,false,D,E"},
	} {
		s.exec(step.script)
		s.Run(t, "sync", days[i])
		s.textHolds("t", days[i], step.plain)
		s.textHolds("marked", days[i], step.marked)
	}
	s.rebuildsAlike(daybooktest.Contents(t, s.Root+"/"+s.database), days...)

	const day5 = "2020-06-18"
	s.ConfigureYAML(t, "tables: [{match: t, columns: [e, b, id], mask: {b: redact}}, {match: t, also: true, as: marked}]")
	s.Run(t, "sync", day5)
	s.textHolds("t", day5, "1,-,-,***,-,E")
	s.textHolds("marked", day5, "1,-,-,***,-,-,E")
	var names []string
	for _, match := range hiveColumn.FindAllStringSubmatch(s.Run(t, "hive-ddl").Stdout, 6) {
		names = append(names, match[1])
	}
	if want := rows("id", "a", "c", "b", "d", "e"); !slices.Equal(names, want) {
		t.Errorf("Hive's table has the columns %q, want %q", names, want)
	}
}

func TestAColumnAddedWithADefaultChangesEveryRow(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		alters := map[string]string{
			"implicit":  "ADD c INT NOT NULL",
			"clock":     "ADD c DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP",
			"derived":   "ADD c INT AS (id * 2) STORED",
			"converted": "ADD c CHAR(1) DEFAULT 'x', MODIFY v VARCHAR(5)",
			"masked":    "ADD pin INT DEFAULT 5",
		}
		var create, change string
		for table, alter := range alters {
			create += "CREATE TABLE " + table + " LIKE t; INSERT " + table + " SELECT * FROM t;"
			change += "ALTER TABLE " + table + " " + alter + ";"
		}
		s := newSite(t, version, "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT t VALUES (1, 1), (2, 1);"+create, `
tables:
  - {match: "mask*", strategy: changed, mask: {pin: redact}, optional: true}
  - {match: "*", strategy: changed}
  - {match: t, also: true, as: log, strategy: changelog}
  - {match: t, also: true, as: new, strategy: incremental}`)
		s.Run(t, "sync", day1)
		s.exec(change + `INSERT t VALUES (3, 1); DELETE FROM t WHERE id = 1; ALTER TABLE t ADD c ENUM('x', 'y') NOT NULL;
			UPDATE t SET c = 'y' WHERE id = 2; INSERT t VALUES (4, 1, 'y');`)
		s.Run(t, "sync", day2)
		for _, table := range rows("t", "implicit", "clock", "derived", "converted") {
			s.equalsSource(table, day2)
		}
		s.holds("masked", day2, "1 1 ***", "2 1 ***")
		s.holds("new", day2, "3 1 x", "4 1 y")
		log, _ := inLogOrder(t, s.Rows(t, "log", day2), 0)
		got := lines(log.Only(t, "id", "c", "_op"))
		if len(got) == 6 {
			slices.Sort(got[2:4])
		}
		if want := rows("3 x insert", "1 x delete", "2 x update", "3 x update", "2 y update", "4 y insert"); !slices.Equal(got, want) {
			t.Errorf("the changelog holds %q, want %q", got, want)
		}

		// A column of NULLs changes no row, and the next day does not repeat the last.
		s.exec("ALTER TABLE t ADD nothing INT;")
		s.Run(t, "sync", day3)
		for _, output := range rows("t", "log", "implicit", "clock", "converted") {
			s.holds(output, day3)
		}
	})
}
