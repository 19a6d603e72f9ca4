package capture

import (
	"context"
	"errors"
	"slices"

	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/source"
)

// roundsOfReads is how often a catch-up reads the tables whose doubt keeps coming back before it gives up.
const roundsOfReads = 3

// whenLinked calls do with the link to the source, once there is one, and again if it is lost meanwhile.
func (c *Capture) whenLinked(ctx context.Context, do func(*link) error) error {
	for {
		c.mu.Lock()
		err := c.await(ctx, func() bool { return c.link != nil })
		l := c.link
		c.mu.Unlock()
		if err != nil {
			return err
		}
		err = do(l)
		if errors.Is(err, source.ErrOtherServer) {
			c.mu.Lock()
			err = c.await(ctx, func() bool { return c.link != l })
			c.mu.Unlock()
			if err == nil {
				continue
			}
		}
		if !errors.Is(err, errUnlinked) {
			return err
		}
	}
}

// CatchUp returns once the log has been applied up to its present end, the reads that this makes necessary have
// ended, and the days that are over have been cut. With a day, it then cuts that day there. Follow must be running.
func (c *Capture) CatchUp(ctx context.Context, day string) error {
	return c.whenLinked(ctx, func(l *link) error {
		if err := c.watchReplica(ctx, l); err != nil {
			return err
		}
		wasLevel, err := c.awaitLevel(ctx, l, day)
		if err != nil {
			return err
		}
		return c.atHead(ctx, l, func(head source.Head) error {
			if err := c.awaitReads(ctx); err != nil {
				return err
			}
			if err := c.cutIdle(ctx, l, head); err != nil || day == "" || c.m.Cut(day) != nil {
				return err
			}
			if last := c.m.LastDay(); day < last {
				return fault.Setupf("%s cannot be closed any more, since the later day %s has been; close days in order", day, last)
			}
			if len(c.m.Replay) > 0 {
				return fault.Setupf("%s cannot be closed: the source lacks transactions that %s was published with; if it is a replica, let it catch up",
					day, c.m.Replay[0].Day)
			}
			cut, err := c.cut(day, c.m.LogTime)
			if err == nil && !wasLevel {
				c.markInexact(cut, nil, closedWhileBehind)
			}
			return err
		})
	})
}

// awaitReads waits, under the lock, until no table is in doubt but for causes that keep recurring.
func (c *Capture) awaitReads(ctx context.Context) error {
	for range roundsOfReads {
		for _, t := range c.tables {
			t.wanted = t.wanted || t.awaitsRead()
		}
		signal(c.kick)
		err := c.await(ctx, func() bool {
			for _, t := range c.tables {
				if t.Unchecked || t.MendingAfter != 0 || t.awaitsRead() && (t.wanted || !t.Doubt.Recurring) {
					return false
				}
			}
			return c.m.Started
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Reread has tables read again, or all with no names, and returns once their differences are journalled. It
// gives the tables that it read. Follow must be running.
func (c *Capture) Reread(ctx context.Context, names []string) (read []row.TableName, err error) {
	err = c.whenLinked(ctx, func(l *link) error {
		return c.atHead(ctx, l, func(source.Head) error {
			if read, err = c.m.Resolve(names); err != nil {
				return err
			}
			for _, name := range read {
				t := c.tables[name]
				c.doubt(t, manifest.Doubt{Reason: "a re-read was asked for"})
				t.Unchecked, t.Stopped = true, ""
				t.edits++
			}
			c.changed()
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return read, c.CatchUp(ctx, "")
}

// Retire forgets the tables that are neither captured nor watched, and that no kept day holds.
func (c *Capture) Retire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := map[row.TableName]bool{}
	for _, cut := range c.m.Cuts {
		for _, share := range cut.Tables {
			kept[share.Name] = true
		}
	}
	c.m.Tables = slices.DeleteFunc(c.m.Tables, func(saved *manifest.Table) bool {
		if saved.Fingerprint != "" && !saved.Dropped || saved.Unchecked || kept[saved.Name] || len(c.childrenOf(saved.Name)) > 0 {
			return false
		}
		if journal := c.tables[saved.Name].journal; journal != nil {
			journal.Discard()
		}
		c.orphans = append(c.orphans, saved.History.Files()...)
		delete(c.tables, saved.Name)
		return true
	})
	for _, heir := range slices.Clone(c.m.Heirs) {
		// The copy that a migration tool makes is not tracked, and must keep its origins until it is renamed or dropped.
		if c.route(heir.Name) != nil {
			c.forgetOrigins(heir.Name)
		}
	}
	c.children, c.unsaved = nil, true
}
