package service

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"daybook/internal/fault"
)

const waitEvery = 250 * time.Millisecond

// Wait blocks until a day's receipt is there, or ctx ends, and judges the named outputs, or all.
func (s *Service) Wait(ctx context.Context, day string, names []string) (string, error) {
	for began := time.Now(); ; {
		receipt, err := s.Receipt(ctx, day)
		if err == nil {
			for _, name := range names {
				if !receipt.Mentions(name) {
					return "", fault.Setupf("%s has no table named %q; its receipt lists them", day, name)
				}
			}
			return summary(receipt), faultsError(faultsOf(receipt, names))
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		days, err := s.lake.Receipts(ctx)
		if err != nil {
			return "", err
		}
		if len(days) > 0 && days[len(days)-1] > day && !slices.Contains(days, day) {
			return "", fault.Setupf("%s will never be published: it has no receipt, and the later day %s has", day, days[len(days)-1])
		}
		// A long wait asks the NameNode less and less often.
		if !pause(ctx, min(5*time.Second, waitEvery+time.Since(began)/20)) {
			return "", context.Cause(ctx)
		}
	}
}
