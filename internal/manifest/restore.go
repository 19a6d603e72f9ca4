package manifest

import "slices"

// Restore is where a lake went on from an earlier checkpoint, and abandoned what had followed it.
type Restore struct {
	// ID tells this restore from any other.
	ID string `json:"id"`
	// Seq is the number of the last change in the checkpoint that was restored.
	Seq int64 `json:"seq"`
}

// LastRestore is the ID of the last restore, or "" before the first.
func (m *Manifest) LastRestore() string {
	if len(m.Restores) == 0 {
		return ""
	}
	return m.Restores[len(m.Restores)-1].ID
}

// SharedWith gives the number up to which the manifest has the same changes as one whose LastRestore was id. It
// reports false where this manifest does not descend from that restore, so that either may have changes which the
// other lacks.
func (m *Manifest) SharedWith(id string) (seq int64, descends bool) {
	next := 1 + slices.IndexFunc(m.Restores, func(restore Restore) bool { return restore.ID == id })
	switch {
	case next == 0 && id != "":
		return 0, false
	case next == len(m.Restores):
		return Never, true
	}
	return m.Restores[next].Seq, true
}
