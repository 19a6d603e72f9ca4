package manifest

import (
	"slices"
	"time"
)

// Segment is a JSON file that holds a part of the manifest. It is written once, and many checkpoints name it.
type Segment struct {
	// Name is relative to the instance's folder.
	Name     string `json:"name"`
	Checksum string `json:"checksum"`
}

// CutSegment holds the cuts of some closed days, which are loaded only where they are needed.
type CutSegment struct {
	Segment
	// FirstDay and LastDay bound the kept days in it. It may also hold earlier ones, which have expired.
	FirstDay string `json:"first_day"`
	LastDay  string `json:"last_day"`
	// LastTime is the latest Time of its cuts.
	LastTime time.Time `json:"last_time"`
}

// SegmentOf finds the segment that holds a day's cut, if that day was closed and has been archived.
func (m *Manifest) SegmentOf(day string) (CutSegment, bool) {
	i := slices.IndexFunc(m.Archive, func(s CutSegment) bool { return s.FirstDay <= day && day <= s.LastDay })
	if i < 0 {
		return CutSegment{}, false
	}
	return m.Archive[i], true
}
