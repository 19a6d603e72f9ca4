package feed

import (
	"daybook/internal/gtid"
	"daybook/internal/manifest"
)

// position is how far one output of one table has been delivered. The output stores it, as JSON.
//
// The journal's numbers are fixed only up to the last checkpoint: after a crash, the log is replayed and may be
// numbered otherwise. So what was delivered ahead of the checkpoint is known by its transactions instead.
type position struct {
	Format int `json:"format"`
	// Epoch is that of the owner that wrote it.
	Epoch int64 `json:"epoch"`
	// Lake is that owner's lake, and Address where its source was. The first release stored neither.
	Lake    string `json:"lake,omitempty"`
	Address string `json:"address,omitempty"`
	// Restore is the manifest's LastRestore then.
	Restore string `json:"restore,omitempty"`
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
	// Reread is the number of the last re-read whose difference is part of the first rows, or 0.
	Reread int64 `json:"reread,omitempty"`
	// Key tells how the output has known the rows since the first ones.
	Key string `json:"key,omitempty"`
	// Spelling is the output's KeySpelling since then. The first release did not store it.
	Spelling string `json:"spelling,omitempty"`

	// Layout is that in which a mirror holds the rows. Where it is empty, the layout is not known.
	Layout string `json:"layout,omitempty"`
	// A mirror may hold more than has been delivered, so these are stored before anything is sent. SentSeq is the
	// newest checkpoint whose files have been read for it, and SentLog how far the tail has.
	SentSeq int64     `json:"sent_seq,omitempty"`
	SentLog *logPlace `json:"sent_log,omitempty"`
}

// logPlace is a position in one lineage of the log.
type logPlace struct {
	Position gtid.Position `json:"position"`
	Lineage  int           `json:"lineage,omitempty"`
}

func (p *logPlace) passes(at gtid.Position, lineage int) bool {
	return p.Lineage > lineage || p.Lineage == lineage && p.Position.Passes(at)
}

// extend adds all up to a position of the log. A log of another lineage has nothing in common with it.
func (p *logPlace) extend(to gtid.Position, lineage int) {
	if lineage != p.Lineage {
		*p = logPlace{Lineage: lineage}
	}
	p.Position.Set = p.Position.Set.Union(to.Set)
	if p.Position.Server != to.Server || p.Position.Before(to.Coordinate) {
		p.Position.Coordinate = to.Coordinate
		p.Position.Server = to.Server
	}
}

const positionFormat = 1

// passes reports whether the output may hold a transaction beyond a position of the log.
func (p *position) passes(at gtid.Position, lineage int) bool {
	delivered := logPlace{p.Through, p.Lineage}
	return delivered.passes(at, lineage) || p.SentLog != nil && p.SentLog.passes(at, lineage)
}

// extend adds all up to a position of the log to Through.
func (p *position) extend(to gtid.Position, lineage int) {
	delivered := logPlace{p.Through, p.Lineage}
	delivered.extend(to, lineage)
	p.Through = delivered.Position
	p.Lineage = delivered.Lineage
}

// isOfAnotherSource reports whether another lake stored the position, from a server of which a manifest's is not
// known to be a copy.
func (p *position) isOfAnotherSource(m *manifest.Manifest) bool {
	if p.Lake != "" && p.Lake == m.Lake {
		return false
	}
	// Unrelated MariaDB servers often have the same server_id and the same GTIDs, so only their addresses differ.
	if m.Position.Set.IsMariaDB() && p.Address != "" && p.Address != addressOf(m) {
		return true
	}
	isCopy := !p.Through.Set.IsEmpty() && m.Position.Set.Contains(p.Through.Set)
	return p.Through.Server != "" && p.Through.Server != m.Position.Server && !isCopy
}

func addressOf(m *manifest.Manifest) string {
	if m.Settings == nil {
		return ""
	}
	return m.Settings.Source
}
