package feed

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"daybook/internal/retry"
	"daybook/internal/row"
	"daybook/writers"
)

// refusalPause is how long a table's feed stays stopped before the refused event is tried again.
const refusalPause = time.Minute

// Feed is the feeding of one output, through any number of connections. One goroutine runs it, and any may ask for
// its Status or Sync it.
type Feed struct {
	Name string

	output  Output
	options Options
	tail    *Tail
	log     *zap.Logger
	wake    <-chan struct{}
	// mirror is the output, if it is one.
	mirror writers.Mirror
	status sharedStatus
	// syncsRequested counts the calls of Sync, and syncsSeen is what it was when the present round began.
	syncsRequested atomic.Int64
	syncsSeen      int64
	// refusals outlast connections. All else is learnt anew from the output at each.
	refusals map[row.TableName]refusal
	// woken is when the feed last found work after a whole round. Refusals fall due by it, and not by the clock,
	// so that a round ends however many tables are refused.
	woken time.Time
}

type refusal struct {
	*writers.Refusal
	retryAt time.Time
}

func newFeed(output Output, tail *Tail, options Options) *Feed {
	f := &Feed{
		Name:     output.Name,
		output:   output,
		options:  options,
		tail:     tail,
		log:      options.Log.With(zap.String("output", output.Name)),
		wake:     tail.subscribe(),
		refusals: map[row.TableName]refusal{},
	}
	f.mirror, _ = output.Live.(writers.Mirror)
	f.status.Through = tail.end().time
	return f
}

func (f *Feed) run(ctx context.Context) error {
	defer func() { _ = f.output.Live.Close() }()
	pauses := retry.Policy{First: 100 * time.Millisecond, Longest: 5 * time.Second}.Pauses()
	for {
		err := f.connectAndDeliver(ctx, pauses.Reset)
		if ctx.Err() != nil || errors.Is(err, ErrSuperseded) {
			return err
		}
		refused, isRefusal := errors.AsType[*writers.Refusal](err)
		switch {
		case isRefusal:
			f.noteRefusal(refused, err)
			pauses.Reset()
		case errors.Is(err, writers.ErrStale):
			f.log.Warn("the output has lost a table's rows", zap.Error(err))
		case f.status.noteOutage(err):
			f.log.Warn("the output failed; retrying", zap.Error(err))
		}
		if err := retry.Sleep(ctx, pauses.NextBackOff()); err != nil {
			return err
		}
	}
}

func (f *Feed) noteRefusal(refused *writers.Refusal, err error) {
	if earlier := f.refusals[refused.Source]; earlier.Refusal == nil || earlier.Reason != refused.Reason {
		f.log.Error("a table's feed has stopped; the others go on", zap.Stringer("table", refused.Source), zap.Error(err))
	}
	f.refusals[refused.Source] = refusal{refused, time.Now().Add(refusalPause)}
}

// connectAndDeliver starts from what the output says it has, and delivers until the connection fails.
func (f *Feed) connectAndDeliver(ctx context.Context, progressed func()) error {
	positions, err := f.output.Live.Open(ctx)
	if err != nil {
		return err
	}
	c := &connection{Feed: f, positions: map[string][]byte{}, verified: time.Now(), committed: time.Now()}
	maps.Copy(c.positions, positions)
	defer c.releaseCheckpoint()
	tick := time.NewTicker(refusalPause / 4)
	defer tick.Stop()
	for {
		if err := c.round(ctx); err != nil {
			return err
		}
		progressed()
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-f.wake:
		case <-tick.C:
		}
		f.woken = time.Now()
	}
}
