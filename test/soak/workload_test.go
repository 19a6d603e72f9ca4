package soak

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

// Every write gives a row a new stamp, so the stamps alone tell which rows a day has changed. The ledger's
// changelog must show each revision of each row.
const schema = `
CREATE TABLE accounts (id INT PRIMARY KEY, stamp BIGINT NOT NULL, memo VARCHAR(300));
CREATE TABLE ledger (id INT PRIMARY KEY, stamp BIGINT NOT NULL, revision INT NOT NULL DEFAULT 0);
CREATE TABLE visits (id INT NOT NULL, stamp BIGINT NOT NULL, page VARCHAR(40));
CREATE TABLE prices (id INT PRIMARY KEY, stamp BIGINT NOT NULL, price DECIMAL(12,3));`

const (
	routes = `
tables:
  - {match: "*", strategy: full}
  - {match: accounts, also: true, as: accounts_changed, strategy: changed}
  - {match: accounts, also: true, as: accounts_new, strategy: incremental}
  - {match: accounts, also: true, as: accounts_log, strategy: changelog}
  - {match: ledger, also: true, as: ledger_log, strategy: changelog}
  - {match: visits, also: true, as: visits_new, strategy: incremental}
  - {match: visits, also: true, as: visits_log, strategy: changelog}`
	keys = 600
)

var tables = []string{"accounts", "ledger", "visits", "prices"}

// contents is what MySQL held at one position, by table.
type contents struct {
	tables map[string]oracle.Table
	// additions counts the columns that have been added to accounts. Each has changed every row.
	additions int
}

// workload is the database's only writer, so between two of its steps MySQL stands at a known position.
type workload struct {
	db       *sql.DB
	database string
	random   *rand.Rand

	// Whoever holds the lock keeps the database still.
	sync.Mutex
	stamp        int64
	edits        int
	added, round bool
	// seen has the contents at each GTID set since watch. It is nil while no cut is expected.
	seen      map[string]contents
	additions int
}

// startWorkload fills a new database, and writes to it until the test ends.
func startWorkload(t *testing.T, server *mysqltest.Server, seed uint64) *workload {
	w := &workload{database: server.NewDatabase(t), random: rand.New(rand.NewPCG(seed, 1))}
	server.Exec(t, w.database, schema)
	var err error
	w.db, err = server.Open(w.database)
	require.NoError(t, err)
	w.db.SetMaxOpenConns(1)
	for _, table := range tables {
		_, err = w.db.Exec(w.put(table, 0, keys/2))
		require.NoError(t, err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for t.Context().Err() == nil {
			pause, err := w.step(t)
			if err != nil && t.Context().Err() == nil {
				t.Errorf("the workload failed: %v", err)
				return
			}
			time.Sleep(pause)
		}
	})
	t.Cleanup(func() {
		running.Wait()
		_ = w.db.Close()
	})
	return w
}

func (w *workload) step(t *testing.T) (pause time.Duration, err error) {
	w.Lock()
	defer w.Unlock()
	if _, err := w.db.Exec(w.script()); err != nil {
		return 0, err
	}
	if w.seen == nil {
		return 15 * time.Millisecond, nil
	}
	return 200 * time.Millisecond, w.record(t)
}

// script is one transaction, or one schema change.
func (w *workload) script() string {
	if w.random.IntN(120) == 0 {
		w.edits++
		return w.schemaChange()
	}
	statements := []string{"BEGIN"}
	for range 1 + w.random.IntN(4) {
		statements = append(statements, w.write())
	}
	if w.random.IntN(20) == 0 {
		return strings.Join(append(statements, "ROLLBACK"), ";")
	}
	return strings.Join(append(statements, "COMMIT"), ";")
}

func (w *workload) schemaChange() string {
	switch w.random.IntN(5) {
	case 0:
		return "TRUNCATE prices"
	case 1: // Rounding is not in the log, and so calls for a re-read.
		if w.round = !w.round; w.round {
			return "ALTER TABLE prices MODIFY price DECIMAL(12,1)"
		}
		return "ALTER TABLE prices MODIFY price DECIMAL(12,3)"
	}
	if w.added = !w.added; w.added {
		w.additions++
		return fmt.Sprintf("ALTER TABLE accounts ADD tier INT NOT NULL DEFAULT %d AFTER stamp", w.edits)
	}
	return "ALTER TABLE accounts DROP tier"
}

func (w *workload) write() string {
	table, first, count := tables[w.random.IntN(len(tables))], w.random.IntN(keys), 1+w.random.IntN(4)
	if w.random.IntN(25) == 0 {
		count = 150
	}
	w.stamp++
	where := fmt.Sprintf(" WHERE id >= %d AND id < %d", first, first+count)
	switch kind := w.random.IntN(10); {
	case kind < 4:
		return w.put(table, first, count)
	case kind < 7 && table == "ledger":
		return fmt.Sprintf("UPDATE ledger SET stamp = %d, revision = revision + 1", w.stamp) + where
	case kind < 7:
		return fmt.Sprintf("UPDATE %s SET stamp = %d", table, w.stamp) + where
	case kind == 7 && table == "accounts":
		return fmt.Sprintf("UPDATE IGNORE accounts SET id = %d, stamp = %d WHERE id = %d", w.random.IntN(keys), w.stamp, first)
	case table == "visits": // It may leave one of two equal rows.
		return "DELETE FROM visits" + where + fmt.Sprintf(" LIMIT %d", 3*count)
	}
	return "DELETE FROM " + table + where
}

func (w *workload) put(table string, first, count int) string {
	var rows []string
	for id := first; id < first+count; id++ {
		value := "0"
		switch table {
		case "accounts":
			value = fmt.Sprintf("REPEAT('日%d', %d)", id%10, w.random.IntN(100))
		case "visits":
			value = "'/home'"
		case "prices":
			value = fmt.Sprintf("%d.%03d", id, w.random.IntN(1000))
		}
		rows = append(rows, fmt.Sprintf("(%d, %d, %s)", id, w.stamp, value))
	}
	if table == "visits" {
		rows = append(rows, rows[0])
	}
	third := map[string]string{"accounts": "memo", "ledger": "revision", "visits": "page", "prices": "price"}[table]
	return fmt.Sprintf("INSERT IGNORE INTO %s (id, stamp, %s) VALUES %s", table, third, strings.Join(rows, ","))
}

func (w *workload) record(t *testing.T) error {
	var position string
	if err := w.db.QueryRow("SELECT @@global.gtid_executed").Scan(&position); err != nil {
		return err
	}
	held := contents{tables: map[string]oracle.Table{}, additions: w.additions}
	for _, table := range tables {
		var err error
		if held.tables[table], err = (oracle.Query{Database: w.database, Table: table}).Run(t.Context(), w.db); err != nil {
			return err
		}
	}
	w.seen[position] = held
	return nil
}

// watch has the contents recorded at every position from here on, since a cut may fall at any of them.
func (w *workload) watch(t *testing.T) {
	w.Lock()
	defer w.Unlock()
	w.seen = map[string]contents{}
	require.NoError(t, w.record(t))
}

// at ends the watch, and gives what MySQL held at a GTID set.
func (w *workload) at(t *testing.T, position string) contents {
	w.Lock()
	defer w.Unlock()
	held := w.seen[position]
	if w.seen = nil; held.tables == nil {
		t.Fatalf("the day was cut at %s, where MySQL never stood after sync was started", position)
	}
	return held
}
