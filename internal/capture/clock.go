package capture

import (
	"context"
	"time"

	"daybook/binlog"
	"daybook/internal/calendar"
	"daybook/internal/manifest"
	"daybook/internal/source"
)

const (
	// clockSlack is how far a primary's clock may be ahead of its replica's before its stamps look forged.
	clockSlack = time.Second
	probeEvery = 5 * time.Second
	probeSoon  = 250 * time.Millisecond
)

// nextCut is when the clock ends the open day, or zero where it ends none.
func (c *Capture) nextCut() time.Time {
	if c.m.OpenDay == "" || len(c.m.Replay) > 0 {
		return time.Time{}
	}
	if c.m.OpenDay != c.cutOf {
		c.cutOf, c.cutAt = c.m.OpenDay, c.options.Calendar.Cut(calendar.Day(c.m.OpenDay))
	}
	return c.cutAt
}

func (c *Capture) due(at time.Time) bool {
	cut := c.nextCut()
	return !cut.IsZero() && !at.Before(cut)
}

// fitCalendar opens a day where the clock closes days, and none is open or the calendar has changed.
func (c *Capture) fitCalendar() {
	cal := c.options.Calendar
	if cal == nil || !c.m.Started {
		c.m.OpenDay = ""
		return
	}
	day, err := cal.Parse(c.m.OpenDay)
	if err != nil {
		day = cal.OpenAt(c.m.LogTime)
	}
	for string(day) <= c.m.LastDay() {
		day = cal.Next(day)
	}
	c.m.OpenDay = string(day)
}

// cutBefore ends the days that end before a transaction, which was taken from the reader at that time.
func (c *Capture) cutBefore(ctx context.Context, l *link, transaction *binlog.Transaction, taken time.Time) error {
	for len(c.m.Replay) > 0 && isAfter(transaction, c.m.Replay[0]) {
		if err := c.replayCut(ctx); err != nil {
			return err
		}
	}
	stamp := transaction.CommitTime
	if c.due(stamp) && stamp.After(l.now()) && l.headAt.Before(taken) {
		// A session can forge its stamps. The server's clock, read after the commit, tells.
		c.mu.Unlock()
		head, err := persist(ctx, l, l.server.Head)
		c.mu.Lock()
		if err != nil {
			return err
		}
		l.lastHead, l.headAt = head, time.Now()
	}
	if stamp.After(c.m.LogTime) || c.due(stamp) {
		if stamp.After(l.now().Add(clockSlack)) {
			return nil
		}
		if err := c.cutUpTo(ctx, stamp); err != nil {
			return err
		}
		c.m.LogTime = stamp
	}
	return nil
}

func isAfter(transaction *binlog.Transaction, cut *manifest.Cut) bool {
	if transaction.ID.IsZero() {
		return cut.Position.Before(transaction.End)
	}
	return !cut.Position.Set.Has(transaction.ID)
}

// cutUpTo ends each day whose cut is not after a time.
func (c *Capture) cutUpTo(ctx context.Context, at time.Time) error {
	for c.due(at) {
		if err := c.awaitMended(ctx); err != nil || !c.due(at) {
			return err
		}
		if _, err := c.cut(c.m.OpenDay, c.nextCut()); err != nil {
			return err
		}
		c.fitCalendar()
	}
	return nil
}

// cutGap ends the days that ended in a stretch of the log that is lost. All tables are in doubt by then, and
// reading them first would put later rows into those days.
func (c *Capture) cutGap(now time.Time) error {
	for len(c.m.Replay) > 0 {
		if err := c.replayCut(context.Background()); err != nil {
			return err
		}
	}
	return c.cutUpTo(context.Background(), now)
}

// watchClock keeps the source's time, and ends days on a server that has no transaction to end them.
func (c *Capture) watchClock(ctx context.Context, l *link) error {
	for {
		pause := probeEvery
		err := c.atHead(ctx, l, func(head source.Head) error {
			err := c.cutIdle(ctx, head)
			if cut := c.nextCut(); !cut.IsZero() && !head.Lagging {
				pause = max(probeSoon, min(pause, cut.Sub(l.now())))
			}
			return err
		})
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// cutIdle ends the days that had ended at a head that has been reached. While the log stands still a re-read
// still shows the table as at the cut, so it is waited for.
func (c *Capture) cutIdle(ctx context.Context, head source.Head) error {
	for len(c.m.Replay) > 0 && !c.m.Replay[0].Position.Passes(c.m.Position) {
		if err := c.replayCut(ctx); err != nil {
			return err
		}
	}
	if head.Lagging || !c.due(head.Now) {
		return nil
	}
	for _, t := range c.tables {
		if t.Unchecked || t.awaitsRead() && t.History != nil {
			signal(c.kick)
			return nil
		}
	}
	return c.cutUpTo(ctx, head.Now)
}
