package checkpoint

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"daybook/internal/manifest"
	"daybook/internal/store"
)

func checksumOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// newSegmentName gives a name that no epoch has used or will use.
func (o *Owner) newSegmentName(kind string) string {
	return fmt.Sprintf("%s/%d-%d-%s.json", segmentsDir, o.epoch.number, o.serial.Add(1), kind)
}

func putSegment[Content any](ctx context.Context, o *Owner, name string, content Content) (manifest.Segment, error) {
	encoded, err := json.Marshal(content)
	if err != nil {
		return manifest.Segment{}, fmt.Errorf("encode %s: %w", name, err)
	}
	return manifest.Segment{Name: name, Checksum: checksumOf(encoded)}, o.put(ctx, name, store.Bytes(encoded))
}

// readSegment gives an error that matches ErrDamaged where the segment is missing, or is not as it was written.
func readSegment[Content any](ctx context.Context, l *Lake, segment manifest.Segment) (content Content, err error) {
	name := l.path(segment.Name)
	stored, err := store.ReadFile(ctx, l.store, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return content, damaged(name, errors.New("is missing"))
	case errors.Is(err, store.ErrCorrupt), err == nil && checksumOf(stored) != segment.Checksum:
		return content, damaged(name, errors.New("does not match its checksum"))
	case err != nil:
		return content, err
	}
	err = json.Unmarshal(stored, &content)
	return content, err
}
