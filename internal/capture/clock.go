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

// cutBefore ends the days that end before a transaction, which was taken from the reader at that time. Where the
// transaction cannot be put on the right side of a cut, it marks the days that this makes inexact.
func (c *Capture) cutBefore(ctx context.Context, l *link, transaction *binlog.Transaction, taken time.Time) error {
	for len(c.m.Replay) > 0 && isAfter(transaction, c.m.Replay[0]) {
		if err := c.replayCut(ctx); err != nil {
			return err
		}
	}
	mayEndDay := c.due(transaction.CommitTime) || c.due(transaction.LoggedAt)
	headIsStale := l.headAt.Before(taken) && (transaction.CommitTime.After(l.now()) || !c.due(l.lastHead.Now))
	if mayEndDay && headIsStale {
		// The server's clock and its standing as a replica count only when they are read after the commit.
		head, err := persistUnlocked(ctx, c, l, l.readHead)
		if err != nil {
			return err
		}
		l.noteHead(head, time.Now())
	}
	committed, believed, err := c.commitTime(ctx, l, transaction)
	if err != nil || !believed {
		return err
	}
	if err := c.markIfLate(l, transaction, committed.at); err != nil {
		return err
	}
	c.noteCommit(l, transaction, committed)
	if c.due(committed.at) {
		ends, err := c.endsDay(l, transaction, committed.at)
		if err != nil || !ends {
			return err
		}
		if err := c.cutUpTo(ctx, committed.at); err != nil {
			return err
		}
		c.m.LogTime = committed.at
	}
	tellsOfSource := !l.isOwn(transaction) || !c.mayLag(l.lastHead)
	if tellsOfSource && committed.at.After(c.m.LogTime) {
		c.m.LogTime = committed.at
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
		c.markEarlyChanges(c.nextCut())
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
		wait := probeEvery
		err := c.atHead(ctx, l, func(head source.Head) error {
			err := c.cutIdle(ctx, l, head)
			if !c.nextCut().IsZero() && !c.mayLag(head) {
				wait = max(probeSoon, min(wait, c.idleWait(l, head)-time.Since(l.headAt)))
			}
			return err
		})
		if err != nil {
			return err
		}
		if err := pause(ctx, wait); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}

// cutIdle ends the days that had ended at a head that has been reached. While the log stands still a re-read
// still shows the table as at the cut, so it is waited for.
func (c *Capture) cutIdle(ctx context.Context, l *link, head source.Head) error {
	for len(c.m.Replay) > 0 && !c.m.Replay[0].Position.Passes(c.m.Position) {
		if err := c.replayCut(ctx); err != nil {
			return err
		}
	}
	if !c.due(head.Now) || c.mayLag(head) || c.idleWait(l, head) > 0 {
		return nil
	}
	for _, t := range c.tables {
		if t.Unchecked || t.awaitsRead() && t.History != nil {
			signal(c.kick)
			return nil
		}
	}
	return c.cutUpTo(ctx, head.Now.Add(-c.idleTime(head)))
}
