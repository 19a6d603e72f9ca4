package state

import (
	"context"
	"errors"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// Checker reads state files whole, each once, to find those that are damaged.
type Checker struct {
	files    *Files
	verdicts map[string]error
}

// NewChecker remembers no file yet.
func (f *Files) NewChecker() *Checker { return &Checker{files: f, verdicts: map[string]error{}} }

// Check gives ErrDamaged, with the file's name, for the first damaged file that a manifest names.
func (c *Checker) Check(ctx context.Context, m *manifest.Manifest) error {
	for _, history := range m.Histories() {
		if err := c.CheckHistory(ctx, history); err != nil {
			return err
		}
	}
	return nil
}

// CheckHistory is Check for one history.
func (c *Checker) CheckHistory(ctx context.Context, history *manifest.History) error {
	for _, file := range history.Files() {
		verdict, known := c.verdicts[file.Name]
		if !known {
			verdict = c.read(ctx, history, file)
		}
		if verdict == nil || errors.Is(verdict, ErrDamaged) {
			c.verdicts[file.Name] = verdict
		}
		if verdict != nil {
			return verdict
		}
	}
	return nil
}

func (c *Checker) read(ctx context.Context, history *manifest.History, file manifest.File) error {
	view := c.files.View(history, history.Schemas[file.Schema])
	width := view.Meta(0)
	if file.LastSeq != 0 {
		width = view.Meta(metaColumns)
	}
	return view.selectAll([]manifest.File{file}).scan(ctx, Positions(width), func(*row.Batch, []int64) error { return nil })
}
