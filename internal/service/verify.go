package service

import (
	"context"
	"io"

	"daybook/internal/fault"
	"daybook/internal/verify"
)

// Verify compares the kept state of tables, or of all, with the source. It works from the newest checkpoint and
// a log connection of its own, and so needs nothing of the lake's owner.
func (s *Service) Verify(ctx context.Context, names []string, out io.Writer) error {
	saved, err := s.lake.Latest(ctx)
	if err != nil {
		return err
	}
	if saved == nil {
		return fault.Setupf("nothing has been captured yet; run `daybook sync` or `daybook run` first")
	}
	options := s.options.Capture
	options.Files = s.readOnlyFiles()
	defer options.Files.Close()
	return verify.State(ctx, options, saved.Manifest, names, out)
}
