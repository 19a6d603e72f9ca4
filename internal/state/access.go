package state

import (
	"context"
	"errors"
	"io/fs"

	"daybook/internal/manifest"
)

// CheckAccess opens one of a manifest's files, and gives the error if this user may not. Any other failure is left
// to whoever reads the file.
func (f *Files) CheckAccess(ctx context.Context, m *manifest.Manifest) error {
	var files []manifest.File
	for _, history := range m.Histories() {
		files = append(files, history.Files()...)
	}
	if len(files) == 0 {
		return nil
	}
	content, err := f.options.Open(ctx, files[0].Name)
	if err == nil {
		return content.Close()
	}
	if errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}
