package snapshot

import (
	"context"
	"math"

	"golang.org/x/time/rate"
)

// pacer holds reads to a rate. A nil one sets no limit.
type pacer struct {
	limiter *rate.Limiter
}

func newPacer(rowsPerSecond int) *pacer {
	if rowsPerSecond <= 0 {
		return nil
	}
	return &pacer{rate.NewLimiter(rate.Limit(rowsPerSecond), rowsPerSecond/10+1)}
}

// stepRows is a tenth of a second's worth.
func (p *pacer) stepRows() int {
	if p == nil {
		return math.MaxInt
	}
	return p.limiter.Burst()
}

// chunkRows is two seconds' worth, which is all that a restart then loses.
func (p *pacer) chunkRows() int {
	if p == nil {
		return math.MaxInt
	}
	return 2 * int(p.limiter.Limit())
}

func (p *pacer) pay(ctx context.Context, rows int) error {
	for ; p != nil && rows > 0; rows -= p.stepRows() {
		if err := p.limiter.WaitN(ctx, min(rows, p.stepRows())); err != nil {
			return err
		}
	}
	return nil
}
