package checkpoint

import (
	"slices"
	"time"
)

const (
	keptNewest = 12
	keptDays   = 50
)

// retain chooses the checkpoints to keep: the newest, and the first after each day's close and compaction
// since keepSince. It keeps none that holds values which have been hidden since.
func retain(ids []int64, summaries map[int64]*summary, keepSince time.Time) []int64 {
	if len(ids) == 0 {
		return nil
	}
	concealments := summaries[ids[len(ids)-1]].Concealments
	ids = ids[slices.IndexFunc(ids, func(id int64) bool { return summaries[id].Concealments == concealments }):]
	older := max(0, len(ids)-keptNewest)
	var days []int64
	compacted := ""
	for _, id := range ids[:older] {
		s := summaries[id]
		if s.Damaged {
			continue
		}
		if s.Compacted != compacted && !s.Time.Before(keepSince) {
			days = append(days, id)
		}
		compacted = s.Compacted
	}
	// Dropping the one with the closest neighbours keeps both ends, and the rest spread evenly between them.
	for len(days) > keptDays {
		gap := func(i int) time.Duration { return summaries[days[i+1]].Time.Sub(summaries[days[i-1]].Time) }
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
