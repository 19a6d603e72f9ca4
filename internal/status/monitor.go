package status

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"daybook/internal/calendar"
	"daybook/internal/manifest"
	"daybook/internal/row"
)

const (
	shownDays   = 10
	sampleEvery = 5 * time.Second
	keptSamples = int(time.Hour / sampleEvery)
	// rereadReceipts is how soon a rebuilt day, or one that another process has closed, is noticed.
	rereadReceipts = time.Minute
)

// Instance is what a Monitor watches. Report must not block; the others may, for as long as the lake is away.
type Instance interface {
	Report() *Report
	Days(ctx context.Context) ([]string, error)
	Receipt(ctx context.Context, day string) (*manifest.Receipt, error)
}

// Options describe the watched instance.
type Options struct {
	Instance Instance
	Version  string
	// Process names this process as an owner of the lake.
	Process string
	// Calendar gives the days, whose zone may be learnt only once the lake or the source answers.
	Calendar func() *calendar.Calendar
	// Manual is set where no clock closes days.
	Manual bool
	// Outputs gives the names under which a table lands in the lake.
	Outputs func(row.TableName) []string
	Log     *zap.Logger
}

// Monitor serves the page and the metrics from memory alone, so that they answer through any outage.
type Monitor struct {
	Options

	mu sync.Mutex
	// Both are oldest first, and are replaced rather than changed.
	receipts []*manifest.Receipt
	samples  []sample
	// listed is set once the lake has said which days it has.
	listed bool
}

type sample struct {
	time               time.Time
	lag, rowsPerSecond float64
}

// NewMonitor gives a monitor that knows nothing of the past until it is run.
func NewMonitor(options Options) *Monitor { return &Monitor{Options: options} }

// Run keeps the recent receipts and the last hour's figures, until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	var group sync.WaitGroup
	group.Go(func() { m.followReceipts(ctx) })
	group.Go(func() { m.sampleOften(ctx) })
	group.Wait()
}

// every calls step at once, and then at each interval until ctx ends.
func every(ctx context.Context, interval time.Duration, step func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		step()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (m *Monitor) sampleOften(ctx context.Context) {
	var rows int64
	var last time.Time
	every(ctx, sampleEvery, func() {
		now, report := time.Now(), m.Instance.Report()
		total := report.ChangedRows + report.ReadRows
		next := sample{time: now, lag: report.LagSeconds, rowsPerSecond: float64(max(0, total-rows)) / now.Sub(last).Seconds()}
		rows, last = total, now
		m.mu.Lock()
		defer m.mu.Unlock()
		m.samples = append(m.samples[max(0, len(m.samples)+1-keptSamples):], next)
	})
}

func (m *Monitor) followReceipts(ctx context.Context) {
	var readAt time.Time
	var checkpoint int64
	every(ctx, time.Second, func() {
		v := m.view()
		if time.Since(readAt) > rereadReceipts {
			readAt, v.receipts = time.Now(), nil
		} else if v.Checkpoint != checkpoint && v.newest() != nil {
			// A checkpoint follows a rebuild, and a day's being marked inexact, so the newest receipt may have changed.
			v.receipts = v.receipts[:len(v.receipts)-1]
		} else if day := v.LastClosedDay; day == "" || v.receipt(day) != nil {
			return
		}
		checkpoint = v.Checkpoint
		days, err := m.Instance.Days(ctx)
		if err != nil {
			m.Log.Debug("the receipts were not listed", zap.Error(err))
			return
		}
		var receipts []*manifest.Receipt
		for _, day := range days[max(0, len(days)-shownDays):] {
			receipt := v.receipt(day)
			if receipt == nil {
				if receipt, err = m.Instance.Receipt(ctx, day); err != nil {
					m.Log.Debug("a receipt was not read", zap.String("day", day), zap.Error(err))
					continue
				}
			}
			receipts = append(receipts, receipt)
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.receipts, m.listed = receipts, true
	})
}

// view is all that is known at one moment.
type view struct {
	*Report
	now      time.Time
	receipts []*manifest.Receipt
	samples  []sample
	listed   bool
}

func (m *Monitor) view() *view {
	report := *m.Instance.Report()
	if report.Phase != Standby {
		report.Owner = m.Process
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	v := &view{Report: &report, now: time.Now(), receipts: m.receipts, samples: m.samples, listed: m.listed}
	if newest := v.newest(); newest != nil && newest.Day > report.LastClosedDay {
		report.LastClosedDay, report.LastCutTime = newest.Day, newest.CutTime
	}
	if newest := v.newest(); newest != nil && newest.Day == report.LastClosedDay {
		report.AddLastDay(newest, v.dayBeforeNewest())
	}
	return v
}

func (v *view) dayBeforeNewest() string {
	if len(v.receipts) < 2 {
		return ""
	}
	return v.receipts[len(v.receipts)-2].Day
}

func (v *view) receipt(day string) *manifest.Receipt {
	if i := slices.IndexFunc(v.receipts, func(r *manifest.Receipt) bool { return r.Day == day }); i >= 0 {
		return v.receipts[i]
	}
	return nil
}

func (v *view) newest() *manifest.Receipt {
	if len(v.receipts) == 0 {
		return nil
	}
	return v.receipts[len(v.receipts)-1]
}

// nextDay is the oldest day that the clock has yet to get published, or "" where that is not known.
func (m *Monitor) nextDay(v *view) calendar.Day {
	if m.Manual {
		return ""
	}
	if day, err := m.Calendar().Parse(cmp.Or(v.ClosingDay, v.OpenDay)); err == nil {
		return day
	}
	if last, err := m.Calendar().Parse(v.LastClosedDay); err == nil {
		return m.Calendar().Next(last)
	}
	return ""
}
