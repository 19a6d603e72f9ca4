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
	owner *checkpoint.Owner
	// serves is set for the service, as against a command that is run on its own.
	serves  bool
	files   *state.Files
	capture *capture.Capture
	closer  *dayclose.Closer
	tail    *feed.Tail
	feeds   map[string]*feed.Feed
	// hasNewSource is set where the source has another address than at the last start. Only following its log shows
	// whether it is the lake's.
	hasNewSource bool

	// committing orders checkpoints, publishing all that changes published folders, and announcing on_close.
	committing, publishing, announcing sync.Mutex
	saved                              atomic.Pointer[checkpoint.Saved]
	// resumed is the checkpoint that the tenure's first report was made from.
	resumed atomic.Pointer[checkpoint.Saved]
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
	t := &tenure{Service: s, owner: owner, serves: serves, wanted: make(chan struct{}, 1), committed: make(chan struct{}, 1), published: make(chan struct{}, 1)}
	t.files = state.NewFiles(state.Options{Open: s.lake.Open, Put: owner.PutFile, Epoch: owner.Epoch(), Scratch: s.options.Scratch, MergeBytes: s.options.MergeBytes})
	defer t.files.Close()
	err = beside(ctx, func(ctx context.Context) error {
		if serves {
			// The record has no cause yet. It replaces that of the last exit, and stays if this process is killed.
			if err := owner.SaveExit(ctx, "", ""); err != nil {
				return err
			}
		}
		return work(t, ctx)
	}, owner.Keep)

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
		if err := t.updateExit(ctx, parting, serves, err); err != nil {
			s.log.Warn("the record of the last exit was not brought up to date", zap.Error(err))
		}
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
