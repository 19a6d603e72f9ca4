package feed

import (
	"maps"
	"math"
	"sync"
	"time"

	"daybook/internal/row"
)

// Standing is how a feed stands.
type Standing struct {
	// Events counts those that have been committed since the feed was made.
	Events int64
	// Seq is the number of the newest checkpoint that has been delivered whole, but for stopped tables.
	Seq int64
	// Synced is the number of the last RequestSync that has been met, but for stopped tables.
	Synced int64
	// Through is the source's time up to which all has been delivered, and Behind how far the log is past that.
	Through time.Time
	Behind  time.Duration
	// Outage is why the output cannot be written, and OutageSince when that began.
	Outage      error
	OutageSince time.Time
	// Stopped says why the feeds of single tables have stopped.
	Stopped map[row.TableName]string
}

// board is what a feed shows to other goroutines.
type board struct {
	mu       sync.Mutex
	standing Standing
	// tailSeq is where the tail ended when it was last delivered whole.
	tailSeq int64
}

// noteOutage reports whether the outage is new.
func (b *board) noteOutage(err error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	began := b.standing.Outage == nil
	if b.standing.Outage = err; began {
		b.standing.OutageSince = time.Now()
	}
	return began
}

func (b *board) count(events int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.standing.Events, b.standing.Outage = b.standing.Events+events, nil
}

// post shows the outcome of a round. reached is nil unless it has delivered all.
func (f *Feed) post(reached *stretch) {
	stopped := map[row.TableName]string{}
	maps.DeleteFunc(f.refusals, func(table row.TableName, refused refusal) bool {
		for _, l := range f.lanes[table] {
			if l.limit != 0 {
				stopped[table] = refused.Reason
			}
		}
		return stopped[table] == ""
	})
	for l := range f.allLanes {
		if l.barred != "" {
			stopped[l.table] = l.barred
		}
	}
	b := &f.board
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.standing.Stopped = stopped; reached != nil {
		b.standing.Synced = f.syncSeen
		b.standing.Seq, b.standing.Through, b.tailSeq = f.m.Seq, reached.time, reached.seq
	}
}

// RequestSync asks the feed to verify its output, try its stopped tables again and deliver the newest checkpoint.
// That is done once Standing.Synced reaches the result. A checkpoint's Seq cannot tell as much: a schema change
// does not move it, and nor does the loss of an index.
func (f *Feed) RequestSync() int64 {
	defer f.options.Tail.Wake()
	return f.syncRequested.Add(1)
}

// Standing never waits for the output.
func (f *Feed) Standing() Standing {
	tail, b := f.options.Tail.after(math.MaxInt64), &f.board
	b.mu.Lock()
	defer b.mu.Unlock()
	if tail.seq == b.tailSeq || b.standing.Through.IsZero() {
		b.standing.Through = tail.time
	}
	standing := b.standing
	standing.Behind = max(0, tail.time.Sub(standing.Through))
	return standing
}
