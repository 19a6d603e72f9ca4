package manifest

import (
	"slices"
)

// MigrateVersion1 turns a manifest that was read from format version 1 into one of the present version. What also
// takes the config or the source is left for the next start: see AwaitsUpgrade.
func (m *Manifest) MigrateVersion1() {
	for i, cut := range m.Cuts {
		// Version 1 left out the first day of any table under `first_day: skip`, and a closed day stays as it was.
		cut.First = cut.Closed || i == 0
	}
	shownDay := m.OpenDay
	if cut := m.Unclosed(); cut != nil {
		shownDay = cut.Day
	}
	for folder, shown := range m.Shown {
		shown.Day = shownDay
		shown.Own = Own{Parts: shown.Parts}
		shown.Stale = true
		m.Shown[folder] = shown
	}
	for i := range m.Publications {
		// The checkpoint has forgotten how many files of the open day a closed day's folder replaces.
		m.Publications[i].Replaces = Own{Parts: Never}
	}
	for _, t := range m.Tables {
		m.refillOpenDay(t)
	}
}

// refillOpenDay makes up for the refill that version 1 did not record when a column was added since the last cut.
func (m *Manifest) refillOpenDay(t *Table) {
	if t.History == nil || t.Dropped || t.Fingerprint == "" {
		return
	}
	for _, cut := range slices.Backward(m.Cuts) {
		share, found := cut.Share(t.Name)
		if !found || share.Missing != "" {
			continue
		}
		if t.History.Schemas[share.Schema] != nil {
			m.Seq = t.History.AddRefill(m.Seq, m.LogTime, "", t.History.Refilled(share.Schema, t.History.Newest()))
		}
		return
	}
}
