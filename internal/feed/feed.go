// Package feed drives one live output from the journal, exactly once: each table's first rows, then its changes,
// from memory while it keeps up and from the journal's files when it is behind. Nothing waits for it.
package feed

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
	"daybook/router"
	"daybook/writers"
)

const (
	// A feed that is behind commits after commitBytes, or after commitEvery, lest a slow output time its transaction out.
	commitBytes = 16 << 20
	commitEvery = 10 * time.Second
	// refusalPause is how long a table's feed stays stopped before the refused event is tried again.
	refusalPause = time.Minute
	// verifyEvery is how often a mirror is asked whether it still holds the rows of tables that do not change.
	verifyEvery = time.Minute
)

// ErrSuperseded means that a later owner of the lake has written to the output.
var ErrSuperseded = errors.New("another process has taken over the output")

// Options say what a feed delivers, and where to.
type Options struct {
	Output writers.Live
	Router *router.Router
	// Takes reports whether a table's output goes to this feed.
	Takes func(*router.Output) bool
	Tail  *Tail
	Files *state.Files
	Epoch int64
	// Checkpoint gives the newest saved manifest, and WantCheckpoint asks for another soon.
	Checkpoint     func() *manifest.Manifest
	WantCheckpoint func()
	Log            *zap.Logger
}

// Feed is run by one goroutine. Its Standing may be asked by any.
type Feed struct {
	options Options
	log     *zap.Logger
	wake    <-chan struct{}
	board   board
	// mirror is the output, if it is one.
	mirror writers.Mirror

	// syncRequested counts the calls of RequestSync, and syncSeen is what it was when the present round began.
	syncRequested atomic.Int64
	syncSeen      int64
	// woken is when the feed last found work after a whole round. Refusals fall due by it, and not by the clock,
	// so that a round ends however many tables are refused.
	woken    time.Time
	verified time.Time

	// refusals outlast connections; the rest is learnt anew from the output at each.
	refusals  map[row.TableName]refusal
	positions map[string][]byte
	m         *manifest.Manifest
	lanes     map[row.TableName][]*lane
	// caughtUp is the tail's, as it was when the lanes were admitted.
	caughtUp bool
	// reading is the lane whose files are being read.
	reading *lane
	// tailSeen is the number up to which the tail has been looked at.
	tailSeen     int64
	unsentBytes  int
	unsentEvents int64
	committed    time.Time
	keep         []bool
	spare        row.Batch
}

type refusal struct {
	*writers.Refusal
	retryAt time.Time
}

// New connects to nothing yet.
func New(options Options) *Feed {
	f := &Feed{options: options, log: options.Log, wake: options.Tail.subscribe(), refusals: map[row.TableName]refusal{}}
	f.mirror, _ = options.Output.(writers.Mirror)
	f.board.standing.Through = options.Checkpoint().LogTime
	return f
}

// Run delivers until ctx ends, or with ErrSuperseded. It outwaits every failure of the output.
func (f *Feed) Run(ctx context.Context) error {
	defer func() { _ = f.options.Output.Close() }()
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.MaxInterval = 100*time.Millisecond, 5*time.Second
	for {
		err := f.deliver(ctx, pace.Reset)
		if ctx.Err() != nil || errors.Is(err, ErrSuperseded) {
			return err
		}
		if refused, is := errors.AsType[*writers.Refusal](err); is {
			if earlier := f.refusals[refused.Source]; earlier.Refusal == nil || earlier.Reason != refused.Reason {
				f.log.Error("a table's feed has stopped; the others go on", zap.Stringer("table", refused.Source), zap.Error(err))
			}
			f.refusals[refused.Source] = refusal{refused, time.Now().Add(refusalPause)}
			pace.Reset()
		} else if errors.Is(err, writers.ErrStale) {
			f.log.Warn("the output has lost a table's rows", zap.Error(err))
		} else if f.board.noteOutage(err) {
			f.log.Warn("the output failed; retrying", zap.Error(err))
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pace.NextBackOff()):
		}
	}
}

// deliver is one connection to the output. It starts from what the output says it has.
func (f *Feed) deliver(ctx context.Context, progressed func()) (err error) {
	f.m, f.lanes, f.unsentBytes, f.unsentEvents = nil, map[row.TableName][]*lane{}, 0, 0
	if f.positions, err = f.options.Output.Open(ctx); err != nil {
		return err
	}
	f.verified = time.Now()
	if f.positions == nil {
		f.positions = map[string][]byte{}
	}
	retry := time.NewTicker(refusalPause / 4)
	defer retry.Stop()
	for {
		if err := f.round(ctx); err != nil {
			return err
		}
		progressed()
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-f.wake:
		case <-retry.C:
		}
		f.woken = time.Now()
	}
}

func (f *Feed) round(ctx context.Context) error {
	f.takeSyncRequest()
	if err := f.verify(ctx); err != nil {
		return err
	}
	if m := f.options.Checkpoint(); m != f.m || f.caughtUp != f.options.Tail.after(math.MaxInt64).caughtUp {
		if err := f.admit(m); err != nil {
			return err
		}
	}
	tail := f.options.Tail.after(math.MaxInt64)
	for _, t := range f.m.Tables {
		for _, l := range f.lanes[t.Name] {
			if err := f.advance(ctx, l, t, tail); err != nil {
				return err
			}
		}
	}
	reached, err := f.fromTail(ctx)
	if err == nil {
		err = f.commit(ctx)
	}
	if err == nil {
		f.post(reached)
	}
	return err
}

