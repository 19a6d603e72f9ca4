package service

import (
	"context"
	"errors"
	"io"

	"daybook/checkpoint"
	"daybook/internal/dayclose"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/state"
	"daybook/internal/verify"
	"daybook/writers"
)

// Latest gives the newest checkpoint, or nil in a new lake.
func (s *Service) Latest(ctx context.Context) (*checkpoint.Saved, error) { return s.lake.Latest(ctx) }

// Receipt reads a day's receipt. The error matches fs.ErrNotExist where there is none.
func (s *Service) Receipt(ctx context.Context, day string) (*manifest.Receipt, error) {
	text, err := s.lake.Receipt(ctx, day)
	if err != nil {
		return nil, err
	}
	return manifest.ParseReceipt(text)
}

// Days lists the days that have a receipt, oldest first.
func (s *Service) Days(ctx context.Context) ([]string, error) { return s.lake.Receipts(ctx) }

func (s *Service) readOnlyFiles() *state.Files {
	return state.NewFiles(state.Options{Open: s.lake.Open, Scratch: s.options.Scratch, MergeBytes: s.options.MergeBytes})
}

func (s *Service) kept(ctx context.Context) (*checkpoint.Saved, error) {
	saved, err := s.lake.Latest(ctx)
	if err == nil && saved == nil {
		err = fault.Setupf("nothing has been captured yet; run `daybook sync` or `daybook run` first")
	}
	if err != nil {
		return nil, err
	}
	return saved, s.useRecord(saved.Manifest)
}

// Verify compares the kept state of tables, or of all, with the source. It works from the newest checkpoint and
// a log connection of its own, and so needs nothing of the lake's owner.
func (s *Service) Verify(ctx context.Context, names []string, out io.Writer) error {
	return verify.State(ctx, names, out, func() (verify.Basis, error) {
		saved, err := s.kept(ctx)
		if err != nil {
			return verify.Basis{}, err
		}
		options := s.stages.Load().Capture
		options.Files = s.readOnlyFiles()
		return verify.Basis{Options: options, Manifest: saved.Manifest, Watch: s.watchVerifier,
			Outdated: func() bool { return s.thinnedOut(ctx, saved.ID) }}, nil
	})
}

// EachPartition writes a kept day's partitions, or the named ones, in any format, and shows their files to visit
// instead of publishing them. Those that cannot be written are named in a fault.Inexact at the end.
func (s *Service) EachPartition(ctx context.Context, day string, names []string, format writers.Format,
	visit func(name, folder, file string, content *io.SectionReader) error) error {
	saved, err := s.kept(ctx)
	if err != nil {
		return err
	}
	m := saved.Manifest
	cut := m.Cut(day)
	if cut == nil {
		return notKept(m, day)
	}
	options := s.stages.Load().Close
	options.Format = format
	missing, err := dayclose.New(options, s.readOnlyFiles(), nil).Each(ctx, m, cut, names, visit)
	if err != nil {
		return err
	}
	return fault.With(fault.Inexact, errors.Join(missing...))
}
