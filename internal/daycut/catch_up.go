package daycut

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"daybook/internal/retry"
	"daybook/internal/source"
)

// longestWatch is how long a catch-up waits for a replica: for its day to end, or for it to become level.
const longestWatch = 10 * time.Second

// AwaitIdleReplica gives a level replica the few seconds that its day still needs, so that a single catch-up can end it.
// It takes the lock itself.
func (c *Clock) AwaitIdleReplica(ctx context.Context) error {
	if c.calendar == nil {
		return nil
	}
	deadline := time.Now().Add(longestWatch)
	for {
		var wait time.Duration
		err := c.connection.AtHead(ctx, func(head source.Head) error {
			if !c.IsDue(head.Now) || c.isPrimary(head) {
				return nil
			}
			wait = c.idleWait(head)
			isCutOff := slices.ContainsFunc(head.Channels, func(channel source.Channel) bool { return !channel.Connected })
			if isCutOff || wait > time.Until(deadline) {
				c.log.Info("the day stays open until the replica applies a later transaction, or has stayed level for calendar.replica_idle",
					zap.String("day", c.draft.Manifest().OpenDay), zap.Bool("level", !head.Lagging()))
				wait = 0
			}
			return nil
		})
		if err != nil || wait <= 0 {
			return err
		}
		if err := retry.Sleep(ctx, probeSoon); err != nil {
			return err
		}
	}
}

// AwaitLevel gives a replica a few seconds to get as far as its source is now, before a day is closed by hand. It
// reports whether it did, and takes the lock itself.
func (c *Clock) AwaitLevel(ctx context.Context, day string) (level bool, err error) {
	if day == "" {
		return true, nil
	}
	deadline := time.Now().Add(longestWatch)
	var asked time.Time
	for {
		err := c.connection.AtHead(ctx, func(head source.Head) error {
			if asked.IsZero() {
				asked = head.Now
			}
			// A busy replica may never be seen level, but it soon applies a transaction that is newer than the request.
			hasPassed := len(head.Channels) == 1 && c.draft.Manifest().LogTime.After(asked)
			isConnected := func(channel source.Channel) bool { return channel.Connected }
			hasTakenOver := !head.ReadOnly && c.draft.Manifest().Log.WrittenHere && !slices.ContainsFunc(head.Channels, isConnected)
			level = !c.MayLag(head) || hasPassed || hasTakenOver || c.draft.Manifest().Cut(day) != nil
			return nil
		})
		if err != nil || level || time.Now().After(deadline) {
			return level, err
		}
		if err := retry.Sleep(ctx, probeSoon); err != nil {
			return false, err
		}
	}
}
