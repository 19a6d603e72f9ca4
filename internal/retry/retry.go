// Package retry waits, and tries again with growing pauses. All of Daybook's retries go through it.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Policy says how an operation is tried again.
type Policy struct {
	// The pauses grow from First to Longest, with some jitter.
	First, Longest time.Duration
	// Patience is for how long Do tries. With 0, it tries for ever.
	Patience time.Duration
}

// Do repeats an attempt for as long as again says that its error may pass. It gives the last attempt's error, or the
// cause of ctx's end.
func (p Policy) Do(ctx context.Context, again func(error) bool, attempt func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := attempt()
		if err != nil && !again(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(p.Pauses()), backoff.WithMaxElapsedTime(p.Patience))
	return err
}

// Pauses gives the policy's pauses, for a loop that resets them whenever it has made progress.
func (p Policy) Pauses() backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: p.First, MaxInterval: p.Longest, Multiplier: 1.5, RandomizationFactor: 0.3}
}

// Always is the again of an attempt whose every error may pass.
func Always(error) bool { return true }

// Sleep waits. It gives the cause of ctx's end if that comes first.
func Sleep(ctx context.Context, duration time.Duration) error {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-timer.C:
		return nil
	}
}
