package days_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/oracle"
)

const (
	accounts = 1000
	tellers  = 3

	// Each transfer moves money from checking to savings, and is noted in the ledger. It also adds a row to
	// coins, which has no key and many equal rows, and counts itself in tally, which has no key either.
	bankSchema = `
		CREATE TABLE checking (id INT PRIMARY KEY, balance INT NOT NULL DEFAULT 0);
		CREATE TABLE savings LIKE checking;
		CREATE TABLE ledger (id BIGINT PRIMARY KEY, payer INT, payee INT, amount INT);
		CREATE TABLE coins (amount INT);
		CREATE TABLE tally (transfers INT); INSERT tally VALUES (0);
		INSERT checking (id) SELECT n FROM ` + thousand + `; INSERT savings SELECT * FROM checking;`
	bankTables = `
tables:
  - {match: "*"}
  - {match: ledger, also: true, as: ledger_new, strategy: incremental}`

	digits   = "(SELECT 0 d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	thousand = "(SELECT a.d * 100 + b.d * 10 + c.d n FROM " + digits + " a, " + digits + " b, " + digits + " c) thousand"
)

// bank runs transfers until the test ends, and knows between which times each was committed.
type bank struct {
	*site
	mutex     sync.Mutex
	transfers []span // by ledger id
	committed int
}

type span struct{ began, ended time.Time }

func openBank(t *testing.T, version string) *bank {
	b := &bank{site: newSite(t, version, bankSchema, bankTables)}
	pool, err := b.server.Open(b.database)
	require.NoError(t, err)
	var group errgroup.Group
	for teller := range uint64(tellers) {
		random := rand.New(rand.NewPCG(teller, 0))
		group.Go(func() error {
			for pace := time.Tick(10 * time.Millisecond); t.Context().Err() == nil; <-pace {
				id := b.begin()
				if _, err := pool.ExecContext(context.Background(), fmt.Sprintf(`BEGIN;
					UPDATE checking SET balance = balance - %[4]d WHERE id = %[2]d; UPDATE savings SET balance = balance + %[4]d WHERE id = %[3]d;
					INSERT ledger VALUES (%[1]d, %[2]d, %[3]d, %[4]d); INSERT coins VALUES (%[4]d); UPDATE tally SET transfers = transfers + 1;
					COMMIT`, id, random.IntN(accounts), random.IntN(accounts), 1+random.IntN(5))); err != nil {
					return err
				}
				b.end(id)
			}
			return nil
		})
	}
	t.Cleanup(func() {
		require.NoError(t, group.Wait())
		require.NoError(t, pool.Close())
	})
	b.awaitTransfers()
	return b
}

func (b *bank) begin() (id int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.transfers = append(b.transfers, span{began: time.Now()})
	return len(b.transfers) - 1
}

func (b *bank) end(id int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.transfers[id].ended = time.Now()
	b.committed++
}

func (b *bank) awaitTransfers() {
	count := func() int {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		return b.committed
	}
	goal := count() + 50
	daybooktest.Await(b.t, "more transfers", func() bool { return count() >= goal })
}

func (b *bank) numbers(output, day string) (numbers [][]int) {
	for _, row := range b.Rows(b.t, output, day).Rows {
		values := make([]int, len(row))
		for i, value := range row {
			var err error
			values[i], err = strconv.Atoi(value.Text)
			require.NoError(b.t, err)
		}
		numbers = append(numbers, values)
	}
	return numbers
}

// audit checks that all of a day's tables show the transfers in its ledger, and that these are the transfers
// committed by some moment of the cut's span.
func (b *bank) audit(day string, cut span) {
	t := b.t
	t.Helper()
	ledger, landed := b.numbers("ledger", day), map[int]bool{}
	want := map[string]map[int]int{"checking": {}, "savings": {}, "coins": {}}
	for _, transfer := range ledger {
		id, payer, payee, amount := transfer[0], transfer[1], transfer[2], transfer[3]
		landed[id] = true
		want["checking"][payer] -= amount
		want["savings"][payee] += amount
		want["coins"][amount]++
	}
	for _, table := range []string{"checking", "savings"} {
		balances := b.numbers(table, day)
		for _, account := range balances {
			if id, balance := account[0], account[1]; balance != want[table][id] {
				t.Fatalf("%s on %s: account %d has %d, and the ledger says %d", table, day, id, balance, want[table][id])
			}
		}
		if len(balances) != accounts {
			t.Errorf("%s on %s has %d accounts", table, day, len(balances))
		}
	}
	coins := map[int]int{}
	for _, coin := range b.numbers("coins", day) {
		coins[coin[0]]++
	}
	if !maps.Equal(coins, want["coins"]) {
		t.Errorf("the coins on %s are %v, and the ledger says %v", day, coins, want["coins"])
	}
	b.holds("tally", day, strconv.Itoa(len(ledger)))

	b.mutex.Lock()
	defer b.mutex.Unlock()
	for id, transfer := range b.transfers {
		if landed[id] && transfer.began.After(cut.ended) || !landed[id] && !transfer.ended.IsZero() && transfer.ended.Before(cut.began) {
			t.Fatalf("transfer %d of %v is on the wrong side of the cut of %v", id, transfer, cut)
		}
	}
}

func TestDaysClosedByHandUnderAWorkloadShowOneMoment(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		b := openBank(t, version)
		b.Configure(t, config{"snapshot": config{"rows_per_second": 2000}})
		increments := oracle.Table{Columns: []string{"id", "payer", "payee", "amount"}}
		for _, day := range []string{day1, day2, day3, day4} {
			if day == day3 {
				b.Start(t, "run").AwaitLog(t, "owning the lake")
			}
			began := time.Now()
			b.Run(t, "sync", day)
			b.audit(day, span{began, time.Now()})
			increments.Rows = append(increments.Rows, b.Rows(t, "ledger_new", day).Rows...)
			oracle.Same(t, "the increments up to "+day, b.Rows(t, "ledger", day), increments)
			b.awaitTransfers()
		}
	})
}

func TestDayClosedByTheClockUnderAWorkloadShowsItsLastMoment(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		b := openBank(t, version)
		clock := b.useRealClock()
		b.Run(t, "sync")
		end := clock.endDayIn(2 * time.Second)
		b.Start(t, "run")
		b.Run(t, "wait", clock.day)
		b.audit(clock.day, span{end, end})
	})
}
