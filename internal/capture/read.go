package capture

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/internal/gtid"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/source"
	"daybook/internal/state"
	"daybook/router"
	"daybook/snapshot"
)

const (
	// lockAfter is how many times a keyless table is tried without a lock.
	lockAfter = 2
	// marksKept bounds the changes that are remembered while a keyless table's snapshot has not been placed.
	marksKept = 1 << 16
)

var (
	errAbandoned = errors.New("the read was abandoned")
	errDisturbed = errors.New("the table changed while its snapshot was opened")
)

// read is a read of a table, beside which the log's changes to it are journalled.
type read struct {
	journal *state.Journal
	// cancel is set while a goroutine is at work on it.
	cancel context.CancelCauseFunc
	// marks are the table's changes since the read began, kept until a keyless table's snapshot is placed.
	marks    []mark
	unplaced bool
	// lost is the end of the last change that no longer fits in marks.
	lost gtid.Coordinate
}

// mark is the last change of a transaction to a table.
type mark struct {
	end gtid.Coordinate
	seq int64
}

func (r *read) note(end gtid.Coordinate, seq int64) {
	if !r.unplaced {
		return
	}
	if n := len(r.marks); n > 0 && r.marks[n-1].end == end {
		r.marks[n-1].seq = seq
		return
	}
	if len(r.marks) == marksKept {
		r.lost = r.marks[marksKept/2].end
		r.marks = slices.Delete(r.marks, 0, marksKept/2)
	}
	r.marks = append(r.marks, mark{end, seq})
}

func (c *Capture) abandonRead(t *table) {
	if t.read == nil {
		return
	}
	if t.read.cancel != nil {
		t.read.cancel(errAbandoned)
	}
	t.read.journal.Discard()
	c.orphans = append(c.orphans, t.Read.History.Files()...)
	t.read, t.Read = nil, nil
	c.setMending(t, 0)
	c.changed()
}

// beginRead starts or resumes a read at the present position, under the lock. What it returns does the rest.
func (c *Capture) beginRead(ctx context.Context, l *link, t *table) func() error {
	if t.Read == nil {
		t.Read = &manifest.Read{History: manifest.NewHistory(t.plan.Schema)}
		t.Read.History.Bases = []manifest.Base{{ReplayAfter: c.m.Seq}}
		if i := slices.IndexFunc(l.listed, func(listed source.Listed) bool { return listed.Name == t.Name }); i >= 0 {
			t.Read.Expected = l.listed[i].Rows
		}
		t.read = &read{journal: c.options.Files.NewJournal(t.Name, t.Read.History), unplaced: len(t.plan.Schema.Key) == 0}
	}
	r, plan, began := t.read, t.plan, time.Now()
	readCtx, cancel := context.WithCancelCause(ctx)
	r.cancel = cancel
	l.reads++
	request := snapshot.Request{Table: t.Source, Columns: plan.Inputs, After: t.Read.Through, From: c.m.Position.Clone(), Lock: t.failedReads >= lockAfter}
	return func() error {
		defer cancel(nil)
		err := c.readChunks(readCtx, l, t, r, plan, request)
		if err == nil {
			err = c.finishRead(readCtx, l, t, r, began)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		l.reads--
		r.cancel = nil
		signal(c.kick)
		if ctx.Err() != nil && t.read == r && t.MendingAfter != 0 {
			c.abandonRead(t)
		}
		if err == nil || t.read != r || ctx.Err() != nil {
			return nil
		}
		return c.readFailed(t, err)
	}
}

// lakeError marks a failure to store what was read, which is not the table's fault.
type lakeError struct{ error }

func (e lakeError) Unwrap() error { return e.error }

func ofLake(err error) error {
	if err == nil {
		return nil
	}
	return lakeError{err}
}

func (c *Capture) readFailed(t *table, err error) error {
	if _, lake := errors.AsType[lakeError](err); lake || errors.Is(err, source.ErrOtherServer) {
		if t.MendingAfter != 0 {
			c.abandonRead(t)
		}
		return fmt.Errorf("read %s: %w", t.Name, err)
	}
	c.abandonRead(t)
	switch {
	case errors.Is(err, errDisturbed):
		t.failedReads++
	case errors.Is(err, snapshot.ErrTableChanged), source.Transient(err):
		c.log.Warn("read will start again", zap.Stringer("table", t.Name), zap.Error(err))
		t.Unchecked, t.retryAt = true, time.Now().Add(time.Second)
	default:
		c.stop(t, fmt.Errorf("it could not be read: %w", err))
	}
	return nil
}

func (c *Capture) readChunks(ctx context.Context, l *link, t *table, r *read, plan *router.Plan, request snapshot.Request) error {
	group, ctx := errgroup.WithContext(ctx)
	request.Pinned = func(pin snapshot.Pin) { group.Go(func() error { return c.place(ctx, t, r, pin) }) }
	request.NewChunk = func() snapshot.Chunk {
		return &chunk{capture: c, ctx: ctx, table: t, read: r, plan: plan, shaper: plan.NewShaper(),
			writer: c.options.Files.NewBase(t.Name, plan.Schema, 1)}
	}
	group.Go(func() error { return l.tables.Read(ctx, request) })
	return group.Wait()
}

// place finds the last change that a keyless table's snapshot holds. Its rows have no key by which a change
// could be applied twice without harm, so there must be none of which that is in doubt.
func (c *Capture) place(ctx context.Context, t *table, r *read, pin snapshot.Pin) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.await(ctx, func() bool { return !c.m.Position.Before(pin.To) }); err != nil {
		return err
	}
	if t.read != r || !r.unplaced || pin.From.Before(r.lost) {
		return errDisturbed
	}
	for _, m := range r.marks {
		switch {
		case !pin.From.Before(m.end):
			t.Read.History.Bases[0].ReplayAfter = m.seq
		case !pin.To.Before(m.end):
			return errDisturbed
		}
	}
	r.unplaced, r.marks = false, nil
	return nil
}

// chunk stores a range of a table's rows.
type chunk struct {
	capture *Capture
	ctx     context.Context
	table   *table
	read    *read
	plan    *router.Plan
	shaper  *router.Shaper
	writer  *state.Writer
	files   []manifest.File
	rows    int64
}

func (k *chunk) Write(rows *row.Batch) error {
	k.rows += int64(rows.Len())
	stored, err := k.shaper.Rows(rows)
	if err != nil {
		return err
	}
	return ofLake(k.writer.Write(stored))
}

func (k *chunk) Finish() (err error) {
	if len(k.plan.Schema.Key) == 0 {
		// Its read holds a lock or a snapshot, which must not wait for the lake. A checkpoint uploads the files.
		k.files, err = k.writer.End()
		return ofLake(err)
	}
	k.files, err = k.writer.Upload(k.ctx)
	return ofLake(err)
}

func (k *chunk) Commit(through string) {
	c := k.capture
	c.mu.Lock()
	defer c.mu.Unlock()
	if k.table.read != k.read {
		k.Discard()
		return
	}
	base := &k.table.Read.History.Bases[0]
	base.Files = append(base.Files, k.files...)
	// The place to resume from is a key's values, which must not be stored where the key is not.
	if k.plan.KeyInClear {
		k.table.Read.Through = through
	}
	c.counts.ReadRows += k.rows
	if c.unsaved = true; c.options.Files.Waiting() > c.options.SpoolBytes/8 {
		signal(c.urgent)
	}
}

func (k *chunk) Discard() { k.writer.Discard() }
