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

// record is the stored form of a checkpoint, which has a Manifest, and of the marker of the newest one, which has Kept.
type record struct {
	Version  int             `json:"version"`
	ID       int64           `json:"id"`
	Epoch    int64           `json:"epoch"`
	Time     time.Time       `json:"time"`
	Checksum string          `json:"checksum"`
	Manifest json.RawMessage `json:"manifest,omitempty"`
	// Kept summarises the checkpoints, so that the next owner need not read them.
	Kept json.RawMessage `json:"kept,omitempty"`
}

// sum covers every other field. The JSON in them must have no white space.
func (r record) sum() string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%d %d %d %d ", r.Version, r.ID, r.Epoch, r.Time.UnixNano())
	hash.Write(r.Manifest)
	hash.Write(r.Kept)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func (r record) encode() ([]byte, error) {
	r.Version = manifest.Version
	r.Checksum = r.sum()
	encoded, err := json.Marshal(r)
	return append(encoded, '\n'), err
}

func decodeRecord(name string, stored []byte) (record, error) {
	// A newer format may have changed any other field, so the version is read alone where the rest does not fit.
	var r record
	err := json.Unmarshal(stored, &r)
	if err != nil {
		var format struct {
			Version int `json:"version"`
		}
		_ = json.Unmarshal(stored, &format) // Where even this fails, the file is garbled.
		r.Version = format.Version
	}
	if r.Version > manifest.Version {
		return record{}, fault.Setupf("%s has format version %d, and this Daybook reads up to version %d: upgrade Daybook",
			name, r.Version, manifest.Version)
	}
	if err != nil {
		return record{}, damaged(name, errors.New("is cut short or garbled"))
	}
	if r.Checksum == r.sum() {
		return r, nil
	}
	// A person may have laid the file out to read it.
	r.Manifest = withoutSpace(r.Manifest)
	r.Kept = withoutSpace(r.Kept)
	if r.Checksum != r.sum() {
		return record{}, damaged(name, errors.New("does not match its checksum"))
	}
	return r, nil
}

func withoutSpace(text json.RawMessage) json.RawMessage {
	var compact bytes.Buffer
	_ = json.Compact(&compact, text) // It fails only where there is no text.
	return compact.Bytes()
}

func damaged(name string, how error) error {
	return fault.Setupf("%w: %s %w; list the checkpoints with `daybook checkpoints`, then go back to a sound one with `daybook restore ID`",
		ErrDamaged, name, how)
}
