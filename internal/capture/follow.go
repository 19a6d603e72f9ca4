package capture

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/binlog"
	"daybook/internal/fault"
	"daybook/internal/gtid"
	"daybook/internal/manifest"
	"daybook/internal/source"
)

// Follow reads the source until ctx ends or the source cannot be followed. It outwaits outages once it is
// connected. It may be called again after it has returned, unless Snapshot fails.
func (c *Capture) Follow(ctx context.Context) error {
	for skipGap := false; ; {
		err := c.followServer(ctx, skipGap)
		switch skipGap = errors.Is(err, binlog.ErrPurged) || errors.Is(err, binlog.ErrOtherLog) && c.options.RereadOnOtherLog; {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, source.ErrOtherServer):
			c.log.Warn("the source's address leads to another server now; going on there")
		case errors.Is(err, binlog.ErrUnproven):
			c.log.Warn("reading every table again", zap.Error(err))
			c.doubtUnprovenLog()
		case skipGap && c.options.RereadOnGap:
			c.log.Warn("reading every table again", zap.Error(err))
		case skipGap:
			return c.explainGap(err)
		default:
			return err
		}
	}
}

// doubtUnprovenLog has every table read again, so that it no longer matters whether the source was restored.
func (c *Capture) doubtUnprovenLog() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tablesOf("") {
		c.doubt(t, manifest.Doubt{Reason: "the source's binlog no longer showed whether it had been restored"})
		t.Unchecked = true
	}
	c.m.Log.Landmark = gtid.Landmark{}
	c.changed()
}

func (c *Capture) explainGap(cause error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	days := "the next day that is closed"
	if last := c.m.LastDay(); last != "" {
		days = "the days after " + last
	}
	if cal := c.options.Calendar; cal != nil && c.m.OpenDay != "" {
		days = fmt.Sprintf("the days from %s to %s", c.m.OpenDay, max(string(cal.OpenAt(time.Now())), c.m.OpenDay))
	}
	return fault.Setupf("%w\nDaybook has read the log up to %s, so this affects %s. Run `daybook reread --all` to read every "+
		"table again, or set `source.on_purged: reread`; days that ended meanwhile are published as inexact",
		cause, c.m.LogTime.Format(time.RFC3339), days)
}

func (c *Capture) followServer(ctx context.Context, skipGap bool) error {
	server, err := source.Open(ctx, c.options.Source)
	if err != nil {
		return err
	}
	defer server.Close()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.link = nil
		c.progress.Broadcast()
	}()
	l, err := c.connect(ctx, server, skipGap)
	if err != nil {
		return err
	}
	defer l.log.Close()
	defer l.tables.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.log.Run(ctx) })
	group.Go(func() error { return c.applyLog(ctx, l) })
	group.Go(func() error { return c.watchClock(ctx, l) })
	group.Go(func() error { return c.schedule(ctx, l, group) })
	return group.Wait()
}

func (c *Capture) applyLog(ctx context.Context, l *link) error {
	h := &handler{Capture: c}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-l.log.Ready():
		}
		for transactions := l.log.Take(); len(transactions) > 0; transactions = l.log.Take() {
			if err := c.applyAll(ctx, l, h, transactions); err != nil {
				return err
			}
		}
		// The end of an outage is awaited too.
		c.mu.Lock()
		c.progress.Broadcast()
		c.mu.Unlock()
	}
}

func (c *Capture) applyAll(ctx context.Context, l *link, h *handler, transactions []*binlog.Transaction) error {
	taken := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.progress.Broadcast()
	defer c.tapReached()
	for _, transaction := range transactions {
		if transaction.Kind != binlog.Progress {
			if err := c.cutBefore(ctx, l, transaction, taken); err != nil {
				return err
			}
			l.transaction = transaction
			seqBefore := c.m.Seq
			// Half a transaction cannot be saved, so the end of ctx does not interrupt one.
			if err := c.fail(h.apply(context.WithoutCancel(ctx), transaction)); err != nil {
				return fmt.Errorf("apply the transaction that ends at %s: %w", transaction.End, err)
			}
			if !transaction.ID.IsZero() {
				c.m.Position.Set.Add(transaction.ID)
			}
			if c.m.Seq != seqBefore {
				c.m.Log.WrittenHere = l.isOwn(transaction)
			}
			c.counts.Transactions++
			c.unsaved = true
		}
		c.unsaved = c.unsaved || !transaction.Landmark.SameFile(c.m.Log.Landmark)
		c.m.Log.Landmark = transaction.Landmark
		c.m.Position.Coordinate, c.m.Position.Server, l.placed = transaction.End, l.server.Info.Identity, true
	}
	if l.spooledMore {
		l.spooledMore = false
		return c.awaitSpoolRoom(ctx)
	}
	return context.Cause(ctx)
}
