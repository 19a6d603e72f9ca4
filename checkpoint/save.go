package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"daybook/internal/manifest"
	"daybook/internal/store"
)

// PutFile writes a state file, whole or not at all. Its name is relative to the instance's folder, under "state/".
// Until a checkpoint names it, only Collect's inUse keeps it.
func (o *Owner) PutFile(ctx context.Context, name string, content *io.SectionReader) error {
	if !isStateFile(name) {
		return fmt.Errorf("%q is not a path under %s/: %w", name, stateDir, fs.ErrInvalid)
	}
	defer o.noteFiles(name) // also after a failure, which may have come after the file was in place
	return o.write(ctx, o.lake.path(name), content)
}

func isStateFile(name string) bool {
	return fs.ValidPath(name) && strings.HasPrefix(name, stateDir+"/")
}

// Save commits m as the newest checkpoint and gives its id, which is higher than any before, even a lost one.
// After an error the checkpoint may or may not have been committed.
func (o *Owner) Save(ctx context.Context, m *manifest.Manifest) (int64, error) {
	public, places := withoutReadPlaces(m)
	content, err := json.Marshal(public)
	if err != nil {
		return 0, fmt.Errorf("encode a checkpoint: %w", err)
	}
	o.commits.Lock()
	defer o.commits.Unlock()
	if o.lastID == 0 {
		if o.lastID, err = o.highestID(ctx); err != nil {
			return 0, err
		}
	}
	o.lastID++
	if err := o.saveReadPlaces(ctx, o.lastID, places); err != nil {
		return 0, err
	}
	r := record{ID: o.lastID, Epoch: o.epoch.number, Time: o.now().UTC(), Manifest: content}
	if err := o.writeRecord(ctx, o.lake.CheckpointPath(r.ID), r); err != nil {
		return 0, err
	}
	o.savedID, o.summaries[r.ID] = r.ID, summarise(&Saved{ID: r.ID, Time: r.Time, Manifest: m})
	r.Manifest = nil
	if err := o.writeRecord(ctx, o.lake.path(markerFile), r); err != nil {
		return 0, err
	}
	return r.ID, nil
}

// highestID works in a damaged lake too, since saving is how it is restored.
func (o *Owner) highestID(ctx context.Context) (int64, error) {
	marker, err := o.lake.readMarker(ctx)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return 0, err
	}
	ids, err := o.lake.List(ctx)
	if err != nil {
		return 0, err
	}
	return slices.Max(append(ids, marker.ID)), nil
}

func (o *Owner) writeRecord(ctx context.Context, name string, r record) error {
	encoded, err := r.encode()
	if err != nil {
		return err
	}
	return o.write(ctx, name, store.Bytes(encoded))
}
