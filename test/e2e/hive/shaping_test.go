package hive_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/hive"
	"daybook/test/helpers/lakefs"
	"daybook/test/helpers/oracle"
)

// secret starts each value that is left out, masked, or in a row that the filter never lets through.
const secret, maskKey = "SECRET-", "a key"

const shapedTables = `
mask_key: ` + maskKey + `
log: {level: debug}
tables:
  - match: orders
    where: "amount > 0 AND (city LIKE 'b%' OR city IN ('上海', NULL)) AND password <> ''"
    computed: {tax: "amount * 0.1", tier: "CASE WHEN amount BETWEEN 1 AND 50 THEN 'small' ELSE UPPER(city) END"}
    mask: {phone: hash, name: redact}
    exclude_columns: [password]
  - {match: orders, also: true, as: orders_log, strategy: changelog}
  - {match: logins, mask: {email: hash}}
  - {match: tokens, columns: [uses]}
  - {match: notes, exclude_columns: [body]}`

func newShapedSite(t *testing.T) *site {
	return newSite(t, daybooktest.Local, `
		CREATE TABLE orders (id INT PRIMARY KEY, amount DECIMAL(16,2), city VARCHAR(20), phone VARCHAR(20), name TEXT, password TEXT)
			CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
		CREATE TABLE logins (email VARCHAR(40) PRIMARY KEY, visits INT);
		CREATE TABLE tokens (token VARCHAR(40) PRIMARY KEY, uses INT);
		CREATE TABLE notes (n INT, body TEXT);
		CREATE TABLE uncaptured (body TEXT);
		INSERT INTO orders VALUES (1, 10.05, 'Beijing', 'SECRET-1', 'SECRET-2', 'SECRET-3'), (2, 99.99, '上海', NULL, NULL, 'SECRET-4'),
			(3, 0, 'Baoding', 'SECRET-5', 'SECRET-6', 'SECRET-7'), (4, 5, 'SECRET-8', '', '', 'x'), (5, NULL, 'bSECRET-9', '', '', 'x');
		INSERT INTO logins VALUES ('SECRET-a', 1), ('SECRET-b', 2);
		INSERT INTO tokens VALUES ('SECRET-c', 1), ('SECRET-d', 1);
		INSERT INTO notes VALUES (1, 'SECRET-e'), (1, 'SECRET-f')`, shapedTables)
}

// secondDay moves rows into and out of the filter, and writes secrets in each way that the log can carry them.
const secondDay = `
	UPDATE orders SET amount = 60 WHERE id = 3;
	UPDATE orders SET amount = -1, city = 'SECRET-10' WHERE id = 2;
	UPDATE orders SET password = 'SECRET-11', phone = 'SECRET-12' WHERE id = 1;
	INSERT INTO orders VALUES (6, 0.01, 'BÉNGBU', 'SECRET-13', 'SECRET-14', 'SECRET-15'), (7, 1, 'SECRET-16', '', '', 'x');
	DELETE FROM orders WHERE id = 4;
	UPDATE logins SET email = 'SECRET-g' WHERE visits = 1;
	DELETE FROM tokens WHERE token = 'SECRET-c';
	DELETE FROM notes WHERE body = 'SECRET-e';
	INSERT INTO uncaptured VALUES ('SECRET-h');
	XA START 'x'; INSERT INTO tokens VALUES ('SECRET-i', 3); XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x';
	SET binlog_format = STATEMENT; INSERT INTO notes VALUES (2, 'SECRET-j');`

