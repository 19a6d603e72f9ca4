package sqoop

import (
	"io"
	"strconv"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"daybook/internal/source"
)

// progress is a bar of the rows read. A nil one shows nothing.
type progress struct {
	display  *mpb.Progress
	bar      *mpb.Bar
	estimate int64
	rows     atomic.Int64
}

func newProgress(terminal io.Writer, estimate int64) *progress {
	display := mpb.New(mpb.WithOutput(terminal))
	// With no total at first, the bar does not end when the rows reach the estimate.
	bar := display.AddBar(0,
		mpb.PrependDecorators(decor.CountersNoUnit("%d of about %d rows")),
		mpb.AppendDecorators(decor.AverageSpeed(0, "%.0f rows/s, "), decor.AverageETA(decor.ET_STYLE_GO), decor.Name(" left")))
	bar.SetTotal(estimate, false)
	return &progress{display: display, bar: bar, estimate: estimate}
}

func (p *progress) add(rows int) {
	if p != nil {
		p.bar.SetTotal(max(p.estimate, p.rows.Add(int64(rows))), false)
		p.bar.IncrBy(rows)
	}
}

func (p *progress) close() {
	p.bar.Abort(true)
	p.display.Wait()
}

// estimateRows is the optimizer's guess at a query's rows, or 0 where it has none.
func estimateRows(conn *source.Conn, query string) int64 {
	steps, _ := conn.Records("EXPLAIN FORMAT=TRADITIONAL " + query)
	if len(steps) == 0 {
		return 0
	}
	estimate := 1.0
	for _, step := range steps {
		if rows, err := strconv.ParseFloat(step["rows"], 64); err == nil && step["id"] == steps[0]["id"] {
			estimate *= rows
		}
	}
	return int64(min(estimate, 1e15))
}
