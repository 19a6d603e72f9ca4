package service

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/binlog"
	"daybook/checkpoint"
	"daybook/internal/capture"
	"daybook/internal/dayclose"
	"daybook/internal/fault"
	"daybook/internal/feed"
	"daybook/internal/manifest"
	"daybook/internal/source"
	"daybook/internal/state"
	"daybook/internal/status"
)

const (
	// partingTime is how long the last checkpoint of a process that is told to stop may take.
	partingTime = 30 * time.Second
	// sourcePatience is how long a command that is run on its own waits for a source that is out of reach.
	sourcePatience = time.Minute
)

// tenure is the time for which this process owns the lake.
type tenure struct {
	*Service
	owner   *checkpoint.Owner
	files   *state.Files
	capture *capture.Capture
	closer  *dayclose.Closer
	tail    *feed.Tail
	feeds   map[string]*feed.Feed

	// committing orders checkpoints, publishing all that changes published folders, and announcing on_close.
	committing, publishing, announcing sync.Mutex
	saved                              atomic.Pointer[checkpoint.Saved]
	// committed and published wake the goroutines that act on a new checkpoint, and on a newly published day.
	committed, published chan struct{}
	// wanted asks for a checkpoint on behalf of a feed.
	wanted chan struct{}

	sourceOutage, hookFailure atomic.Pointer[error]
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// own claims the lake, and keeps the lease for as long as work runs.
func (s *Service) own(ctx context.Context, serves bool, work func(*tenure, context.Context) error) error {
	if s.report.Load() == nil {
		s.report.Store(s.idleReport(status.Connecting))
	}
	owner, err := s.lake.Claim(ctx, checkpoint.ClaimOptions{Serves: serves, TTL: s.options.Lease, Status: func() json.RawMessage {
		text, _ := json.Marshal(s.Report())
		return text
	}})
	if err != nil {
		return err
	}
	t := &tenure{Service: s, owner: owner, wanted: make(chan struct{}, 1), committed: make(chan struct{}, 1), published: make(chan struct{}, 1)}
	t.files = state.NewFiles(state.Options{Open: s.lake.Open, Put: owner.PutFile, Epoch: owner.Epoch(), Scratch: s.options.Scratch, MergeBytes: s.options.MergeBytes})
	defer t.files.Close()
	t.closer = dayclose.New(s.options.Close, t.files, owner)
	err = beside(ctx, func(ctx context.Context) error { return work(t, ctx) }, owner.Keep)

	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTime)
	defer cancel()
	if t.capture != nil {
		defer t.capture.Close()
		// With all that was read in a checkpoint, no live output is ahead of the next start, and that start too
		// refuses a server which lacks some of it.
		hasFed := len(t.feeds) > 0 && (err == nil || fault.CodeOf(err) == fault.Inexact)
		if ctx.Err() != nil || hasFed || errors.Is(err, binlog.ErrOtherLog) {
			if _, err := t.commit(parting); err != nil {
				s.log.Warn("no last checkpoint; the next start replays the log from the one before", zap.Error(err))
			}
		}
	}
	if !errors.Is(err, checkpoint.ErrFenced) && s.lakeOutage.Load() == nil {
		if err := owner.Release(parting); err != nil {
			s.log.Warn("the lease was not released, and will expire", zap.Error(err))
		}
	}
	return err
}

// beside runs work, and helpers for as long as work takes. The first of them to fail ends them all.
func beside(ctx context.Context, work func(context.Context) error, helpers ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	helping, finished := context.WithCancel(ctx)
	defer finished()
	for _, helper := range helpers {
		group.Go(func() error {
			if err := helper(helping); helping.Err() == nil {
				return err
			}
			return nil
		})
	}
	group.Go(func() error {
		defer finished()
		return work(ctx)
	})
	return group.Wait()
}

// resume loads the newest checkpoint and finishes the publications that it holds.
func (t *tenure) resume(ctx context.Context, rereadOnGap bool) error {
	saved, err := t.lake.Latest(ctx)
	if err != nil {
		return err
	}
	if saved == nil {
		saved = &checkpoint.Saved{Manifest: &manifest.Manifest{}}
	}
	t.saved.Store(saved)
	options := t.options.Capture
	options.Files, options.RereadOnGap = t.files, options.RereadOnGap || rereadOnGap
	options.RereadOnOtherLog = rereadOnGap
	if t.makeFeeds(saved.Manifest); len(t.feeds) > 0 {
		options.Tap = t.tail
	}
	t.capture = capture.New(options, saved.Manifest.Clone())
	t.refreshReport()
	return beside(ctx, func(ctx context.Context) error {
		if err := t.publish(ctx, saved.Manifest.Publications); err != nil {
			return err
		}
		return t.owner.DropStages(ctx, nil)
	}, t.reportOften)
}

// serve is the work of `run`.
func (t *tenure) serve(ctx context.Context) error {
	if err := t.resume(ctx, false); err != nil {
		return err
	}
	t.log.Info("owning the lake", zap.Int64("epoch", t.owner.Epoch()), zap.Int64("checkpoint", t.saved.Load().ID))
	note(&t.failure, nil)
	return beside(ctx, t.followForEver, t.commitOften, t.closeOften, t.announceOften, t.answerRequests, t.reportOften, t.feedAll)
}

// followForEver outwaits a source that is away when Daybook connects, as the capture does once it is connected.
func (t *tenure) followForEver(ctx context.Context) error {
	pace := newPace(5 * time.Second)
	for {
		err := t.capture.Follow(ctx)
		if ctx.Err() != nil || fault.CodeOf(err) == fault.Setup || !source.Transient(err) || t.capture.Broken() {
			return err
		}
		if t.sourceOutage.Swap(&err) == nil {
			t.log.Warn("the source is out of reach; retrying", zap.Error(err))
		}
		if !pause(ctx, pace.NextBackOff()) {
			return context.Cause(ctx)
		}
	}
}

// doAlone does a request with no service running.
func (t *tenure) doAlone(ctx context.Context, request checkpoint.Request) (output string, err error) {
	if err := t.resume(ctx, request.Command == Reread && request.All); err != nil {
		return "", err
	}
	helpers := []func(context.Context) error{t.reportOften}
	if request.Command != Rebuild && !t.isCut(ctx, request) {
		helpers = append(helpers, t.capture.Follow, t.commitOften, t.giveUpOnOutage, t.feedAll)
	}
	err = beside(ctx, func(ctx context.Context) error {
		output, err = t.do(ctx, request)
		return err
	}, helpers...)
	return output, err
}

func (t *tenure) giveUpOnOutage(ctx context.Context) error {
	for lastGood := time.Now(); pause(ctx, time.Second); {
		var outage error
		t.capture.Inspect(func(_ *manifest.Manifest, condition capture.Condition) { outage = condition.Outage })
		if outage == nil {
			lastGood = time.Now()
		} else if time.Since(lastGood) > sourcePatience {
			return outage
		}
	}
	return nil
}
