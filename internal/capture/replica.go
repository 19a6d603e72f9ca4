package capture

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"daybook/binlog"
	"daybook/internal/source"
)

// A replica's clock says nothing of how far it has got. Its day ends at a later transaction from its source, or once
// it has stayed level for ReplicaIdle. No replica can tell that its source is behind in turn, so a transaction may
// still come after its day was cut: late.go marks those days.

const (
	// usualTimeout is MySQL's default for how long a replica takes to notice a silent source. ReplicaIdle allows for it.
	usualTimeout = time.Minute
	// settleTime is how long Daybook itself must have seen a replica level. One that has just connected, or that
	// applies a backlog as fast as it fetches it, looks level for moments.
	settleTime = 3 * time.Second
	// longestWatch is how long a catch-up waits for a replica: for its day to end, or for it to become level.
	longestWatch = 10 * time.Second
)

// isPrimary reports whether nothing can reach the source from elsewhere. A replica whose channels are stopped counts
// as promoted once its captured tables are written directly.
func (c *Capture) isPrimary(head source.Head) bool {
	return len(head.Channels) == 0 || head.Detached() && c.m.Log.WrittenHere
}

// mayLag reports whether the source is a replica that is not level.
func (c *Capture) mayLag(head source.Head) bool { return !c.isPrimary(head) && head.Lagging() }

// idleTime is how long past a cut the source must be level for a day to end with no later transaction.
func (c *Capture) idleTime(head source.Head) time.Duration {
	if c.isPrimary(head) {
		return 0
	}
	return c.options.ReplicaIdle + max(0, head.Timeout-usualTimeout)
}

// idleWait is how much longer than at a head the source must stay level before the open day ends.
func (c *Capture) idleWait(l *link, head source.Head) time.Duration {
	idle := c.idleTime(head)
	wait := c.nextCut().Add(idle).Sub(head.Now)
	if idle == 0 {
		return wait
	}
	settling := min(idle, settleTime)
	if !head.Lagging() && !l.steadySince.IsZero() {
		settling -= l.headAt.Sub(l.steadySince)
	}
	return max(wait, settling, l.behindAt.Add(idle).Sub(l.headAt))
}

// watchReplica gives a level replica the few seconds that its day still needs, so that a single catch-up can end it.
func (c *Capture) watchReplica(ctx context.Context, l *link) error {
	if c.options.Calendar == nil {
		return nil
	}
	deadline := time.Now().Add(longestWatch)
	for {
		var wait time.Duration
		err := c.atHead(ctx, l, func(head source.Head) error {
			if !c.due(head.Now) || c.isPrimary(head) {
				return nil
			}
			wait = c.idleWait(l, head)
			isCutOff := slices.ContainsFunc(head.Channels, func(channel source.Channel) bool { return !channel.Connected })
			if isCutOff || wait > time.Until(deadline) {
				c.log.Info("the day stays open until the replica applies a later transaction, or has stayed level for calendar.replica_idle",
					zap.String("day", c.m.OpenDay), zap.Bool("level", !head.Lagging()))
				wait = 0
			}
			return nil
		})
		if err != nil || wait <= 0 {
			return err
		}
		if err := pause(ctx, probeSoon); err != nil {
			return err
		}
	}
}

// awaitLevel gives a replica a few seconds to get as far as its source is now, before a day is closed by hand. It
// reports whether it did.
func (c *Capture) awaitLevel(ctx context.Context, l *link, day string) (level bool, err error) {
	if day == "" {
		return true, nil
	}
	deadline := time.Now().Add(longestWatch)
	var asked time.Time
	for {
		err := c.atHead(ctx, l, func(head source.Head) error {
			if asked.IsZero() {
				asked = head.Now
			}
			// A busy replica may never be seen level, but it soon applies a transaction that is newer than the request.
			hasPassed := len(head.Channels) == 1 && c.m.LogTime.After(asked)
			isConnected := func(channel source.Channel) bool { return channel.Connected }
			hasTakenOver := !head.ReadOnly && c.m.Log.WrittenHere && !slices.ContainsFunc(head.Channels, isConnected)
			level = !c.mayLag(head) || hasPassed || hasTakenOver || c.m.Cut(day) != nil
			return nil
		})
		if err != nil || level || time.Now().After(deadline) {
			return level, err
		}
		if err := pause(ctx, probeSoon); err != nil {
			return false, err
		}
	}
}

// noteReached records what a head tells once the log has been applied up to it.
func (c *Capture) noteReached(l *link, head source.Head) {
	if !c.mayLag(head) {
		c.m.LogTime = later(c.m.LogTime, head.Now)
	}
	if c.isPrimary(head) {
		c.m.Log.Certain = later(c.m.Log.Certain, head.Now.Truncate(time.Second))
		c.noteOrigin(l.server.Info.ServerID, head.Now)
	}
}

// noteCommit records what a transaction's commit time tells of the server that it comes from.
func (c *Capture) noteCommit(l *link, transaction *binlog.Transaction, committed moment) {
	c.noteOrigin(transaction.ServerID, committed.at)
	own := l.isOwn(transaction)
	if committed.certain && (!own || c.isPrimary(l.lastHead)) {
		c.m.Log.Certain = later(c.m.Log.Certain, committed.at.Truncate(time.Second))
	}
	if own {
		return
	}
	if !l.lastHead.Lagging() {
		l.steadySince = time.Time{}
	}
	// Until it applied this transaction, the replica was behind.
	age := l.lastHead.Now.Sub(transaction.LoggedAt)
	if !transaction.LoggedAt.IsZero() && !transaction.LoggedAt.After(l.now()) {
		l.behindAt = later(l.behindAt, l.headAt.Add(-age))
	}
}

// endsDay reports whether a transaction that was committed after the cut shows that nothing earlier is to come.
// That of a replica's only source does. A write on the replica itself, or from one of several sources, says nothing
// of the others. If it cannot end the day, the tables that it changes are noted as inexact.
func (c *Capture) endsDay(l *link, transaction *binlog.Transaction, committed time.Time) (bool, error) {
	head := l.lastHead
	own := l.isOwn(transaction)
	if c.isPrimary(head) || !own && len(head.Channels) == 1 {
		return true, nil
	}
	holdsDay := func(channel source.Channel) bool {
		switch {
		case channel.Level() || channel.SourceID == transaction.ServerID:
			return false
		case channel.Connected && !channel.IsGroup:
			return head.Now.Add(-channel.Delay).Before(c.nextCut())
		case own && !head.ReadOnly:
			// A server that takes writes and gets nothing from its source has taken over from it.
			return channel.Backlog && !channel.Stopped
		default:
			return true
		}
	}
	held := slices.ContainsFunc(head.Channels, holdsDay)
	if !own && !held {
		return true, nil
	}
	changed, err := c.changedBy(l, transaction)
	if err != nil || len(changed) == 0 {
		return false, err
	}
	if held {
		c.noteEarly(changed, committed)
	}
	return !held, nil
}
