// Package manifest is what a checkpoint holds. These structs are the stored format: a change to what they
// mean needs a new Version and a migration.
package manifest

import (
	"iter"
	"maps"
	"path"
	"slices"
	"time"

	"daybook/internal/fault"
	"daybook/internal/gtid"
	"daybook/internal/row"
)

// Version is the format of checkpoints and of the files that they name.
const Version = 2

// Manifest is all that Daybook knows at one position between two transactions.
type Manifest struct {
	// Lake tells this lake from any other. It is empty until a lake of format version 1 has had its next start.
	Lake     string        `json:"lake,omitempty"`
	Position gtid.Position `json:"position"`
	// Log is what else is known of the log up to Position.
	Log Log `json:"log,omitzero"`
	// Settings are those of the last start. They are nil until a lake of format version 1 has had its next.
	Settings *Settings `json:"settings,omitempty"`
	// Lineage counts the gaps that have been jumped. Positions on either side of one cannot be compared.
	Lineage int `json:"lineage,omitempty"`
	// LogTime is the source's time up to which the log has been read.
	LogTime time.Time `json:"log_time,omitzero"`
	// Seq is the number of the last journalled change, over all tables.
	Seq int64 `json:"seq"`
	// Started is set once every table that was there at the first start has been read. No day closes before.
	Started bool `json:"started,omitempty"`
	// OpenDay is the day that the clock will close next.
	OpenDay      string        `json:"open_day,omitempty"`
	Tables       []*Table      `json:"tables"`
	Prepared     []*Prepared   `json:"prepared,omitempty"`
	Cuts         []*Cut        `json:"cuts,omitempty"`
	Publications []Publication `json:"publications,omitempty"`
	// Replay has the cuts of published days that lie ahead of the position, as they do after a restore.
	Replay []*Cut `json:"replay,omitempty"`
	// Shown says, by folder, how much of an open day has been published.
	Shown map[string]Shown `json:"shown,omitempty"`
	// Fields has the columns of each output that has landed as text, by its folder without the day.
	Fields map[string]*Fields `json:"fields,omitempty"`
	// Collations has each database's default, which a new table inherits.
	Collations map[string]string `json:"collations,omitempty"`
	// FoldsNames is set where the source ignores the letter case of names.
	FoldsNames bool `json:"folds_names,omitempty"`
	// Heirs are in the order of their names.
	Heirs []Heir `json:"heirs,omitempty"`
	// Guarded names a table for each entry of the config that hides columns, so that an entry whose table has gone
	// is told from a misspelt one. It is replaced rather than changed.
	Guarded []row.TableName `json:"guarded,omitempty"`
	// Hiding is the digest of what the config hid when it was last found to fit the source.
	Hiding string `json:"hiding,omitempty"`
	// Concealments counts the times that values have been taken out of the state because the config came to hide
	// them. A checkpoint with a lower count still names files that hold them, and is not kept.
	Concealments int `json:"concealments,omitempty"`
}

// Prepared is an XA transaction that waits for its commit.
type Prepared struct {
	XID    string `json:"xid"`
	Tables []Held `json:"tables,omitempty"`
}

// Held is what a prepared transaction did to one table.
type Held struct {
	Name row.TableName `json:"name"`
	// Changes has only a journal. It is nil where they could not be kept: the commit then causes a re-read.
	Changes     *History `json:"changes,omitempty"`
	Fingerprint string   `json:"fingerprint,omitempty"`
	Reason      string   `json:"reason,omitempty"`
}

// IsNew reports whether the lake has yet to be given a position in a source's log.
func (m *Manifest) IsNew() bool { return m.LogTime.IsZero() }

// AwaitsUpgrade reports whether the lake is of format version 1, and no later release has followed its source yet.
func (m *Manifest) AwaitsUpgrade() bool { return m.Settings == nil && !m.IsNew() }

