package manifest

import (
	"slices"
	"time"

	"daybook/internal/gtid"
	"daybook/internal/row"
)

// Cut is the end of a day. It is recorded once, and every replay and rebuild uses the record. Its lists are shared
// between copies of the manifest, so they are replaced rather than changed.
type Cut struct {
	Day      string        `json:"day"`
	Position gtid.Position `json:"position"`
	Time     time.Time     `json:"time"`
	Seq      int64         `json:"seq"`
	Tables   []CutTable    `json:"tables"`
	// First marks the lake's first day.
	First bool `json:"first,omitempty"`
	// Closed is set by the checkpoint that commits the day's publications.
	Closed bool `json:"closed,omitempty"`
	// Settings and Outputs say how the day was closed. Format version 1 did not record them.
	Settings *Settings `json:"settings,omitempty"`
	Outputs  []Output  `json:"outputs,omitempty"`
	// Announced is set once on_close has succeeded for the day.
	Announced bool `json:"announced,omitempty"`
	// Restated is set while the published receipt has yet to call inexact a table that Tables does.
	Restated bool `json:"restated,omitempty"`
	// Recorded is the time on Daybook's own clock.
	Recorded time.Time `json:"recorded,omitzero"`
}

// CutTable is one table's share of a day: its changes numbered above After, up to the cut's Seq.
type CutTable struct {
	Name   row.TableName `json:"name"`
	After  int64         `json:"after"`
	Schema int           `json:"schema"`
	// DayBefore is the day that ended at After, unless that was the table's first.
	DayBefore string `json:"day_before,omitempty"`
	// First marks the table's first day.
	First bool `json:"first,omitempty"`
	// Created marks the first day of a table that has no earlier history, unless it is PerhapsOlder.
	Created      bool `json:"created,omitempty"`
	PerhapsOlder bool `json:"perhaps_older,omitempty"`
	// Gone marks the last day of a table that was dropped or renamed. Its state is that of its last moment.
	Gone bool `json:"gone,omitempty"`
	// NewOutputs names the outputs that have their first day although the table has had its own.
	NewOutputs []string `json:"new_outputs,omitempty"`
	// Inexact says why the rows may differ from the source's at the cut.
	Inexact string `json:"inexact,omitempty"`
	// Missing says why the table has no partition.
	Missing string `json:"missing,omitempty"`
}

// Share finds a table's share of the day. Shares are in the order of their names.
func (c *Cut) Share(name row.TableName) (CutTable, bool) {
	i, found := slices.BinarySearchFunc(c.Tables, name, func(t CutTable, name row.TableName) int { return t.Name.Compare(name) })
	if !found {
		return CutTable{}, false
	}
	return c.Tables[i], true
}

// OpenCut is the cut that would end a day at the manifest's position.
func (m *Manifest) OpenCut(day string) *Cut {
	cut := &Cut{Day: day, Position: m.Position.Clone(), Time: m.LogTime, Seq: m.Seq, First: len(m.Cuts) == 0}
	for _, t := range m.Tables {
		leftNothing := t.Dropped && (t.Vacated || t.History == nil)
		if t.Fingerprint != "" && !leftNothing {
			cut.Tables = append(cut.Tables, t.openShare())
		}
	}
	return cut
}

func (t *Table) openShare() CutTable {
	if t.Stopped != "" {
		return CutTable{Name: t.Name, Missing: "stopped: " + t.Stopped}
	}
	if t.History == nil {
		return CutTable{Name: t.Name, Missing: "its first read had not ended"}
	}
	share := CutTable{Name: t.Name, After: t.OpenAfter, Schema: t.History.Schema, DayBefore: t.LastDay, Gone: t.Dropped, Inexact: t.Inexact}
	if t.Doubt != nil {
		share.Inexact = t.Doubt.Reason
	}
	if !t.HadFirstDay {
		share.First = true
		share.Created = t.Created
		share.PerhapsOlder = t.Created && t.PerhapsOlder
		return share
	}
	for _, name := range t.Outputs {
		if !slices.Contains(t.Landed, name) {
			share.NewOutputs = append(share.NewOutputs, name)
		}
	}
	return share
}
