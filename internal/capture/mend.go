package capture

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"go.uber.org/zap"

	"daybook/internal/gtid"
	"daybook/internal/manifest"
	"daybook/internal/source"
	"daybook/internal/state"
)

// mending is the two states of a table at the end of a read, and the numbers set aside for their difference.
type mending struct {
	kept, read state.At
	version    int
	withBefore bool
	// remasked makes every row count as changed.
	remasked bool
	time     time.Time
	// last is the last number that is set aside.
	last  int64
	unpin func()
	// position is where the two states are, and doubt why they may be expected to differ.
	position gtid.Position
	doubt    string
}

// finishRead waits until the log has shown all that the chunks saw. From there on, the chunks with the changes
// since the read began are the table. They become its history, or their difference from it is journalled.
func (c *Capture) finishRead(ctx context.Context, l *link, t *table, r *read, began time.Time) error {
	for damaged := false; ; damaged = true {
		var job *mending
		err := c.atHead(ctx, l, func(source.Head) (err error) {
			if t.read != r {
				return errAbandoned
			}
			job, err = c.endRead(t, began, damaged)
			return ofLake(c.fail(err))
		})
		if err != nil || job == nil {
			return err
		}
		if c.verification != nil {
			return c.compare(ctx, t, r, job)
		}
		err = c.mend(ctx, t, r, job)
		if damaged || !errors.Is(err, state.ErrDamaged) {
			return ofLake(err)
		}
		c.mu.Lock()
		if t.read == r {
			c.setMending(t, 0)
		}
		c.changed()
		c.mu.Unlock()
		c.log.Warn("the kept state is damaged, so the table starts anew from what was read", zap.Stringer("table", t.Name), zap.Error(err))
	}
}

func (c *Capture) endRead(t *table, began time.Time, damaged bool) (*mending, error) {
	t.ReadTook = time.Since(began)
	if damaged {
		t.Inexact = "its kept state was damaged"
		if err := c.empty(t, t.plan.Schema, state.Stamp{Time: c.m.LogTime}); err != nil {
			return nil, err
		}
	}
	if err := t.read.journal.Seal(); err != nil {
		return nil, err
	}
	c.m.Seq++
	fresh := t.Read.History
	fresh.Bases[0].Seq, fresh.Bases[0].Time = c.m.Seq, c.m.LogTime
	if t.History == nil {
		c.log.Info("table read", zap.Stringer("table", t.Name), zap.Int64("rows", manifest.CountRows(fresh.Bases[0].Files)))
		t.History, t.journal, t.OpenAfter = fresh, t.read.journal, c.m.Seq
		c.closeRead(t)
		return nil, nil
	}
	if err := t.journal.Seal(); err != nil {
		return nil, err
	}
	job := &mending{kept: state.At{History: t.History.Clone(), Seq: c.m.Seq}, read: state.At{History: fresh.Clone(), Seq: c.m.Seq},
		version: t.History.Schema, withBefore: t.route.Live, time: c.m.LogTime, unpin: c.options.Files.Pin(slices.Values(t.History.Files()))}
	job.position = c.m.Position.Clone()
	job.remasked = t.Remasked
	if doubt := cmp.Or(t.Read.Spoiled, t.Doubt); doubt.Reason != verifying {
		job.doubt = "it is due to be read again: " + doubt.Reason
	}
	if !reflect.DeepEqual(t.History.Newest(), fresh.Newest()) {
		job.version++
	}
	// The log goes on meanwhile, with numbers above those of the difference.
	c.setMending(t, c.m.Seq)
	kept := slices.Concat(t.History.Bases[len(t.History.Bases)-1].Files, t.History.Journal)
	c.m.Seq += manifest.CountRows(kept) + manifest.CountRows(fresh.Files()) + 1
	job.last = c.m.Seq
	return job, nil
}

// closeRead ends a table's doubt, unless its cause came again during the read.
func (c *Capture) closeRead(t *table) {
	spoiled := t.Read.Spoiled
	if t.Doubt.Recurring {
		t.LastReread = time.Now().UTC()
	}
	// The number tells the checkpoint in which live outputs find the table exact from those before it.
	c.m.Seq++
	t.read, t.Read = nil, nil
	c.setMending(t, 0)
	c.settle(t)
	t.Doubt = spoiled
	if c.m.Started {
		signal(c.urgent)
	}
}

// mend journals the difference and writes the new base, without the lock, and then splices both in.
func (c *Capture) mend(ctx context.Context, t *table, r *read, job *mending) error {
	defer job.unpin()
	files, schema := c.options.Files, job.read.History.Newest()
	compare := files.Compare
	if job.remasked {
		compare = files.CompareAsRewritten
	}
	// A column that the kept rows lack has changed them, even where it holds its default.
	added := job.kept.History.Refilled(job.kept.History.Schema, schema)
	difference, err := compare(ctx, job.kept, job.read, manifest.Unfilled(schema, added))
	if err != nil {
		return err
	}
	stamp := state.Stamp{Seq: job.read.Seq + 1, Time: job.time}
	journalled, err := files.JournalDifference(ctx, t.Name, difference, schema, job.version, stamp, job.withBefore)
	if err != nil {
		return err
	}
	base := manifest.Base{Files: relabel(job.read.History.Bases[0].Files, job.version)}
	if len(job.read.History.Journal) > 0 {
		base, err = files.WriteBase(ctx, t.Name, job.read, schema, job.version)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && t.read != r {
		err = errAbandoned
	}
	if err == nil {
		err = c.fail(errors.Join(r.journal.Seal(), t.journal.Seal()))
	}
	if err != nil {
		c.orphans = slices.Concat(c.orphans, journalled, base.Files)
		return err
	}
	history := t.History
	base.Seq, base.ReplayAfter, base.Time, base.Break, base.SchemaBefore = job.last, job.last, job.time, manifest.Reread, history.Schema
	c.addBase(t, base)
	if !t.follows() {
		journalled = append(journalled, relabel(t.Read.History.Journal[len(job.read.History.Journal):], job.version)...)
	}
	history.AddJournal(journalled)
	history.Schema, history.Schemas[job.version] = job.version, schema
	t.journal = files.NewJournal(t.Name, history)
	c.orphans = append(c.orphans, t.Read.History.Files()...)
	c.closeRead(t)
	c.log.Info("table read again", zap.Stringer("table", t.Name), zap.Int64("inserted", difference.Added.Count()),
		zap.Int64("updated", difference.Changed.Count()), zap.Int64("deleted", difference.Removed.Count()))
	return nil
}

// relabel gives a read's files under the version that their schema has in the table's history.
func relabel(files []manifest.File, version int) []manifest.File {
	files = slices.Clone(files)
	for i := range files {
		files[i].Schema = version
	}
	return files
}
