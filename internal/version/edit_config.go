package version

import (
	"daybook/internal/manifest"
	"daybook/internal/row"
)

// The edits of this file record what the config says of the whole lake.

// NameLake gives the lake the ID that tells it from any other.
type NameLake struct{ ID string }

func (e NameLake) apply(d *Draft) { d.m.Lake = e.ID }

// SetSettings records the settings of a start.
type SetSettings struct{ Settings *manifest.Settings }

func (e SetSettings) apply(d *Draft) { d.m.Settings = e.Settings }

// SetHeirs replaces the list of tables that hide what others do.
type SetHeirs struct{ Heirs []manifest.Heir }

func (e SetHeirs) apply(d *Draft) { d.m.Heirs = e.Heirs }

// SetGuarded replaces the list of tables that the config's hiding entries have taken.
type SetGuarded struct{ Tables []row.TableName }

func (e SetGuarded) apply(d *Draft) { d.m.Guarded = e.Tables }

// SetHiding records the digest of what the config hides.
type SetHiding struct{ Digest string }

func (e SetHiding) apply(d *Draft) { d.m.Hiding = e.Digest }

// CountConcealment says that values have been taken out of the state. Earlier checkpoints are then dropped, and the
// open day's folders are published again.
type CountConcealment struct{}

func (CountConcealment) apply(d *Draft) {
	d.m.Concealments++
	d.markShownStale()
}
