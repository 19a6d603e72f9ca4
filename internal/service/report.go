package service

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"daybook/checkpoint"
	"daybook/internal/capture"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/status"
)

const (
	reportEvery = 500 * time.Millisecond
	// caughtUp is the lag below which the log counts as followed live.
	caughtUp = 10 * time.Second
)

func (s *Service) reportOf(m *manifest.Manifest) *status.Report {
	report := status.Of(s.options.Name, m)
	if day, err := s.Calendar().Parse(m.OpenDay); err == nil {
		report.NextCutTime = s.Calendar().Cut(day)
	}
	return report
}

func (s *Service) idleReport(phase string) *status.Report {
	report := s.reportOf(&manifest.Manifest{})
	report.Running, report.Phase = true, phase
	return report
}

// Report is how this process stands. It never blocks.
func (s *Service) Report() *status.Report {
	latest := s.report.Load()
	if latest == nil {
		latest = s.idleReport(status.Connecting)
	}
	report := *latest
	report.Problems = slices.Clone(report.Problems)
	if err := s.lakeOutage.Load(); err != nil {
		report.Problems = append(report.Problems, outage(status.AboutLake, *err))
	}
	if err := s.failure.Load(); err != nil {
		report.Problems = append(report.Problems, status.Problem{About: status.AboutService, What: (*err).Error(), Outage: true,
			Remedy: "remove the cause; Daybook keeps starting again from its last checkpoint"})
	}
	return &report
}

// Alive is when the service last showed that it is not stuck. Waiting out an outage, or as a standby, counts.
// One transaction is applied in one step, so a huge one can hold this back for minutes.
func (s *Service) Alive() time.Time {
	if s.lakeOutage.Load() != nil {
		return time.Now()
	}
	return time.Unix(0, s.alive.Load())
}

func outage(about string, err error) status.Problem {
	return status.Problem{About: about, What: err.Error(), Outage: true, Remedy: "bring it back; Daybook keeps trying, and loses nothing meanwhile"}
}

func (t *tenure) reportOften(ctx context.Context) error {
	for warned := false; pause(ctx, reportEvery); {
		t.refreshReport()
		problem, near := retentionRisk(t.report.Load())
		if near && !warned {
			t.log.Warn(problem.What, zap.String("remedy", problem.Remedy))
		}
		warned = near
	}
	return nil
}

// liveReport is how a capture stands. While it follows a source, sourceOutage is told why that is out of reach, or nil.
func (s *Service) liveReport(c *capture.Capture, sourceOutage func(error)) (report *status.Report) {
	c.Inspect(func(m *manifest.Manifest, condition capture.Condition) {
		report = s.reportOf(m)
		switch {
		case !condition.Following:
			report.Phase, condition.Lag = status.Connecting, lagOf(m)
		case !m.Started:
			report.Phase = status.FirstRead
		case condition.Lag > caughtUp:
			report.Phase = status.CatchingUp
		default:
			report.Phase = status.Streaming
		}
		report.LagSeconds, report.RetentionSeconds = condition.Lag.Seconds(), condition.Retention.Seconds()
		report.Transactions, report.ChangedRows, report.ReadRows = condition.Transactions, condition.ChangedRows, condition.ReadRows
		if condition.Following {
			sourceOutage(condition.Outage)
		}
	})
	return report
}

func (t *tenure) refreshReport() {
	report := t.liveReport(t.capture, func(err error) { note(&t.sourceOutage, err) })
	saved := t.saved.Load()
	t.resumed.CompareAndSwap(nil, saved)
	report.Running, report.Checkpoint, report.CheckpointTime = true, saved.ID, saved.Time
	if err := t.sourceOutage.Load(); err != nil {
		report.Problems = append(report.Problems, outage(status.AboutSource, *err))
	}
	if err := t.hookFailure.Load(); err != nil {
		report.Problems = append(report.Problems, status.Problem{About: "on_close", What: (*err).Error(), Remedy: "mend the command; Daybook keeps running it"})
	}
	t.reportFeeds(report)
	if problem, near := retentionRisk(report); near {
		report.Problems = append(report.Problems, problem)
	}
	t.report.Store(report)
	t.alive.Store(time.Now().UnixNano())
}

