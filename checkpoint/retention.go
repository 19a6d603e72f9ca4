package checkpoint

import (
	"slices"
	"time"
	"unique"
)

const (
	keptNewest = 12
	keptDays   = 50
)

// summary is what Collect needs of a checkpoint.
type summary struct {
	time time.Time
	// closed tells its last closed cut from any other; it is empty before the first.
	closed  string
	files   []unique.Handle[string]
	damaged bool
	// concealments is the manifest's count.
	concealments int
}

func summarise(saved *Saved) *summary {
	m := saved.Manifest
	s := &summary{time: saved.Time, concealments: m.Concealments}
	if hasReads(m) {
		s.files = append(s.files, unique.Make(readsFile(saved.ID)))
	}
	for _, cut := range m.Cuts {
		if cut.Closed {
			s.closed = cut.Day + " " + cut.Time.UTC().Format(time.RFC3339Nano)
		}
	}
	for file := range m.Files() {
		s.files = append(s.files, unique.Make(file.Name))
	}
	return s
}

// retain chooses the checkpoints to keep: the newest, and the first after each day's close since keepSince. It keeps
// none that holds values which have been hidden since.
func retain(ids []int64, summaries map[int64]*summary, keepSince time.Time) []int64 {
	if len(ids) == 0 {
		return nil
	}
	concealments := summaries[ids[len(ids)-1]].concealments
	ids = ids[slices.IndexFunc(ids, func(id int64) bool { return summaries[id].concealments == concealments }):]
	older := max(0, len(ids)-keptNewest)
	var days []int64
	closed := ""
	for _, id := range ids[:older] {
		s := summaries[id]
		if s.damaged {
			continue
		}
		if s.closed != closed && !s.time.Before(keepSince) {
			days = append(days, id)
		}
		closed = s.closed
	}
	// Dropping the one with the closest neighbours keeps both ends, and the rest spread evenly between them.
	for len(days) > keptDays {
		gap := func(i int) time.Duration { return summaries[days[i+1]].time.Sub(summaries[days[i-1]].time) }
		closest := 1
		for i := 2; i < len(days)-1; i++ {
			if gap(i) < gap(closest) {
				closest = i
			}
		}
		days = slices.Delete(days, closest, closest+1)
	}
	return append(days, ids[older:]...)
}
