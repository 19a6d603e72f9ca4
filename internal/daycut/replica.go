package daycut

import (
	"slices"
	"time"

	"daybook/binlog"
	"daybook/internal/source"
	"daybook/internal/version"
)

// A replica's clock says nothing of how far it has got. Its day ends at a later transaction from its source, or once
// it has stayed level for calendar.replica_idle. No replica can tell that its source is behind in turn, so a transaction may
// still come after its day was cut: late.go marks those days.

const (
	// usualTimeout is MySQL's default for how long a replica takes to notice a silent source. calendar.replica_idle allows for it.
	usualTimeout = time.Minute
	// settleTime is how long Daybook itself must have seen a replica level. One that has just connected, or that
	// applies a backlog as fast as it fetches it, looks level for moments.
	settleTime = 3 * time.Second
)

// replica is what has been seen of the server's standing as a replica. Its times are by Daybook's own clock.
type replica struct {
	// idle is calendar.replica_idle.
	idle time.Duration
	// steadySince is since when it has been seen lagging, or else level with nothing new from its source.
	steadySince time.Time
	// behindAt is when it was last known to be behind.
	behindAt time.Time
}

// NoteHeadRead takes a head that has just been read, before the connection does.
func (c *Clock) NoteHeadRead(head source.Head, at time.Time) {
	if c.replica.steadySince.IsZero() || head.Lagging() != c.connection.Head.Lagging() {
		c.replica.steadySince = at
	}
	// A busy replica is often a moment behind, which does not count against it for long.
	if head.Lagging() && at.Sub(c.replica.steadySince) >= settleTime {
		c.replica.behindAt = at
	}
}

// isPrimary reports whether nothing can reach the source from elsewhere. A replica whose channels are stopped counts
// as promoted once its captured tables are written directly.
func (c *Clock) isPrimary(head source.Head) bool {
	return len(head.Channels) == 0 || head.Detached() && c.draft.Manifest().Log.WrittenHere
}

// MayLag reports whether the source is a replica that is not level.
func (c *Clock) MayLag(head source.Head) bool { return !c.isPrimary(head) && head.Lagging() }

// idleTime is how long past a cut the source must be level for a day to end with no later transaction.
func (c *Clock) idleTime(head source.Head) time.Duration {
	if c.isPrimary(head) {
		return 0
	}
	return c.replica.idle + max(0, head.Timeout-usualTimeout)
}

// idleWait is how much longer than at a head the source must stay level before the open day ends.
func (c *Clock) idleWait(head source.Head) time.Duration {
	idle := c.idleTime(head)
	wait := c.nextCut().Add(idle).Sub(head.Now)
	if idle == 0 {
		return wait
	}
	settling := min(idle, settleTime)
	if !head.Lagging() && !c.replica.steadySince.IsZero() {
		settling -= c.connection.HeadAt.Sub(c.replica.steadySince)
	}
	return max(wait, settling, c.replica.behindAt.Add(idle).Sub(c.connection.HeadAt))
}

// NoteHeadReached records what a head tells once the log has been applied up to it.
func (c *Clock) NoteHeadReached(head source.Head) {
	if !c.MayLag(head) {
		c.raiseLogTime(head.Now)
	}
	if c.isPrimary(head) {
		c.draft.Note(version.RaiseCertainTime{Time: head.Now})
		c.draft.Note(version.RaiseOriginTime{ServerID: c.connection.Survey.Info.ServerID, Time: head.Now})
	}
}

// noteCommit records what a transaction's commit time tells of the server that it comes from.
func (c *Clock) noteCommit(transaction *binlog.Transaction, committed moment) {
	c.draft.Note(version.RaiseOriginTime{ServerID: transaction.ServerID, Time: committed.at})
	own := c.connection.IsOwn(transaction)
	if committed.certain && (!own || c.isPrimary(c.connection.Head)) {
		c.draft.Note(version.RaiseCertainTime{Time: committed.at})
	}
	if own {
		return
	}
	if !c.connection.Head.Lagging() {
		c.replica.steadySince = time.Time{}
	}
	// Until it applied this transaction, the replica was behind.
	age := c.connection.Head.Now.Sub(transaction.LoggedAt)
	if !transaction.LoggedAt.IsZero() && !transaction.LoggedAt.After(c.connection.Now()) {
		c.replica.behindAt = later(c.replica.behindAt, c.connection.HeadAt.Add(-age))
	}
}

// endsDay reports whether a transaction that was committed after the cut shows that nothing earlier is to come.
// That of a replica's only source does. A write on the replica itself, or from one of several sources, says nothing
// of the others. If it cannot end the day, the tables that it changes are noted as inexact.
func (c *Clock) endsDay(transaction *binlog.Transaction, committed time.Time) (bool, error) {
	head := c.connection.Head
	own := c.connection.IsOwn(transaction)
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
	changed, err := c.changedBy(transaction)
	if err != nil || len(changed) == 0 {
		return false, err
	}
	for i := 0; held && i < len(changed); i++ {
		c.draft.Apply(version.AddEarlyChange{Table: changed[i], Committed: committed})
	}
	return !held, nil
}