// watchVerifier lets Report show the progress of a verification.
func (s *Service) watchVerifier(ctx context.Context, verifier *capture.Capture) {
	for pause(ctx, reportEvery) {
		s.report.Store(s.liveReport(verifier, func(error) {}))
	}
}

func lagOf(m *manifest.Manifest) time.Duration {
	if m.LogTime.IsZero() {
		return 0
	}
	return max(0, time.Since(m.LogTime))
}

// retentionRisk warns while half of the time for which the source keeps its log is still left.
func retentionRisk(report *status.Report) (status.Problem, bool) {
	lag, kept := time.Duration(report.LagSeconds)*time.Second, time.Duration(report.RetentionSeconds)*time.Second
	return status.Problem{About: status.AboutSource,
		What:   fmt.Sprintf("Daybook is %s behind, and the source keeps its binlog for %s", lag, kept),
		Remedy: "raise binlog_expire_logs_seconds (expire_logs_days on 5.7) until Daybook has caught up",
	}, kept > 0 && lag > kept/2
}

// Status is how the instance stands, as its owner last said, or else as its newest checkpoint does. The last day
// and the last exit are as the lake has them now.
func (s *Service) Status(ctx context.Context) (*status.Report, error) {
	if _, err := s.Look(ctx); err != nil {
		return nil, err
	}
	exitBefore, err := s.lake.LastExit(ctx)
	if err != nil {
		return nil, err
	}
	lease, err := s.lake.Holder(ctx)
	if err != nil {
		return nil, err
	}
	var report *status.Report
	if lease != nil {
		report, err = s.ownersReport(lease)
	} else {
		report, err = s.savedReport(ctx)
	}
	if err != nil {
		return nil, err
	}
	if lease == nil || !lease.Serves {
		exit, err := s.lastExit(ctx, exitBefore)
		if err != nil {
			return nil, err
		}
		if exit != nil {
			report.AddExit(*exit)
		}
	}
	return report, s.addLastDay(ctx, report)
}

func (s *Service) ownersReport(lease *checkpoint.Lease) (*status.Report, error) {
	report := s.idleReport(status.Connecting)
	report.Owner = processName(lease.PID, lease.Host)
	if len(lease.Status) == 0 {
		return report, nil
	}
	if err := json.Unmarshal(lease.Status, report); err != nil {
		return nil, fmt.Errorf("read the owner's status: %w", err)
	}
	return report, nil
}

func (s *Service) savedReport(ctx context.Context) (*status.Report, error) {
	saved, err := s.lake.Latest(ctx)
	if err != nil {
		return nil, err
	}
	if saved == nil {
		report := s.reportOf(&manifest.Manifest{})
		report.Phase = status.NotStarted
		return report, nil
	}
	report := s.reportOf(saved.Manifest)
	report.Checkpoint = saved.ID
	report.CheckpointTime = saved.Time
	report.LagSeconds = lagOf(saved.Manifest).Seconds()
	return report, nil
}

// addLastDay goes by the receipts. A lease or a checkpoint may be a few seconds old, and a script that has just
// waited for a day expects to see it.
func (s *Service) addLastDay(ctx context.Context, report *status.Report) error {
	days, err := s.lake.Receipts(ctx)
	if err != nil || len(days) == 0 {
		return err
	}
	day := days[len(days)-1]
	dayBefore := ""
	if len(days) > 1 {
		dayBefore = days[len(days)-2]
	}
	report.LastClosedDay = max(report.LastClosedDay, day)
	receipt, err := s.Receipt(ctx, day)
	if err != nil {
		report.Problems = append(report.Problems, status.Problem{About: status.AboutLake,
			What:   fmt.Sprintf("the receipt of %s cannot be read: %s", day, err),
			Remedy: "if it is damaged, delete " + s.lake.ReceiptPath(day) + " and run " + fault.Command("daybook rebuild", day)})
		return context.Cause(ctx)
	}
	if day == report.LastClosedDay {
		report.LastCutTime = receipt.CutTime
		report.AddLastDay(receipt, dayBefore)
	}
	return nil
}
