package feed

import (
	"context"
	"slices"
	"time"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/writers"
)

// mirrored is what a lane needs to keep a writers.Mirror equal to its table. Two rules do that:
//
//  1. The lane sends only events of the layout that its first rows had. At any other it starts again, since a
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

// startMirror notes the layout of a lane's first rows.
func (l *lane) startMirror(t *manifest.Table, schema *row.Schema) {
	if l.mirror == nil {
		return
	}
	l.mirrored = mirrored{mirror: l.mirror}
	l.Layout = l.mirror.Layout(l.streamOf(schema))
	if t.Dropped {
		l.Layout = noTable
	}
	// The earlier rows go on serving searches until the first rows have replaced them.
	l.Anew = false
}

// fits reports whether rows of a schema have the layout that the output holds.
func (l *lane) fits(schema *row.Schema) bool {
	if schema != l.fitting && l.mirror.Layout(l.streamOf(schema)) != l.Layout {
		return false
	}
	l.fitting = schema
	return true
}

// compareLayouts finds out whether a checkpoint has outdated what the output holds.
func (l *lane) compareLayouts(m *manifest.Manifest, t *manifest.Table, isConfigured bool) {
	if l.mirror == nil {
		return
	}
	isUnsentMisfit := func(file manifest.File) bool {
		return file.LastSeq > l.cursor && !l.fits(t.History.Schemas[file.Schema])
	}
	l.outdated = !l.fits(t.History.Newest()) || slices.ContainsFunc(t.History.Journal, isUnsentMisfit)
	if t.Dropped {
		l.outdated = l.Layout != noTable
	}
	// A column that the config has begun to hide must not stay for the length of a read, or for one that never comes.
	isReconfigured := t.History.Bases[len(t.History.Bases)-1].Seq < t.Reconfigured
	cannotWait := isReconfigured || t.Dropped || t.Stopped != ""
	l.mayRefill = l.mayStart || isConfigured && cannotWait
	if l.otherLayoutAt <= m.Seq {
		l.otherLayoutAt = 0
	}
}

// prepareFiles stores that a lane may be sent all that the checkpoint holds.
func (f *Feed) prepareFiles(ctx context.Context, l *lane) error {
	if l.mirror == nil || l.SentSeq >= f.m.Seq {
		return nil
	}
	l.SentSeq = f.m.Seq
	l.dirty = true
	return f.commit(ctx)
}

// prepareTail holds back the lanes for which the tail has another layout. For the others that it has changes for,
// it stores that they may be sent all of it.
func (f *Feed) prepareTail(ctx context.Context, tail *stretch) error {
	if f.mirror == nil {
		return nil
	}
	sending := map[*lane]bool{}
	for _, segment := range tail.segments {
		for _, e := range segment.entries {
			for _, l := range f.lanes[e.table] {
				if l == f.reading || !l.followsTail(tail) || e.lastSeq() <= l.cursor {
					continue
				}
				if l.fits(e.schema) {
					sending[l] = true
				} else {
					l.otherLayoutAt = e.lastSeq()
					delete(sending, l)
				}
			}
		}
	}
	if len(sending) == 0 {
		return nil
	}
	for l := range sending {
		if l.SentLog == nil {
			l.SentLog = new(logPlace)
		}
		l.SentLog.extend(tail.position, tail.lineage)
		l.dirty = true
	}
	return f.commit(ctx)
}

// verify asks a mirror, when that is due, whether it still holds all tables.
func (f *Feed) verify(ctx context.Context) error {
	if f.mirror == nil || time.Since(f.verified) < verifyEvery {
		return nil
	}
	f.verified = time.Now()
	return f.mirror.Verify(ctx)
}
