package service

import (
	"context"
	"time"

	"go.uber.org/zap"

	"daybook/checkpoint"
	"daybook/internal/capture"
	"daybook/internal/dayclose"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/source"
)

// resume loads the newest checkpoint and finishes the publications that it holds.
func (t *tenure) resume(ctx context.Context, use sourceUse, rereadOnGap bool) error {
	saved, err := t.lake.Latest(ctx)
	if err != nil {
		return err
	}
	if saved == nil {
		saved = &checkpoint.Saved{Manifest: &manifest.Manifest{}}
	}
	t.saved.Store(saved)
	if err := t.owner.RecallReads(ctx, saved); err != nil {
		return err
	}
	m := saved.Manifest.Clone()
	if err := t.prepare(ctx, m, use); err != nil {
		return err
	}
	stages := t.stages.Load()
	t.closer = dayclose.New(stages.Close, t.files, t.owner)
	options := stages.Capture
	options.Files, options.RereadOnGap = t.files, options.RereadOnGap || rereadOnGap
	options.RereadOnOtherLog = rereadOnGap
	if t.makeFeeds(t.saved.Load().Manifest); len(t.feeds) > 0 {
		options.Tap = t.tail
	}
	t.capture = capture.New(options, m)
	t.refreshReport()
	return beside(ctx, func(ctx context.Context) error {
		if _, err := t.publish(ctx, saved.Manifest.Publications); err != nil {
			return err
		}
		return t.owner.DropStages(ctx, nil)
	}, t.reportOften)
}

// serve is the work of `run`.
func (t *tenure) serve(ctx context.Context) error {
	if err := t.resume(ctx, outwaitsSource, false); err != nil {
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
	use := needsSource
	if request.Command == Rebuild {
		use = withoutSource
	}
	if err := t.resume(ctx, use, request.Command == Reread && request.All); err != nil {
		return "", err
	}
	helpers := []func(context.Context) error{t.reportOften}
	if request.Command != Rebuild && (t.hasNewSource || !t.isCut(ctx, request)) {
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
