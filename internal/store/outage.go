package store

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"daybook/internal/retry"

	"go.uber.org/zap"
)

// outages waits out failures, and reports them as one outage for as long as any call is failing.
type outages struct {
	patience time.Duration
	report   func(error)
	log      *zap.Logger

	mutex         sync.Mutex
	failing       int
	since, logged time.Time
}

func newOutages(options Options) *outages {
	o := &outages{patience: options.Patience, report: options.OnOutage, log: cmp.Or(options.Log, zap.NewNop())}
	if o.report == nil {
		o.report = func(error) {}
	}
	return o
}

func (o *outages) retry(ctx context.Context, attempt func() error) error {
	err := attempt()
	if ctx.Err() != nil && isOutage(err) {
		return ctx.Err()
	}
	if !isOutage(err) {
		o.settle(0, true)
		return err
	}
	o.settle(+1, false)
	o.fail(err)
	last := err
	again := func(err error) bool {
		if isOutage(err) && ctx.Err() == nil {
			last = err
			o.fail(err)
		}
		return isOutage(err)
	}
	err = retry.Policy{First: 10 * time.Millisecond, Longest: 3 * time.Second, Patience: o.patience}.Do(ctx, again, attempt)
	o.settle(-1, !isOutage(err))
	switch {
	case !isOutage(err):
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("%w while the lake was out of reach: %w", ctx.Err(), last)
	}
	return fmt.Errorf("the lake has been out of reach for %s: %w", o.patience, last)
}

func (o *outages) fail(err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.since.IsZero() {
		o.since = time.Now()
	}
	if time.Since(o.logged) > time.Minute {
		o.logged = time.Now()
		o.log.Warn("cannot use the lake; retrying", zap.Error(err))
	}
	o.report(err)
}

// settle counts the calls that are failing. An answer while there are none ends the outage.
func (o *outages) settle(change int, answered bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.failing += change
	if !answered || o.failing > 0 || o.since.IsZero() {
		return
	}
	if !o.logged.Before(o.since) {
		o.log.Info("the lake is back", zap.Duration("after", time.Since(o.since)))
	}
	o.since = time.Time{}
	o.report(nil)
}
