package service

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"reflect"
	"time"

	"go.uber.org/zap"

	"daybook/internal/dayclose"
	"daybook/internal/manifest"
)

// closeOften closes the days that checkpoints have cut, and shows the open one.
func (t *tenure) closeOften(ctx context.Context) error {
	var refresh <-chan time.Time
	if t.options.Refresh > 0 {
		ticker := time.NewTicker(t.options.Refresh)
		defer ticker.Stop()
		refresh = ticker.C
	}
	for refreshing := false; ; {
		if err := t.publishDue(ctx, refreshing); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-t.committed:
			refreshing = false
		case <-refresh:
			refreshing = true
			if _, err := t.commit(ctx); err != nil {
				return err
			}
		}
	}
}

// publishDue publishes all that the newest checkpoint calls for.
func (t *tenure) publishDue(ctx context.Context, refresh bool) error {
	t.publishing.Lock()
	defer t.publishing.Unlock()
	m := t.saved.Load().Manifest
	for ; m.Unclosed() != nil; m = t.saved.Load().Manifest {
		if err := t.closeDay(ctx, m, m.Unclosed()); err != nil {
			return err
		}
	}
	if err := t.restateReceipts(ctx, m); err != nil {
		return err
	}
	if t.options.Manual {
		return nil
	}
	defer t.files.Pin(m.Files())()
	preview, err := t.closer.StageOpenDay(ctx, m, refresh)
	if err != nil || len(preview.Publications) == 0 {
		return err
	}
	_, err = t.commitAndPublish(ctx, preview.Publications, preview.Record)
	return err
}

func (t *tenure) closeDay(ctx context.Context, m *manifest.Manifest, cut *manifest.Cut) error {
	began := time.Now()
	plan := t.closer.Plan(m, cut)
	staged, err := t.closer.StageDay(ctx, plan, dayclose.Earlier{Shown: m.Shown})
	if err != nil {
		return err
	}
	receipt := staged.Receipt
	refused, err := t.publishDay(ctx, receipt, staged.Publications, func(m *manifest.Manifest) {
		plan.Record(m)
		m.Cut(cut.Day).Closed = true
		maps.DeleteFunc(m.Shown, func(_ string, shown manifest.Shown) bool { return shown.Day <= cut.Day })
		m.MarkShownStale()
		for _, cut := range m.Cuts {
			cut.Announced = cut.Announced || cut.Closed && t.options.OnClose == ""
		}
	})
	if err != nil {
		return err
	}
	refused.markMissing(receipt)
	t.log.Info("day published", zap.String("day", cut.Day), zap.Int("partitions", len(receipt.Tables)),
		zap.Int("faults", len(receipt.Faults())), zap.Duration("took", time.Since(began)))
	signal(t.published)
	tidy, err := t.closer.Tidy(ctx, t.saved.Load().Manifest, cut)
	if err != nil {
		return err
	}
	t.capture.Update(tidy)
	t.capture.Retire()
	_, err = t.commit(ctx)
	return err
}

// restateReceipts publishes again the receipts of days that have turned out to be inexact since their cut.
func (t *tenure) restateReceipts(ctx context.Context, m *manifest.Manifest) error {
	for _, cut := range m.Cuts {
		if !cut.Restated || !cut.Closed {
			continue
		}
		done := func(m *manifest.Manifest) {
			// A table that was marked meanwhile keeps the day due for another round.
			if now := m.Cut(cut.Day); now != nil && reflect.DeepEqual(now.Tables, cut.Tables) {
				now.Restated = false
			}
		}
		receipt, err := t.Receipt(ctx, cut.Day)
		if errors.Is(err, fs.ErrNotExist) {
			t.capture.Update(done)
			continue
		} else if err != nil {
			return err
		}
		t.closer.Restate(receipt, m, cut)
		if _, err := t.publishDay(ctx, receipt, nil, done); err != nil {
			return err
		}
		t.log.Warn("a published day is now marked as inexact", zap.String("day", cut.Day))
	}
	return nil
}