// takeSyncRequest makes all that the feed does now and then due at once, if a sync has been requested.
func (f *Feed) takeSyncRequest() {
	requested := f.syncRequested.Load()
	if requested == f.syncSeen {
		return
	}
	f.syncSeen = requested
	f.verified = time.Time{}
	for table, refused := range f.refusals {
		f.refusals[table] = refusal{Refusal: refused.Refusal}
	}
}

// advance delivers from files what the tail does not have for a lane.
func (f *Feed) advance(ctx context.Context, l *lane, t *manifest.Table, tail *stretch) error {
	if l.barred != "" {
		l.limit = l.Version + 1
		return nil
	}
	l.limit = 0
	if refused, is := f.refusals[l.table]; is && f.woken.Before(refused.retryAt) {
		l.limit = max(refused.Version, l.Version+1)
	}
	// A lane with old keys starts again in this round, once it has delivered the checkpoint's changes.
	needsFiles := !l.followsTail(tail) || l.hasOldKeys()
	isBehind := l.FirstRows != nil || l.cursor < finalSeq(f.m, t)
	if needsFiles && isBehind && !l.outdated && l.limit != l.Version+1 {
		// No transaction of the output stays open through the merge for first rows, which may be long.
		if l.FirstRows != nil && len(t.History.Journal) > 0 {
			if err := f.commit(ctx); err != nil {
				return err
			}
		}
		if err := f.fromFiles(ctx, l, t); err != nil && !errors.Is(err, errLimit) {
			return err
		}
	}
	reason := f.obstacle(l, t)
	if reason == "" {
		return nil
	}
	// The new start is stored before it is acted on, so that a refusal of its events stops only this table.
	delete(f.refusals, l.table)
	f.start(l, t, reason)
	l.limit, l.dirty = 0, true
	if err := f.commit(ctx); err != nil {
		return err
	}
	return f.fromFiles(ctx, l, t)
}

// followsTail reports whether the tail has all of the lane's changes that are still to deliver. A lane that must
// stop inside a transaction reads files, where its place has a number that will last.
func (l *lane) followsTail(tail *stretch) bool {
	return l.takesChanges() && l.cursor >= tail.floorOf(l.table)
}

// takesChanges reports whether a lane waits for nothing but its table's next change.
func (l *lane) takesChanges() bool {
	return l.FirstRows == nil && l.limit == 0 && !l.outdated && l.otherLayoutAt == 0
}

// fromTail delivers the newest changes of the lanes that are not behind, in whole transactions. It gives the
// tail's stretch if no lane is behind, and otherwise asks for the checkpoint that they need.
func (f *Feed) fromTail(ctx context.Context) (*stretch, error) {
	oldest, floor := f.tailSeen, f.options.Tail.after(math.MaxInt64).floor
	for l := range f.allLanes {
		if l != f.reading && l.takesChanges() {
			oldest = min(oldest, max(l.cursor, floor))
		}
	}
	tail := f.options.Tail.after(oldest)
	if err := f.prepareTail(ctx, tail); err != nil {
		return nil, err
	}
	// A table that no checkpoint has yet may have been among what the tail has let go.
	wanted := tail.floor > max(f.tailSeen, f.m.Seq)
	current := map[*lane]bool{}
	for _, segment := range tail.segments {
		for _, e := range segment.entries {
			lanes, known := f.lanes[e.table]
			wanted = wanted || !known
			for _, l := range lanes {
				if l == f.reading || !current[l] && !l.followsTail(tail) {
					continue
				}
				current[l] = true
				if _, err := f.sendChanges(ctx, l, e.schema, f.seen(e.schema, e.rows), true); err != nil {
					return nil, err
				}
				l.lastChange = max(l.lastChange, e.lastSeq())
			}
		}
	}
	f.tailSeen = tail.seq
	reached := tail
	for l := range f.allLanes {
		switch floor := tail.floorOf(l.table); {
		case l != f.reading && l.followsTail(tail):
			if l.cursor = max(l.cursor, tail.seq); current[l] {
				l.extend(tail.position, tail.lineage)
			}
		case l.limit != 0:
			wanted = wanted || l.limit > l.Version+1 && f.m.Seq < tail.seq
		default:
			reached = nil
			isBelowFloor := floor != held && floor > f.m.Seq
			wanted = wanted || isBelowFloor || l.otherLayoutAt > f.m.Seq
		}
	}
	if wanted {
		f.options.WantCheckpoint()
	}
	return reached, nil
}

func (f *Feed) allLanes(yield func(*lane) bool) {
	for _, lanes := range f.lanes {
		for _, l := range lanes {
			if !yield(l) {
				return
			}
		}
	}
}

// commit makes what has been sent durable, with the positions that have moved.
func (f *Feed) commit(ctx context.Context) error {
	moved := map[string][]byte{}
	for l := range f.allLanes {
		if l.barred != "" {
			continue
		}
		// A position also follows the checkpoint over its last change, since retention will drop that change.
		l.Seq = max(l.Seq, min(l.cursor, f.m.Seq))
		if !l.dirty && (l.Seq == l.saved || l.lastChange <= l.saved) {
			continue
		}
		l.Format = positionFormat
		l.Epoch = f.options.Epoch
		l.Lake = f.m.Lake
		l.Address = addressOf(f.m)
		text, err := json.Marshal(&l.position)
		if err != nil {
			return err
		}
		moved[l.key], f.positions[l.key], l.saved, l.dirty = text, text, l.Seq, false
	}
	if len(moved) > 0 {
		if err := f.options.Output.Commit(ctx, moved); err != nil {
			return err
		}
	}
	f.board.count(f.unsentEvents)
	f.unsentBytes, f.unsentEvents, f.committed = 0, 0, time.Now()
	return nil
}
