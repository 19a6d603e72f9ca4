package state

import (
	"context"
	"maps"
	"slices"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

const (
	// rollRows is the least journal that is worth a new base for its size alone.
	rollRows = 100_000
	// smallFileBytes is the size below which a journal file is joined with its neighbours.
	smallFileBytes = 32 << 20
)

// Upkeep is work done on a copy of a history, to be applied to the history itself, which may have grown since.
type Upkeep struct {
	base *manifest.Base
	// joined replace the journal files that hold the same changes.
	joined []manifest.File
}

// Tidy compacts the journal of a closed day. It also rolls the base forward to that day's cut where merges
// have become dear, or where the base is all that keeps changes up to floor from being dropped.
func (f *Files) Tidy(ctx context.Context, history *manifest.History, day manifest.CutTable, through, floor int64) (*Upkeep, error) {
	upkeep := &Upkeep{}
	for _, run := range smallRuns(history.Journal, day.After, through) {
		version := run[0].Schema
		view := f.View(history, history.Schemas[version])
		files, err := f.newJournal(day.Name, view.Schema, version).writeAll(ctx, func(write func(*row.Batch) error) error {
			return Rows{view.selectAll(run)}.Each(ctx, Positions(view.Meta(metaColumns)), write)
		})
		if err != nil {
			return upkeep, err
		}
		upkeep.joined = append(upkeep.joined, files...)
	}
	if shouldRoll(history, through, floor) {
		base, err := f.WriteBase(ctx, day.Name, At{history, through}, history.Schemas[day.Schema], day.Schema)
		if err != nil {
			return upkeep, err
		}
		upkeep.base = &base
	}
	return upkeep, nil
}

// smallRuns finds runs of two or more small files of one schema among the changes above after, up to through.
func smallRuns(journal []manifest.File, after, through int64) [][]manifest.File {
	var runs [][]manifest.File
	joinable := func(f manifest.File) bool {
		return f.FirstSeq > after && f.LastSeq <= through && f.Bytes < smallFileBytes
	}
	for first := 0; first < len(journal); {
		end := first
		for end < len(journal) && joinable(journal[end]) && journal[end].Schema == journal[first].Schema {
			end++
		}
		if end-first > 1 {
			runs = append(runs, journal[first:end])
		}
		first = max(end, first+1)
	}
	return runs
}

func shouldRoll(history *manifest.History, through, floor int64) bool {
	i := baseAt(history, through)
	if i < 0 || history.Bases[i].Superseded {
		return false
	}
	base := history.Bases[i]
	var rows int64
	overdue := false
	for _, file := range history.Journal {
		if file.LastSeq > base.ReplayAfter && file.LastSeq <= through {
			rows += file.Rows
			overdue = overdue || file.LastSeq <= floor
		}
	}
	// A journal of mostly inserts merges as fast as a base, so size counts only once it is well past the base's.
	return base.Seq < through && (overdue || rows > max(rollRows, 2*manifest.CountRows(base.Files)))
}

// Apply changes the history. Its state stays the same at every position.
func (u *Upkeep) Apply(history *manifest.History) {
	history.Journal = slices.DeleteFunc(history.Journal, func(file manifest.File) bool {
		return slices.ContainsFunc(u.joined, func(joined manifest.File) bool {
			return file.FirstSeq <= joined.LastSeq && joined.FirstSeq <= file.LastSeq
		})
	})
	history.AddJournal(u.joined)
	if u.base != nil {
		history.Bases = slices.Insert(history.Bases, baseAt(history, u.base.Seq)+1, *u.base)
	}
}

// Forget drops from a history what only positions before floor need. It keeps the schemas from oldestSchema on.
func Forget(history *manifest.History, floor int64, oldestSchema int) {
	i := baseAt(history, floor)
	if i < 0 {
		return
	}
	history.Bases = history.Bases[i:]
	for len(history.Journal) > 0 && history.Journal[0].LastSeq <= history.Bases[0].ReplayAfter {
		history.Forgotten, history.Journal = history.Journal[0].LastSeq, history.Journal[1:]
	}
	history.Stalls = slices.DeleteFunc(history.Stalls, func(stall manifest.Stall) bool { return stall.Seq <= history.Forgotten })
	history.Refills = slices.DeleteFunc(history.Refills, func(refill manifest.Refill) bool { return refill.Last <= floor })
	for _, file := range history.Files() {
		oldestSchema = min(oldestSchema, file.Schema)
	}
	for _, base := range history.Bases[1:] {
		if base.Break != "" {
			oldestSchema = min(oldestSchema, base.SchemaBefore)
		}
	}
	maps.DeleteFunc(history.Schemas, func(version int, _ *row.Schema) bool { return version < oldestSchema })
}
