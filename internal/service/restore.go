package service

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"daybook/checkpoint"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/state"
)

// seqLeap puts the numbers of a restored journal above any that the abandoned one can have used, so that a
// changelog's _seq still rises and no live output takes new changes for ones that it has.
const seqLeap = 1 << 40

// Checkpoint describes a saved checkpoint. Its keys are a promise to users.
type Checkpoint struct {
	ID            int64     `json:"id"`
	Time          time.Time `json:"time"`
	GTIDSet       string    `json:"gtid_set"`
	Binlog        string    `json:"binlog"`
	LastClosedDay string    `json:"last_closed_day"`
	// Damage says what is wrong with the checkpoint, or with a file that it names.
	Damage string `json:"damage,omitempty"`
}

// Checkpoints lists the saved checkpoints, oldest first. With check, it also reads every file that they name.
func (s *Service) Checkpoints(ctx context.Context, check bool) ([]Checkpoint, error) {
	ids, err := s.lake.List(ctx)
	if err != nil {
		return nil, err
	}
	list, checker := []Checkpoint{}, s.readOnlyFiles().NewChecker()
	for _, id := range ids {
		entry := Checkpoint{ID: id}
		saved, err := s.lake.Load(ctx, id)
		if err == nil {
			report := s.reportOf(saved.Manifest)
			entry.Time, entry.GTIDSet, entry.Binlog, entry.LastClosedDay = saved.Time, report.GTIDSet, report.Binlog, report.LastClosedDay
			if check {
				err = checker.Check(ctx, saved.Manifest)
			}
			if errors.Is(err, state.ErrDamaged) && s.thinnedOut(ctx, id) {
				continue
			}
		}
		switch {
		case errors.Is(err, checkpoint.ErrDamaged), errors.Is(err, state.ErrDamaged):
			entry.Damage = err.Error()
		case errors.Is(err, fs.ErrNotExist):
			continue // The owner has just thinned it out.
		case err != nil:
			return nil, err
		}
		list = append(list, entry)
	}
	return list, nil
}

// thinnedOut reports whether the owner has removed a checkpoint, and so perhaps the files that it named.
func (s *Service) thinnedOut(ctx context.Context, id int64) bool {
	_, err := s.lake.Load(ctx, id)
	return errors.Is(err, fs.ErrNotExist)
}

// Restore saves an earlier checkpoint again as the newest. Days that were published since stay as they are, and
// are cut at the same positions when the log is replayed.
func (s *Service) Restore(ctx context.Context, id int64) error {
	err := s.own(ctx, false, func(t *tenure, ctx context.Context) error { return t.restore(ctx, id) })
	if errors.Is(err, checkpoint.ErrHeld) {
		return fault.Setupf("%w; stop the service, and any standby, before a restore", err)
	}
	return err
}

func (t *tenure) restore(ctx context.Context, id int64) error {
	saved, err := t.lake.Load(ctx, id)
	if err == nil {
		err = t.files.NewChecker().Check(ctx, saved.Manifest)
	}
	switch {
	case errors.Is(err, checkpoint.ErrDamaged), errors.Is(err, state.ErrDamaged):
		return fault.Setupf("checkpoint %d cannot be restored: %w; `daybook checkpoints --check` shows which can", id, err)
	case errors.Is(err, fs.ErrNotExist):
		return fault.Setupf("there is no checkpoint %d; `daybook checkpoints` lists them", id)
	case err != nil:
		return err
	}
	m := saved.Manifest
	if err := t.checkIdentity(m); err != nil {
		return err
	}
	newest, err := t.lake.Latest(ctx)
	if err != nil && !errors.Is(err, checkpoint.ErrDamaged) {
		return err
	}
	m.MarkShownStale()
	if newest != nil {
		// A day whose publication had begun is finished, so that none is left half from one cut and half from another.
		if publications := newest.Manifest.Publications; len(publications) > 0 {
			refused, err := t.carryOut(ctx, publications)
			if err != nil {
				return err
			}
			noteRefusedPreviews(newest.Manifest, publications, refused)
		}
		keepLasting(m, newest.Manifest)
	}
	m.Seq += seqLeap
	if err := t.recallCuts(ctx, m); err != nil {
		return err
	}
	if newest != nil {
		keepCuts(m, newest.Manifest)
	}
	_, err = t.owner.Save(ctx, m)
	return err
}

// keepLasting gives a restored manifest what holds beyond its position: what has been published, and what is hidden.
func keepLasting(m, newest *manifest.Manifest) {
	m.Seq = max(m.Seq, newest.Seq)
	m.Lake = newest.Lake
	m.Fields = newest.Fields
	m.Shown = newest.Shown
	m.MarkShownStale()
	m.Settings = cmp.Or(newest.Settings, m.Settings)
	for _, heir := range newest.Heirs {
		m.SetOrigins(heir.Name, heir.Origins)
	}
}

// keepCuts gives a restored manifest the cuts that were made since, and the record of how each day was closed.
func keepCuts(m, newest *manifest.Manifest) {
	for _, cut := range slices.Concat(newest.Cuts, newest.Replay) {
		restored := m.Cut(cut.Day)
		if i := slices.IndexFunc(m.Replay, func(c *manifest.Cut) bool { return c.Day == cut.Day }); i >= 0 {
			restored = m.Replay[i]
			restored.Announced = cut.Announced
		} else if cut.Day > m.LastDay() {
			restored = &manifest.Cut{Day: cut.Day, Position: cut.Position, Time: cut.Time, Closed: cut.Closed}
			m.Replay = append(m.Replay, restored)
		}
		if restored != nil && cut.Settings != nil {
			restored.Settings = cut.Settings
			restored.Outputs = cut.Outputs
		}
	}
}

// recallCuts takes from the receipts which of a manifest's days, and which later ones, have been published.
func (t *tenure) recallCuts(ctx context.Context, m *manifest.Manifest) error {
	days, err := t.lake.Receipts(ctx)
	if err != nil {
		return err
	}
	m.Replay = nil
	for _, cut := range m.Cuts {
		cut.Closed = m.Published(cut)
	}
	m.Publications = nil
	for _, day := range days {
		if cut := m.Cut(day); cut != nil {
			cut.Closed = true
		} else if day > m.LastDay() {
			receipt, err := t.Receipt(ctx, day)
			if err != nil {
				return err
			}
			m.Replay = append(m.Replay, &manifest.Cut{Day: day, Position: receipt.Position, Time: receipt.CutTime, Closed: true, Announced: true})
		}
	}
	return nil
}
