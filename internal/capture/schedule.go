package capture

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/internal/manifest"
)

const (
	// rereadEvery rations the reads for a cause that recurs, such as a cascade.
	rereadEvery = time.Hour
	// cutMargin is added to twice a table's last read time, to give how long before a cut it is read again.
	cutMargin = 10 * time.Second
)

// schedule starts the checks and reads that are due, in goroutines of the group.
func (c *Capture) schedule(ctx context.Context, l *link, group *errgroup.Group) error {
	checks := make(chan struct{}, 1)
	group.Go(func() error { return c.checkDefinitions(ctx, l, checks) })
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		c.mu.Lock()
		// A few more reads than workers keep the workers busy; the rest wait with no journal of their own.
		for _, t := range c.tablesOf("") {
			if t.Unchecked {
				signal(checks)
			} else if l.reads < 2*c.options.Workers+2 && c.readIsDue(t, l.now()) {
				group.Go(c.beginRead(ctx, l, t))
			}
		}
		c.noteStarted()
		c.mu.Unlock()
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.kick:
		case <-tick.C:
		}
	}
}

func (c *Capture) readIsDue(t *table, now time.Time) bool {
	if !t.awaitsRead() || t.plan == nil || t.read != nil && t.read.cancel != nil || time.Now().Before(t.retryAt) {
		return false
	}
	if c.verification != nil && c.verification.table != t.Name || !c.link.placed {
		return false
	}
	soon := now.Add(2*t.ReadTook + cutMargin)
	rationed := t.Doubt.Recurring && !t.wanted && t.Read == nil && time.Since(t.LastReread) < rereadEvery && !c.due(soon)
	return !rationed && c.ancestorsChecked(t, map[*table]bool{})
}

// noteStarted opens the first day once every table that was there at the first start has been read.
func (c *Capture) noteStarted() {
	unread := func(saved *manifest.Table) bool {
		t := c.tables[saved.Name]
		return t.Unchecked && t.History == nil || t.awaitsRead() && t.History == nil
	}
	if c.m.Started || slices.ContainsFunc(c.m.Tables, unread) {
		return
	}
	c.m.Started = true
	c.fitCalendar()
	c.changed()
	signal(c.urgent)
	c.log.Info("the first read has ended", zap.Int64("rows", c.counts.ReadRows), zap.String("open_day", c.m.OpenDay))
}