func TestShapedRowsEqualMySQLsAndNoSecretLands(t *testing.T) {
	t.Parallel()
	s := newShapedSite(t)
	searchTopics := s.feedKafka("orders", "orders_log", "logins", "tokens", "notes")
	for _, day := range []string{day1, day2} {
		if day == day2 {
			s.exec(secondDay)
		}
		s.Run(t, "sync", day)
		s.exec(`CREATE OR REPLACE VIEW want AS SELECT id, amount, city, phone, IF(name IS NULL, NULL, '***') AS name, amount * 0.1 AS tax,
			CASE WHEN amount BETWEEN 1 AND 50 THEN 'small' ELSE UPPER(city) END AS tier
			FROM orders WHERE amount > 0 AND (city LIKE 'b%' OR city IN ('上海', NULL)) AND password <> ''`)
		want := s.selected("want")
		if len(want.Rows) < 2 {
			t.Fatalf("the filter passes %d rows", len(want.Rows))
		}
		oracle.Same(t, "orders on "+day, hashed(want, 3), s.Rows(t, "orders", day))
		oracle.Same(t, "logins on "+day, hashed(s.selected("logins"), 0), s.Rows(t, "logins", day))
		oracle.Same(t, "tokens on "+day, s.selected("tokens").Only(t, "uses"), s.Rows(t, "tokens", day))
		oracle.Same(t, "notes on "+day, s.selected("notes").Only(t, "n"), s.Rows(t, "notes", day))
		s.searchLake()
	}

	s.ConfigureYAML(t, "lake: {format: text, compression: lzo}")
	s.Run(t, "rebuild", "--replace", day2)
	s.exec("SET sql_log_bin = 0; UPDATE logins SET visits = 9; INSERT INTO tokens VALUES ('SECRET-k', 4)")
	printed := s.Expect(t, 3, "verify").Stdout + s.Run(t, "reread", "--all").Stdout + s.Run(t, "hive-ddl").Stdout + string(s.Status(t).JSON)
	s.searchLake()
	searchTopics()
	holdsNoSecret(t, "what the commands print", printed+s.Log())
}

func hashed(table oracle.Table, column int) oracle.Table {
	for _, row := range table.Rows {
		if row[column].Kind != oracle.Null {
			mac := hmac.New(sha256.New, []byte(maskKey))
			mac.Write([]byte(row[column].Text))
			row[column].Text = hex.EncodeToString(mac.Sum(nil))
		}
	}
	return table
}

// searchLake decodes every file, the state's too. A value that may land shows that the search sees into them.
func (s *site) searchLake() {
	s.t.Helper()
	files, err := lakefs.Files(s.Root)
	require.NoError(s.t, err)
	var state, published string
	for _, file := range files {
		content := read(s.t, file)
		decoded := file + string(content)
		if bytes.HasPrefix(content, []byte("PAR1")) {
			table, err := oracle.ReadFile(file)
			require.NoError(s.t, err)
			for _, row := range table.Rows {
				for _, value := range row {
					decoded += "<" + value.Text + ">"
				}
			}
		} else if strings.HasSuffix(file, ".lzo") {
			decoded += string(hive.Lzop(s.t, content, "-d"))
		}
		if holdsNoSecret(s.t, file, decoded); strings.HasPrefix(file, s.StateFolder()) {
			state += decoded
		} else {
			published += decoded
		}
	}
	if !strings.Contains(state, "<Beijing>") || !strings.Contains(published, "<Beijing>") {
		s.t.Error("the search does not see a value that is there")
	}
}

// holdsNoSecret looks for one as it is, in hex, and in base64 at each alignment.
func holdsNoSecret(t *testing.T, where, content string) {
	t.Helper()
	spellings := []string{secret, fmt.Sprintf("%x", secret), fmt.Sprintf("%X", secret)}
	for skipped := range 3 {
		spellings = append(spellings, base64.RawStdEncoding.EncodeToString([]byte(secret[skipped:]))[:6])
	}
	for _, spelling := range spellings {
		if at := strings.Index(content, spelling); at >= 0 {
			t.Errorf("%s holds %q", where, content[max(0, at-80):min(len(content), at+20)])
		}
	}
}

func TestAnExpressionOutsideTheSubsetIsRefusedAtStart(t *testing.T) {
	t.Parallel()
	s := newSite(t, daybooktest.Local, "CREATE TABLE t (id INT PRIMARY KEY)", `tables: [{match: t, where: "id > RAND()"}]`)
	daybooktest.Mentions(t, strings.ToUpper(s.Expect(t, 2, "sync", day1).Stderr), "RAND")
}
