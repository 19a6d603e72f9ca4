package hive_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"daybook/test/helpers/daybooktest"
)

func TestVerifyComparesHiddenColumnsWithoutPrintingThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, daybooktest.Local, `
		CREATE TABLE users (id INT PRIMARY KEY, password TEXT, note TEXT, state TINYINT(1), phone TEXT, name TEXT) CHARSET utf8mb4;
		INSERT INTO users VALUES (1, 'SECRET-a', 'plain', 1, 'SECRET-1', 'SECRET-b'), (2, 'SECRET-\tc', 'a\tb\nc\\', 2, 'SECRET-2\t2', NULL),
			(3, 'SECRET-d\nSECRET-e', NULL, 0, NULL, 'SECRET-f\nSECRET-g');
		CREATE TABLE kinds (n BIGINT, money DECIMAL(9,2), d DOUBLE, born DATE, at DATETIME(3), stamp TIMESTAMP NULL, span TIME(2),
			y YEAR, one BIT(1), bits BIT(16), b VARBINARY(4), gbk CHAR(2) CHARSET gbk);
		INSERT INTO kinds VALUES (-5, 1.5, 1e23, '2020-06-14', '2020-06-14 10:00:00.12', '2020-06-14 10:00:00', '01:02:03', 2020, 1, 258, x'00ff', '中文');
		CREATE TABLE plain (state TINYINT(1), note TEXT, born DATE);
		INSERT INTO plain VALUES (2, 'a\tb\nc\\', '0000-00-00'), (0, NULL, NULL)`, `
mask_key: `+maskKey+`
lake: {format: text}
tables:
  - {match: users, exclude_columns: [password], mask: {phone: hash, name: redact}}
  - match: kinds
    mask: {n: hash, money: hash, d: hash, born: hash, at: hash, stamp: hash, span: hash, y: hash, one: hash, bits: hash, b: hash, gbk: hash}
  - {match: plain}`)
	s.Run(t, "sync", day1)
	verify := func(code int, table, content string) string {
		t.Helper()
		folder := t.TempDir()
		put(t, filepath.Join(folder, "part-m-00000"), []byte(content))
		result := s.Expect(t, code, "verify", "--day", day1, "--against", folder, table)
		daybooktest.Omits(t, result.Stdout+result.Stderr, secret)
		return result.Stdout
	}

	const listed = "1\tplain\ttrue\tSECRET-1\tSECRET-b\n" +
		"3\t\\N\tfalse\t\\N\tSECRET-f\nSECRET-g\n" +
		"2\ta\tb\nc\\\ttrue\tSECRET-2\t2\t\\N\n"
	const all = "2\tSECRET-\tc\ta\tb\nc\\\t2\tSECRET-2\t2\t\\N\n" +
		"3\tSECRET-d\nSECRET-e\t\\N\t0\t\\N\tSECRET-f\nSECRET-g\n" +
		"1\tSECRET-a\tplain\t1\tSECRET-1\tSECRET-b\n"
	for _, content := range []string{listed, all} {
		daybooktest.Mentions(t, verify(0, "users", content), "users: equal, 3 rows (without the values of name)")
		otherPhone := verify(3, "users", strings.Replace(content, "SECRET-1", "SECRET-9", 1))
		daybooktest.Mentions(t, otherPhone, "1 of 3 rows only in Daybook, 1 of 3 only in the files", "only in the files: 1\tplain\t", "\t?\t*** at part-m-00000:")
		otherNote := verify(3, "users", strings.Replace(content, "a\tb", "a\tx", 1))
		daybooktest.Mentions(t, otherNote, "1 of 3 rows only in Daybook, 1 of 3 only in the files")
	}
	for _, misshapen := range []string{
		"SECRET-a\t1\tplain\ttrue\tSECRET-1\tSECRET-b\tSECRET-h\n",
		"1\tSECRET-a\ttrue\tplain\tSECRET-1\n",
		"1\tSECRET-1\n",
		"SECRET-i\n" + listed + "4\tSECRET-j\ttrue\tSECRET-k\tSECRET-l\n",
	} {
		daybooktest.Mentions(t, verify(3, "users", misshapen), "DIFFERS")
	}

	verify(0, "kinds", "-5\t1.50\t9.999999999999999E22\t2020-06-14\t2020-06-14 10:00:00.12\t2020-06-14 10:00:00.0\t01:02:03\t2020\ttrue\t01 02\t00 ff\t中文\n")

	const plain = "true\ta\tb\nc\\\t\\N\nfalse\t\\N\t\\N\n"
	daybooktest.Mentions(t, verify(0, "plain", plain), "equal, 2 rows\n")
	verify(0, "plain", strings.NewReplacer("true", "2", "false", "0").Replace(plain))
	daybooktest.Mentions(t, verify(3, "plain", strings.NewReplacer("true", "1", "false", "0").Replace(plain)), "only in the files: 1\ta\tb\n")
	s.Run(t, "verify", "--day", day1, "--against", s.Root)

	// The state still holds in clear what is hidden from here on.
	s.ConfigureYAML(t, "tables: [{match: plain, mask: {note: hash}}]")
	daybooktest.Omits(t, verify(3, "plain", "true\tSECRET-m\t\\N\n"), "a\tb")
}

// The state holds the values in clear until the service next runs, and verify lists rows by their keys.
func TestVerifyListsNoValueThatWasHiddenSinceTheLastRun(t *testing.T) {
	t.Parallel()
	s := newSite(t, daybooktest.Local, `
		CREATE TABLE keyed (phone VARCHAR(20) PRIMARY KEY, n INT); INSERT INTO keyed VALUES ('SECRET-1', 1), ('SECRET-2', 2);
		CREATE TABLE keyless (phone VARCHAR(20), n INT); INSERT INTO keyless SELECT * FROM keyed`, "mask_key: "+maskKey)
	s.Run(t, "sync", day1)
	s.server.Exec(t, s.database, `SET sql_log_bin = 0;
		UPDATE keyed SET phone = 'SECRET-3', n = 3 WHERE n = 1; UPDATE keyless SET phone = 'SECRET-3', n = 3 WHERE n = 1`)
	daybooktest.Mentions(t, s.Expect(t, 3, "verify").Stdout, "SECRET-1", "SECRET-3")

	for _, hiding := range []string{"mask: {phone: hash}", "mask: {phone: redact}", "exclude_columns: [phone]", "columns: [n]"} {
		s.ConfigureYAML(t, "tables: [{match: '*', "+hiding+"}]")
		result := s.Expect(t, 3, "verify")
		daybooktest.Mentions(t, result.Stdout, ".keyed: DIFFERS", ".keyless: DIFFERS", "only in the lake: ")
		daybooktest.Omits(t, result.Stdout+result.Stderr, secret)
	}
}

func TestTheCommandThatVerifyPrintsCanBePasted(t *testing.T) {
	t.Parallel()
	const table = "`it's $(exit 1) *`"
	s := newSite(t, daybooktest.Local, "CREATE TABLE "+table+" (id INT PRIMARY KEY)", "{}")
	s.Run(t, "sync")
	s.server.Exec(t, s.database, "SET sql_log_bin = 0; INSERT INTO "+table+" VALUES (1)")
	printed := strings.Split(s.Expect(t, 3, "verify").Stderr, "`")[1]

	shell := exec.Command("sh", "-c", `daybook() { "$0" -c "$CONFIG" "$@"; }; `+printed, daybooktest.Binary(t))
	shell.Env = append(os.Environ(), "CONFIG="+s.ConfigFile())
	if said, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", printed, err, said)
	}
	s.Run(t, "verify")
}
