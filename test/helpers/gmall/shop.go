// Package gmall is the online shop behind deploy/gmall.yaml: its tables, a seeded workload,
// and the nightly SELECTs that its partitions must equal.
package gmall

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"daybook/test/helpers/tools"
)

// Private starts every value that must never land.
const Private = "PRIVATE-"

var (
	//go:embed schema.sql
	schema string
	//go:embed catalogue.sql
	catalogue string

	firstDay = time.Date(2020, time.June, 14, 0, 0, 0, 0, time.UTC)
)

// Deployed returns deploy/gmall.yaml, pointed at a source and a lake, with days closed by hand and no HTTP.
func Deployed(sourceURL, root string) (string, error) { return configWith(sourceURL, root, nil) }

// Config is Deployed with Parquet in place of text.
func Config(sourceURL, root string) (string, error) {
	return configWith(sourceURL, root, map[string]any{"format": "parquet", "compression": "snappy"})
}

func configWith(sourceURL, root string, lake map[string]any) (string, error) {
	text, err := os.ReadFile(filepath.Join(tools.Repository(), "deploy", "gmall.yaml"))
	if err != nil {
		return "", err
	}
	var config struct {
		Name                   string
		Source, Lake, Calendar map[string]any
		HTTP                   string
		Rest                   map[string]any `yaml:",inline"`
	}
	if err := yaml.Unmarshal(text, &config); err != nil {
		return "", err
	}
	config.Source = map[string]any{"url": sourceURL}
	config.Lake["root"], config.Calendar["close"], config.HTTP = root, "manual", ""
	maps.Copy(config.Lake, lake)
	text, err = yaml.Marshal(config)
	return string(text), err
}

// Shop writes business days into a database. The same seed gives the same rows.
type Shop struct {
	db       *sql.DB
	database string
	random   *rand.Rand
	today    time.Time
	users    int64
	orders   []*order  // those that can still change
	coupons  []*coupon // those not yet spent
}

// Open creates the tables and the catalogue in an empty database. The pool must allow multi-statements.
func Open(ctx context.Context, db *sql.DB, database string, seed uint64) (*Shop, error) {
	s := &Shop{db: db, database: database, random: rand.New(rand.NewPCG(seed, 0)), today: firstDay}
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.ExecContext(ctx, schema+catalogue); err != nil {
		return nil, err
	}
	// Some history, so that the first day holds rows of earlier dates.
	s.today = firstDay.AddDate(0, 0, -1)
	_, err = s.Trade(ctx, 10)
	return s, err
}

// Trade writes the next business day, with this many new orders, and returns its date: 2020-06-14, then
// 2020-06-15 and so on. Each step is one transaction, after which every order's total is the sum of its details.
func (s *Shop) Trade(ctx context.Context, orders int) (day string, err error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()

	steps := []func(*step){s.register, s.takeCoupon, s.tendCatalogue}
	for range orders {
		steps = append(steps, s.browse, s.placeOrder, s.advanceOrder, s.advanceOrder)
		steps = append(steps, pick(s, s.register, s.takeCoupon, s.editProfile, s.tidyUp))
	}
	// The steps spread from the day's first second to its last.
	for i, do := range steps {
		now := s.today.Add(time.Duration(i*86399/(len(steps)-1)) * time.Second)
		if err := transact(ctx, conn, now, do); err != nil {
			return "", err
		}
	}
	day, s.today = s.today.Format(time.DateOnly), s.today.AddDate(0, 0, 1)
	return day, nil
}

func (s *Shop) connect(ctx context.Context) (*sql.Conn, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, "USE `"+s.database+"`"); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// step is one transaction. After its first error it does nothing.
type step struct {
	tx  *sql.Tx
	now string
	err error
}

func transact(ctx context.Context, conn *sql.Conn, now time.Time, do func(*step)) error {
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	x := &step{tx: tx, now: now.Format(time.DateTime)}
	if do(x); x.err != nil {
		return errors.Join(x.err, tx.Rollback())
	}
	return tx.Commit()
}

// exec returns the id that the statement inserted, if any.
func (x *step) exec(statement string, args ...any) (id int64) {
	if x.err != nil {
		return 0
	}
	result, err := x.tx.Exec(statement, args...)
	if err == nil {
		id, err = result.LastInsertId()
	}
	if err != nil {
		x.err = fmt.Errorf("%s: %w", statement, err)
	}
	return id
}

func pick[T any](s *Shop, choices ...T) T { return choices[s.random.IntN(len(choices))] }

// take removes a random element.
func take[T any](s *Shop, from *[]T) T {
	i := s.random.IntN(len(*from))
	taken := (*from)[i]
	*from = slices.Delete(*from, i, i+1)
	return taken
}
