package service

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"daybook/checkpoint"
	"daybook/internal/dayclose"
	"daybook/internal/fault"
	"daybook/internal/manifest"
)

func (t *tenure) rebuild(ctx context.Context, request checkpoint.Request) (string, error) {
	t.publishing.Lock()
	defer t.publishing.Unlock()
	m, err := t.commit(ctx)
	if err != nil {
		return "", err
	}
	defer t.files.Pin(m.Files())()
	if cut := m.Cut(request.Day); cut == nil {
		return "", t.notKept(m, request.Day)
	} else if !cut.Closed {
		return "", fault.Setupf("%s has been cut but is not published yet; run `daybook sync` first", request.Day)
	}
	m, release, err := t.withoutHidden(ctx, t.files, m)
	if err != nil {
		return "", err
	}
	defer release()
	published, err := t.Receipt(ctx, request.Day)
	isLost := errors.Is(err, fs.ErrNotExist)
	if isLost {
		published = &manifest.Receipt{}
	} else if err != nil {
		return "", err
	}
	scope := dayclose.Scope{Outputs: request.Tables, WithLate: request.WithLate, Replace: request.Replace}
	plan, err := t.closer.Replan(m, m.Cut(request.Day), published, scope)
	if err != nil {
		return "", err
	}
	staged, err := t.closer.StageDay(ctx, plan, dayclose.Earlier{Tables: published.Tables, Replace: request.Replace, Concealed: m.Concealments > 0})
	if err != nil {
		return "", err
	}
	receipt := staged.Receipt
	if !isLost {
		receipt = dayclose.Merge(published, staged.Receipt)
	}
	plan.KeepStaged(staged)
	refused, err := t.publishDay(ctx, receipt, staged.Publications, plan.Record)
	if err != nil {
		return "", err
	}
	if _, err := t.commit(ctx); err != nil {
		return "", err
	}
	refused.markMissing(staged.Receipt)
	return summary(staged.Receipt), faultsError(faultsOf(staged.Receipt, nil))
}

func (s *Service) notKept(m *manifest.Manifest, day string) error {
	if _, err := s.Calendar().Parse(day); err != nil {
		return fault.With(fault.Setup, err)
	}
	if slices.ContainsFunc(m.Replay, func(cut *manifest.Cut) bool { return cut.Day == day }) {
		return fault.Setupf("the restored state has not reached %s yet; run `daybook sync` first", day)
	}
	var days []string
	for _, cut := range m.Cuts {
		if cut.Closed {
			days = append(days, cut.Day)
		}
	}
	if len(days) == 0 {
		return fault.Setupf("%s cannot be rebuilt, since no day has been closed yet", day)
	}
	kept := strings.Join(slices.Compact([]string{days[0], days[len(days)-1]}), " to ")
	return fault.Setupf("%s was not closed, or is older than lake.keep_state_days; the state reaches the closed days from %s", day, kept)
}
