package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/checkpoint"
	"daybook/internal/capture"
	"daybook/internal/fault"
	"daybook/internal/manifest"
)

// The commands that need the lake's owner.
const (
	Sync    = "sync"
	Reread  = "reread"
	Rebuild = "rebuild"
)

const requestsEvery = time.Second

// Do has a request done by the lake's live owner, or else takes the lake and does it.
func (s *Service) Do(ctx context.Context, request checkpoint.Request) (output string, err error) {
	if _, err := s.Look(ctx); err != nil {
		return "", err
	}
	if err := s.checkRequest(request); err != nil {
		return "", err
	}
	request.Config = s.stages.Load().digest()
	for waiting := false; ; waiting = true {
		answer, err := s.lake.Ask(ctx, request)
		if err == nil && answer.Error != "" {
			err = fault.With(fault.Code(answer.Code), errors.New(answer.Error))
		}
		if !errors.Is(err, checkpoint.ErrNoOwner) {
			return answer.Output, err
		}
		err = s.own(ctx, false, func(t *tenure, ctx context.Context) (err error) {
			output, err = t.doAlone(ctx, request)
			return err
		})
		if !errors.Is(err, checkpoint.ErrHeld) {
			return output, err
		}
		if !waiting {
			s.log.Info("waiting for another command to finish", zap.Error(err))
		}
		if !pause(ctx, 250*time.Millisecond) {
			return "", context.Cause(ctx)
		}
	}
}

func (s *Service) checkRequest(request checkpoint.Request) error {
	if request.Day == "" || request.Command == Rebuild {
		return nil
	}
	if _, err := s.Calendar().Parse(request.Day); err != nil {
		return fault.With(fault.Setup, err)
	}
	if !s.options.Manual {
		return fault.Setupf("the clock closes days here, so `sync` takes no day; use `daybook wait %s`, or set `calendar.close: manual`", request.Day)
	}
	return nil
}

// answerRequests does what commands have left in the lake, each in a goroutine of its own.
func (t *tenure) answerRequests(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	var answered sync.Map
	group.Go(func() error {
		for pause(ctx, requestsEvery) {
			requests, err := t.owner.Requests(ctx)
			if err != nil {
				return err
			}
			for _, request := range requests {
				if _, taken := answered.LoadOrStore(request.ID, true); !taken {
					group.Go(func() error { return t.answer(ctx, request) })
				}
			}
		}
		return nil
	})
	return group.Wait()
}

func (t *tenure) answer(ctx context.Context, request checkpoint.Request) error {
	var answer checkpoint.Answer
	err := cmp.Or(t.checkAsker(request), t.checkRequest(request))
	if err == nil {
		answer.Output, err = t.do(ctx, request)
	}
	if _, own := errors.AsType[refusal](err); err != nil && !own && fault.CodeOf(err) == fault.Failed {
		return err // The asker repeats its request to the next tenure.
	} else if err != nil {
		answer.Code, answer.Error = int(fault.CodeOf(err)), err.Error()
	}
	return t.owner.Reply(ctx, request, answer)
}

// checkAsker refuses a request that the service would do otherwise than the asker's config says.
func (t *tenure) checkAsker(request checkpoint.Request) error {
	asker, own := request.Config, t.stages.Load().digest()
	var difference string
	switch {
	case asker.Hiding != own.Hiding:
		difference = "hides other columns"
	case asker.Source != own.Source && request.Command != Rebuild:
		difference = "reads another server, " + own.Source
	case asker.Landing != own.Landing && request.Replace:
		difference = "lands tables otherwise"
	default:
		return nil
	}
	return fault.Setupf("the running service was started with a config that %s; restart it with this one, or use its own", difference)
}

// refusal is a failure of a request that leaves the tenure sound.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func (t *tenure) do(ctx context.Context, request checkpoint.Request) (string, error) {
	switch request.Command {
	case Sync:
		return t.sync(ctx, request)
	case Reread:
		return t.reread(ctx, request)
	case Rebuild:
		if t.serves {
			// The day may be waiting for its turn to be closed.
			if err := t.publishDue(ctx, false); err != nil {
				return "", err
			}
		}
		return t.rebuild(ctx, request)
	}
	return "", fault.Setupf("the running service does not know the command %q; restart it with this version", request.Command)
}

// isCut reports whether a request is to close a day that has been cut already.
func (t *tenure) isCut(ctx context.Context, request checkpoint.Request) (cut bool) {
	if request.Command != Sync || request.Day == "" {
		return false
	}
	t.capture.Inspect(func(m *manifest.Manifest, _ capture.Condition) { cut = m.Cut(request.Day) != nil })
	if cut {
		return true
	}
	_, err := t.lake.Receipt(ctx, request.Day)
	return err == nil
}

func (t *tenure) sync(ctx context.Context, request checkpoint.Request) (string, error) {
	before, wasCut := t.saved.Load().Manifest, t.isCut(ctx, request)
	var err error
	if !wasCut {
		err = t.capture.CatchUp(ctx, request.Day)
	} else if t.hasNewSource {
		err = t.capture.CatchUp(ctx, "")
	}
	if err != nil {
		return "", err
	}
	output, faults, err := t.finishDue(ctx, before)
	if wasCut && output == "" {
		return request.Day + " is closed already\n", err
	}
	m := t.saved.Load().Manifest
	var feeds []string
	if err == nil && !wasCut {
		feeds, err = t.awaitFeeds(ctx, m, nil)
	}
	if err != nil {
		return output, err
	}
	return output, faultsError(slices.Concat(faults, stopped(m, nil), feeds))
}

// finishDue commits, publishes and announces, and describes the days that have been closed since an earlier manifest.
func (t *tenure) finishDue(ctx context.Context, before *manifest.Manifest) (output string, faults []string, err error) {
	if _, err := t.commit(ctx); err != nil {
		return "", nil, err
	}
	if err := t.publishDue(ctx, t.options.Refresh > 0); err != nil {
		return "", nil, err
	}
	m, err := t.commit(ctx)
	if err != nil {
		return "", nil, err
	}
	days, err := t.lake.Receipts(ctx)
	if err != nil {
		return "", nil, err
	}
	for _, day := range days {
		if cut := before.Cut(day); day > m.LastDay() || day <= before.LastDay() && (cut == nil || before.Published(cut)) {
			continue
		}
		receipt, err := t.Receipt(ctx, day)
		if err != nil {
			return output, nil, err
		}
		output, faults = output+summary(receipt), append(faults, faultsOf(receipt, nil)...)
	}
	failure, err := t.announceDue(ctx)
	if err == nil && failure != nil {
		err = refusal{failure}
	}
	return output, faults, err
}

func (t *tenure) reread(ctx context.Context, request checkpoint.Request) (string, error) {
	before := t.saved.Load().Manifest
	read, err := t.capture.Reread(ctx, request.Tables)
	if err != nil {
		return "", err
	}
	output, _, err := t.finishDue(ctx, before)
	var feeds []string
	if err == nil {
		feeds, err = t.awaitFeeds(ctx, t.saved.Load().Manifest, read)
	}
	if err != nil {
		return output, err
	}
	faults := stopped(t.saved.Load().Manifest, read)
	return output + fmt.Sprintf("%s read again\n", plural(len(read)-len(faults), "table")), faultsError(slices.Concat(faults, feeds))
}
