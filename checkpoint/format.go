package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"daybook/internal/fault"
	"daybook/internal/manifest"
)

// record is the stored form of a checkpoint and, without a manifest, of the marker of the newest one.
type record struct {
	Version  int             `json:"version"`
	ID       int64           `json:"id"`
	Epoch    int64           `json:"epoch"`
	Time     time.Time       `json:"time"`
	Checksum string          `json:"checksum"`
	Manifest json.RawMessage `json:"manifest,omitempty"`
}

// sum covers every other field, and no white space.
func (r record) sum() string {
	covered := bytes.NewBufferString(fmt.Sprintf("%d %d %d %d ", r.Version, r.ID, r.Epoch, r.Time.UnixNano()))
	_ = json.Compact(covered, r.Manifest) // fails only for the marker, which has none
	return fmt.Sprintf("sha256:%x", sha256.Sum256(covered.Bytes()))
}

func (r record) encode() ([]byte, error) {
	r.Version = manifest.Version
	r.Checksum = r.sum()
	encoded, err := json.Marshal(r)
	return append(encoded, '\n'), err
}

func decodeRecord(name string, stored []byte) (record, error) {
	// A newer format may have changed any other field, so the version is read alone.
	var format struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(stored, &format) == nil && format.Version > manifest.Version {
		return record{}, fault.Setupf("%s has format version %d, and this Daybook reads up to version %d: upgrade Daybook",
			name, format.Version, manifest.Version)
	}
	var r record
	if err := json.Unmarshal(stored, &r); err != nil {
		return record{}, damaged(name, errors.New("is cut short or garbled"))
	}
	if r.Checksum != r.sum() {
		return record{}, damaged(name, errors.New("does not match its checksum"))
	}
	return r, nil
}

func damaged(name string, how error) error {
	return fault.Setupf("%w: %s %w; list the checkpoints with `daybook checkpoints`, then go back to a sound one with `daybook restore ID`",
		ErrDamaged, name, how)
}
