package snapshot

import (
	"context"
	"slices"

	"daybook/internal/gtid"
	"daybook/internal/source"
)

var transactionalEngines = []string{"innodb", "rocksdb", "tokudb"}

func (t *tableRead) keyless(ctx context.Context) error {
	if err := t.begin(ctx); err != nil {
		return err
	}
	if !slices.Contains(transactionalEngines, t.Table.Engine) {
		return t.readLocked(ctx)
	}
	return t.pool.Do(ctx, func(conn *source.Conn) error {
		pin, err := t.openSnapshot(ctx, conn)
		if err != nil {
			return err
		}
		t.Pinned(pin)
		if err := (&scan{tableRead: t, pace: t.pace}).runWhole(ctx, conn); err != nil {
			return err
		}
		return conn.Exec("ROLLBACK")
	})
}

func (t *tableRead) openSnapshot(ctx context.Context, conn *source.Conn) (pin Pin, err error) {
	var end gtid.Position
	open := func() (err error) {
		if err = conn.Exec("START TRANSACTION WITH CONSISTENT SNAPSHOT"); err == nil {
			end, err = conn.LogEnd()
		}
		return err
	}
	if t.Lock {
		// Starting a transaction gives up a session's table locks, so another session holds this one. The reading
		// session is tried first, so that a dead one is replaced before any writer has to wait.
		if err = conn.Exec("DO 0"); err == nil {
			err = t.options.Server.WhileLocked(ctx, t.Table.Name, open)
		}
		return Pin{From: end.Coordinate, To: end.Coordinate}, err
	}
	if err = open(); t.From.Server == "" || t.From.Server == end.Server {
		pin.From = t.From.Coordinate
	}
	pin.To = end.Coordinate
	return pin, err
}

// readLocked reads at full speed, since writers are waiting, and pays for the rows once they may go on.
func (t *tableRead) readLocked(ctx context.Context) error {
	s := &scan{tableRead: t}
	err := t.pool.WhileLocked(ctx, t.Table.Name, func(conn *source.Conn) error {
		end, err := conn.LogEnd()
		if err != nil {
			return err
		}
		t.Pinned(Pin{From: end.Coordinate, To: end.Coordinate})
		return s.runWhole(ctx, conn)
	})
	if err != nil {
		return err
	}
	return t.pace.pay(ctx, s.rows)
}

// runWhole reads a table in one query, and commits a chunk whenever one is full.
func (s *scan) runWhole(ctx context.Context, conn *source.Conn) error {
	committedBytes := 0
	s.beforeRow = func() error {
		if s.bytes-committedBytes < s.options.ChunkBytes {
			return nil
		}
		if err := s.finish(ctx); err != nil {
			return err
		}
		s.commit("")
		committedBytes = s.bytes
		return nil
	}
	if err := s.run(ctx, conn, ""); err != nil {
		return err
	}
	s.commit("")
	return nil
}
