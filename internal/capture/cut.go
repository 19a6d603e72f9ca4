package capture

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
)

// awaitMended waits for the differences that are being worked out: they belong before any cut made now.
func (c *Capture) awaitMended(ctx context.Context) error {
	return c.await(ctx, func() bool { return !c.m.Mending() })
}

// replayCut makes a cut again that was made before a restore.
func (c *Capture) replayCut(ctx context.Context) error {
	if err := c.awaitMended(ctx); err != nil || len(c.m.Replay) == 0 {
		return err
	}
	recorded := c.m.Replay[0]
	cut, err := c.cut(recorded.Day, recorded.Time)
	if err != nil {
		return err
	}
	cut.Closed = recorded.Closed
	cut.Announced = recorded.Announced
	cut.Position = recorded.Position
	cut.Settings = recorded.Settings
	cut.Outputs = recorded.Outputs
	c.m.Replay = c.m.Replay[1:]
	for _, t := range c.tables {
		if t.History == nil {
			t.Inexact = "the state was restored to before its first read, so this day holds rows that earlier days may hold too"
		}
	}
	return nil
}

// cut ends a day at the present position.
func (c *Capture) cut(day string, at time.Time) (*manifest.Cut, error) {
	if err := c.seal(); err != nil {
		return nil, err
	}
	cut := c.m.OpenCut(day)
	cut.Time, cut.Recorded = at.UTC(), time.Now().UTC()
	for _, share := range cut.Tables {
		t := c.tables[share.Name]
		if t.Doubt != nil && t.History != nil {
			t.Doubt.Crossed = true
		}
		if share.Missing == "" {
			t.startDayAfter(cut)
		}
	}
	for _, t := range c.tables {
		if err := c.fail(c.skipDay(t)); err != nil {
			return nil, err
		}
	}
	c.m.Cuts = append(c.m.Cuts, cut)
	c.changed()
	signal(c.urgent)
	if c.verification == nil {
		c.log.Info("day cut", zap.String("day", day), zap.Stringer("gtid_set", cut.Position.Set))
	}
	return cut, nil
}

// startDayAfter has the table's further changes belong to the day after a cut that included it.
func (t *table) startDayAfter(cut *manifest.Cut) {
	if t.HadFirstDay {
		t.LastDay = cut.Day
	}
	t.OpenAfter = cut.Seq
	t.HadFirstDay = true
	t.Inexact = ""
	t.Landed = t.Outputs
}

// skipDay prepares a table that has a history, but no part in the day that begins, for the day when it is back.
func (c *Capture) skipDay(t *table) error {
	switch {
	case t.History == nil:
	case t.route == nil:
		t.Inexact = "it was not captured when an earlier day ended"
	case t.Dropped && !t.Vacated:
		// No transaction empties it, so live outputs must take this from a checkpoint.
		c.setMending(t, c.m.Seq)
		defer c.setMending(t, 0)
		err := c.empty(t, t.History.Newest(), state.Stamp{Time: c.m.LogTime})
		t.OpenAfter, t.Vacated, t.Doubt, t.Inexact = c.m.Seq, true, nil, ""
		return err
	}
	return nil
}

// markInexact says of a day that has been cut that these tables' rows may differ from the source's, or those of all
// for nil. A receipt that is published already is published again.
func (c *Capture) markInexact(cut *manifest.Cut, tables []row.TableName, reason string) {
	// The list is shared with snapshots, so it is replaced and not changed.
	shares := slices.Clone(cut.Tables)
	marked := false
	for i := range shares {
		share := &shares[i]
		if share.Inexact == "" && (tables == nil || slices.Contains(tables, share.Name)) {
			share.Inexact = reason
			marked = true
		}
	}
	if !marked {
		return
	}
	cut.Tables = shares
	cut.Restated = true
	c.changed()
	signal(c.urgent)
}
