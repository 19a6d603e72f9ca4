package feed

import (
	"context"
	"slices"
	"time"

	"daybook/internal/lifecycle"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/writers"
)

// mirrored is what a delivery needs to keep a writers.Mirror equal to its table. Two rules do that:
//
//  1. The delivery sends only events of the layout that its first rows had. At any other it starts again, since a
//     schema change alters rows that no event tells of.
//  2. Its position says how far it may have sent before it sends. So after a crash it knows whether the journal
//     will bring all of that again, and starts again if not.
type mirrored struct {
	// mirror is nil for an output that is none. The other fields then stay zero.
	mirror writers.Mirror
	// outdated is set while the checkpoint has another layout than the output, and mayRefill while its state is fit
	// to replace what the output holds.
	outdated  bool
	mayRefill bool
	// otherLayoutAt is the number of a change in the tail that has another layout, until a checkpoint holds it.
	otherLayoutAt int64
	// fitting is the last schema that was found to have the output's layout.
	fitting *row.Schema
}

// noTable is the layout of a table that has been dropped or renamed. Its first rows are none, so they take its rows
// out of the output. No schema fits it, so a table that comes back under the name starts again.
const noTable = "no table"

// startMirror notes the layout of a delivery's first rows.
func (d *delivery) startMirror(t *manifest.Table, schema *row.Schema) {
	if d.mirror == nil {
		return
	}
	d.mirrored = mirrored{mirror: d.mirror}
	d.Layout = d.mirror.Layout(d.streamOf(schema))
	if !t.State.Exists() {
		d.Layout = noTable
	}
	// The earlier rows go on serving searches until the first rows have replaced them.
	d.Anew = false
}

// fits reports whether rows of a schema have the layout that the output holds.
func (d *delivery) fits(schema *row.Schema) bool {
	if schema != d.fitting && d.mirror.Layout(d.streamOf(schema)) != d.Layout {
		return false
	}
	d.fitting = schema
	return true
}

// compareLayouts finds out whether a checkpoint has outdated what the output holds.
func (d *delivery) compareLayouts(m *manifest.Manifest, t *manifest.Table, isConfigured bool) {
	if d.mirror == nil {
		return
	}
	isUnsentMisfit := func(file manifest.File) bool {
		return file.LastSeq > d.cursor && !d.fits(t.History.Schemas[file.Schema])
	}
	d.outdated = !d.fits(t.History.Newest()) || slices.ContainsFunc(t.History.Journal, isUnsentMisfit)
	if !t.State.Exists() {
		d.outdated = d.Layout != noTable
	}
	// A column that the config has begun to hide must not stay for the length of a read, or for one that never comes.
	isReconfigured := t.History.Bases[len(t.History.Bases)-1].Seq < t.Reconfigured
	cannotWait := isReconfigured || !t.State.Exists() || t.State.Phase == lifecycle.Stopped
	d.mayRefill = d.mayStart || isConfigured && cannotWait
	if d.otherLayoutAt <= m.Seq {
		d.otherLayoutAt = 0
	}
}

// prepareFiles stores that a delivery may be sent all that the checkpoint holds.
func (c *connection) prepareFiles(ctx context.Context, d *delivery) error {
	if d.mirror == nil || d.SentSeq >= c.m.Seq {
		return nil
	}
	d.SentSeq = c.m.Seq
	d.dirty = true
	return c.commit(ctx)
}

// prepareTail holds back the deliveries for which the tail has another layout. For the others that it has changes for,
// it stores that they may be sent all of it.
func (c *connection) prepareTail(ctx context.Context, tail *window) error {
	if c.mirror == nil {
		return nil
	}
	sending := map[*delivery]bool{}
	for _, segment := range tail.segments {
		for _, e := range segment.entries {
			for _, d := range c.deliveries[e.table] {
				if d == c.reading || !d.followsTail(tail) || e.lastSeq() <= d.cursor {
					continue
				}
				if d.fits(e.schema) {
					sending[d] = true
				} else {
					d.otherLayoutAt = e.lastSeq()
					delete(sending, d)
				}
			}
		}
	}
	if len(sending) == 0 {
		return nil
	}
	for d := range sending {
		if d.SentLog == nil {
			d.SentLog = new(logPlace)
		}
		d.SentLog.extend(tail.position, tail.lineage)
		d.dirty = true
	}
	return c.commit(ctx)
}

// verify asks a mirror, when that is due, whether it still holds all tables.
func (c *connection) verify(ctx context.Context) error {
	if c.mirror == nil || time.Since(c.verified) < verifyEvery {
		return nil
	}
	c.verified = time.Now()
	return c.mirror.Verify(ctx)
}
