package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"go.uber.org/zap"

	"daybook/internal/retry"
	"daybook/internal/row"
)

var errBusy = errors.New("a writer holds the table")

// WhileLocked calls held while a read lock keeps all writers out of one table. See Pool.WhileLocked.
func (s *Server) WhileLocked(ctx context.Context, table row.TableName, held func() error) error {
	return s.control.WhileLocked(ctx, table, func(*Conn) error { return held() })
}

// WhileLocked calls held with a connection that has a read lock on one table. Writers queue behind a request for
// that lock, so it is withdrawn after a second and made again later, for as long as it takes. A nil error means
// that the lock was held throughout.
func (p *Pool) WhileLocked(ctx context.Context, table row.TableName, held func(*Conn) error) error {
	isBusy := func(err error) bool {
		if !errors.Is(err, errBusy) {
			return false
		}
		p.server.options.Log.Warn("waiting for open transactions to end before a read lock", zap.Stringer("table", table))
		return true
	}
	return retry.Policy{First: time.Second, Longest: 30 * time.Second}.Do(ctx, isBusy, func() error {
		return p.Do(ctx, func(c *Conn) error { return c.whileLocked(table, held) })
	})
}

func (c *Conn) whileLocked(table row.TableName, held func(*Conn) error) error {
	// InnoDB takes its own table lock only without autocommit, and on MariaDB nothing else waits for open transactions.
	err := c.Exec("SET lock_wait_timeout = 1, autocommit = 0", "LOCK TABLES "+QuoteTable(table)+" READ")
	if HasCode(err, mysql.ER_LOCK_WAIT_TIMEOUT, mysql.ER_LOCK_DEADLOCK) {
		return errBusy
	}
	if err != nil {
		return fmt.Errorf("lock %s: %w", table, c.server.ExplainDenied(err, "SELECT, LOCK TABLES", table.Database))
	}
	if err := held(c); err != nil {
		return err
	}
	return c.Exec("UNLOCK TABLES", "SET lock_wait_timeout = 20, autocommit = 1")
}
