package manifest

import (
	"maps"
	"slices"
	"time"

	"daybook/internal/gtid"
	"daybook/internal/row"
)

// Log is what a checkpoint remembers of the log that has been read, besides its position. Each part may be unknown.
type Log struct {
	// Landmark is what the log of the position's server looks like there.
	Landmark gtid.Landmark `json:"landmark,omitzero"`
	// Certain is a time before which nothing that follows was committed, by a clock that no session can set.
	Certain time.Time `json:"certain,omitzero"`
	// Origins has the time up to which each server's own transactions have been read, by its server_id.
	Origins map[uint32]time.Time `json:"origins,omitempty"`
	// WrittenHere is set while the last change to a captured table was made on the source itself, and not replicated.
	WrittenHere bool `json:"written_here,omitempty"`
	// Early has the tables that were changed after a cut that had to wait for a replica.
	Early []EarlyChange `json:"early,omitempty"`
}

// EarlyChange says that a table's open day holds changes of later days, which were committed up to a time.
type EarlyChange struct {
	Table   row.TableName `json:"table"`
	Through time.Time     `json:"through"`
}

// Clone gives a copy that later changes to l do not reach.
func (l Log) Clone() Log {
	l.Origins = maps.Clone(l.Origins)
	l.Early = slices.Clone(l.Early)
	return l
}