// Histories yields the history of every table, read and prepared transaction.
func (m *Manifest) Histories() iter.Seq[*History] {
	var histories []*History
	for _, table := range m.Tables {
		histories = append(histories, table.History)
		if table.Read != nil {
			histories = append(histories, table.Read.History)
		}
	}
	for _, prepared := range m.Prepared {
		for _, held := range prepared.Tables {
			histories = append(histories, held.Changes)
		}
	}
	return slices.Values(slices.DeleteFunc(histories, func(h *History) bool { return h == nil }))
}

// Files yields every state file that the manifest names.
func (m *Manifest) Files() iter.Seq[File] {
	var files []File
	for history := range m.Histories() {
		files = append(files, history.Files()...)
	}
	return slices.Values(files)
}

// Published reports whether a cut's partitions and receipt are in their places.
func (m *Manifest) Published(cut *Cut) bool {
	return cut.Closed && !slices.ContainsFunc(m.Publications, func(p Publication) bool { return path.Base(p.Target) == cut.Day+".json" })
}

// Clone gives a copy that later changes to m do not reach. Prepared transactions, and the tables of a cut,
// never change and are shared.
func (m *Manifest) Clone() *Manifest {
	clone := *m
	clone.Position = m.Position.Clone()
	clone.Log = m.Log.Clone()
	clone.Heirs = slices.Clone(m.Heirs)
	clone.Prepared, clone.Publications, clone.Replay = slices.Clone(m.Prepared), slices.Clone(m.Publications), slices.Clone(m.Replay)
	clone.Shown = maps.Clone(m.Shown)
	clone.Fields = maps.Clone(m.Fields)
	clone.Collations = maps.Clone(m.Collations)
	clone.Tables, clone.Cuts = make([]*Table, len(m.Tables)), make([]*Cut, len(m.Cuts))
	for i, table := range m.Tables {
		clone.Tables[i] = table.Clone()
	}
	for i, cut := range m.Cuts {
		clone.Cuts[i] = copyOf(cut)
	}
	return &clone
}

// Table finds a table by name, or gives nil. Tables are kept in the order of their names.
func (m *Manifest) Table(name row.TableName) *Table {
	if i, found := m.Place(name); found {
		return m.Tables[i]
	}
	return nil
}

// Resolve finds the captured tables that a user has named, as TABLE or DATABASE.TABLE. No names mean all.
func (m *Manifest) Resolve(names []string) ([]row.TableName, error) {
	var all, found []row.TableName
	for _, t := range m.Tables {
		if t.Fingerprint != "" && (!t.Dropped || t.Unchecked) {
			all = append(all, t.Name)
		}
	}
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		named := slices.DeleteFunc(slices.Clone(all), func(t row.TableName) bool { return t.Table != name && t.String() != name })
		if len(named) == 0 {
			return nil, fault.Setupf("no captured table is named %q; `daybook status` lists them", name)
		}
		found = append(found, named...)
	}
	slices.SortFunc(found, row.TableName.Compare)
	return slices.Compact(found), nil
}

// Place is where a table is, or would be, in Tables.
func (m *Manifest) Place(name row.TableName) (int, bool) {
	return slices.BinarySearchFunc(m.Tables, name, func(t *Table, name row.TableName) int { return t.Name.Compare(name) })
}

// Cut finds a kept day's cut, or gives nil.
func (m *Manifest) Cut(day string) *Cut {
	if i := slices.IndexFunc(m.Cuts, func(c *Cut) bool { return c.Day == day }); i >= 0 {
		return m.Cuts[i]
	}
	return nil
}

// LastDay is the latest day that has been cut, or "".
func (m *Manifest) LastDay() string {
	if all := slices.Concat(m.Cuts, m.Replay); len(all) > 0 {
		return all[len(all)-1].Day
	}
	return ""
}

// Unclosed is the oldest cut whose day has yet to be published, or nil.
func (m *Manifest) Unclosed() *Cut {
	if i := slices.IndexFunc(m.Cuts, func(c *Cut) bool { return !c.Closed }); i >= 0 {
		return m.Cuts[i]
	}
	return nil
}

// Mending reports whether a re-read's difference has yet to be added to some table's journal.
func (m *Manifest) Mending() bool {
	return slices.ContainsFunc(m.Tables, func(t *Table) bool { return t.MendingAfter != 0 })
}
