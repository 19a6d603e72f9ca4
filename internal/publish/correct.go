package publish

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"go.uber.org/zap"

	"daybook/checkpoint"
	"daybook/internal/manifest"
	"daybook/internal/version"
)

// correct marks as inexact the days that a late transaction belongs to, first in their receipts and then in their
// cuts. So it can be repeated after a crash.
func (p *Publisher) correct(ctx context.Context, m *manifest.Manifest) error {
	restate := func(cut *manifest.Cut) (*manifest.Cut, error) {
		corrected := cut.Corrected(m.Corrections)
		if corrected == cut || !cut.Closed {
			return corrected, nil
		}
		return corrected, p.restateReceipt(ctx, m, corrected)
	}
	for _, segment := range m.Archive {
		isAffected := func(correction manifest.Correction) bool { return correction.Committed.Before(segment.LastTime) }
		if !slices.ContainsFunc(m.Corrections, isAffected) {
			continue
		}
		edits, release, err := p.Mover.Owner.AmendCuts(ctx, segment, p.Files.Live(), restate)
		if errors.Is(err, checkpoint.ErrDamaged) {
			p.Log.Error("days that may lack a late transaction cannot be marked as inexact",
				zap.String("from", segment.FirstDay), zap.String("to", segment.LastDay), zap.Error(err))
			continue
		}
		if err != nil {
			return err
		}
		p.Draft.Update(edits...)
		release()
	}
	for _, cut := range m.Cuts {
		if _, err := restate(cut); err != nil {
			return err
		}
	}
	return p.Committer.Commit(ctx, version.EndCorrections{Corrections: m.Corrections})
}

func (p *Publisher) restateReceipt(ctx context.Context, m *manifest.Manifest, cut *manifest.Cut) error {
	receipt, err := p.Mover.Lake.ParsedReceipt(ctx, cut.Day)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if errors.Is(err, manifest.ErrDamagedReceipt) {
		// The cut takes the correction all the same, so a rebuild gives a receipt that has it.
		p.Log.Error("a day that lacks a late transaction cannot be marked as inexact", zap.String("day", cut.Day), zap.Error(err))
		return nil
	}
	if err != nil || !p.Closer.Restate(receipt, m, cut) {
		return err
	}
	if _, err := p.publishDay(ctx, receipt, nil); err != nil {
		return err
	}
	p.Log.Warn("a published day is now marked as inexact", zap.String("day", cut.Day))
	return nil
}
