package feed

import (
	"daybook/internal/gtid"
)

// position is how far one output of one table has been delivered. The output stores it, as JSON.
//
// The journal's numbers are fixed only up to the last checkpoint: after a crash, the log is replayed and may be
// numbered otherwise. So what was delivered ahead of the checkpoint is known by its transactions instead.
type position struct {
	Format int `json:"format"`
	// Epoch is that of the owner that wrote it.
	Epoch int64 `json:"epoch"`
	// History is the ID of the history that Seq counts in.
	History string `json:"history"`
	// Seq is the number up to which every change has been delivered, or of the state that gives the first rows.
	Seq int64 `json:"seq"`
	// FirstRows counts those that have been delivered, with the event that opens them. It is absent after the last.
	FirstRows *int64 `json:"first_rows,omitempty"`
	// Anew is set while the output holds earlier rows of the table, which a Truncate must end before the first rows.
	Anew bool `json:"anew,omitempty"`
	// Base is the number of the base that the first rows are counted in.
	Base int64 `json:"base,omitempty"`
	// Through holds every transaction that has been delivered beyond Seq, and none that is still to deliver.
	Through gtid.Position `json:"through"`
	Lineage int           `json:"lineage,omitempty"`
	// Version is that of the last event.
	Version int64 `json:"version"`
	// Difference is the time, in microseconds, of the last re-read's difference that has been begun.
	// DifferenceSeq is the number of its first change.
	Difference    int64 `json:"difference,omitempty"`
	DifferenceSeq int64 `json:"difference_seq,omitempty"`
	// Key tells how the output has known the rows since the first ones.
	Key string `json:"key,omitempty"`
}

const positionFormat = 1

// passes reports whether a transaction beyond a position of the log has been delivered.
func (p *position) passes(at gtid.Position, lineage int) bool {
	return p.Lineage > lineage || p.Lineage == lineage && p.Through.Passes(at)
}

// extend adds all up to a position of the log to Through. A log of another lineage has nothing in common with it.
func (p *position) extend(to gtid.Position, lineage int) {
	if lineage != p.Lineage {
		p.Through, p.Lineage = gtid.Position{}, lineage
	}
	p.Through.Set = p.Through.Set.Union(to.Set)
	if p.Through.Server != to.Server || p.Through.Before(to.Coordinate) {
		p.Through.Coordinate, p.Through.Server = to.Coordinate, to.Server
	}
}
