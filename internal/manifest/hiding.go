package manifest

import (
	"slices"

	"daybook/internal/row"
)

// Hiding is what one entry of the config keeps from leaving. Its names are in lower case and in order.
type Hiding struct {
	// Only lists the columns that may leave. With none, all may.
	Only     []string `json:"only,omitempty"`
	Excluded []string `json:"excluded,omitempty"`
	Redacted []string `json:"redacted,omitempty"`
	Hashed   []string `json:"hashed,omitempty"`
}

// IsEmpty reports whether every column may leave as it is.
func (h *Hiding) IsEmpty() bool { return len(h.Only) == 0 && len(h.Named()) == 0 }

// Named lists the columns that are hidden by name, as against those that Only leaves out.
func (h *Hiding) Named() []string { return slices.Concat(h.Excluded, h.Redacted, h.Hashed) }

// Heir is a table that holds the rows of others, as it was renamed or copied from them. It hides what they hide.
// It is replaced rather than changed.
type Heir struct {
	Name    row.TableName `json:"name"`
	Origins []Origin      `json:"origins"`
}

// Origin is a table whose rows an heir holds.
type Origin struct {
	Name row.TableName `json:"name"`
	// Renamed is set where the heir is this very table, and not a copy of it.
	Renamed bool `json:"renamed,omitempty"`
	// Entry is the pattern of the config's entry that takes the table. Hiding follows that entry, and outlasts it.
	Entry  string `json:"entry,omitempty"`
	Hiding Hiding `json:"hiding,omitzero"`
}

// OriginsOf gives the tables whose rows a table holds.
func (m *Manifest) OriginsOf(name row.TableName) []Origin {
	if i, found := m.placeOfHeir(name); found {
		return m.Heirs[i].Origins
	}
	return nil
}

// HeirsWith gives the manifest's heirs as they are once a table has these origins.
func (m *Manifest) HeirsWith(name row.TableName, origins []Origin) []Heir {
	heirs := slices.Clone(m.Heirs)
	i, found := m.placeOfHeir(name)
	if found {
		heirs = slices.Delete(heirs, i, i+1)
	}
	if len(origins) > 0 {
		heirs = slices.Insert(heirs, i, Heir{Name: name, Origins: origins})
	}
	return heirs
}

func (m *Manifest) placeOfHeir(name row.TableName) (int, bool) {
	return slices.BinarySearchFunc(m.Heirs, name, func(h Heir, name row.TableName) int { return h.Name.Compare(name) })
}
