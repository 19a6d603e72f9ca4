package manifest

import (
	"time"

	"daybook/internal/row"
)

// Never is above every number of a change.
const Never = 1<<53 - 1

// Table is a table that is captured, or watched because its changes cascade into one that is.
type Table struct {
	Name row.TableName `json:"name"`
	// Source is the last known definition. Unless Unknown or Dropped, it holds at the manifest's position.
	Source  *row.Table `json:"source,omitempty"`
	Unknown bool       `json:"unknown,omitempty"`
	Dropped bool       `json:"dropped,omitempty"`
	// Vacated is set once a cut has found the table dropped, and has emptied its state.
	Vacated bool `json:"vacated,omitempty"`
	// Unchecked is set while Source has yet to be compared with the server's catalogue.
	Unchecked    bool `json:"unchecked,omitempty"`
	LastColumnID int  `json:"last_column_id,omitempty"`

	// Fingerprint is that of the config under which rows are stored. It is empty for a watched table.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Concealed has the IDs of the columns that this config leaves out or masks by name.
	Concealed []int `json:"concealed,omitempty"`
	// KeyCheck tells under which mask key the table hides columns. KeyGeneration counts the earlier ones that hashed
	// its hidden key.
	KeyCheck      string `json:"key_check,omitempty"`
	KeyGeneration int    `json:"key_generation,omitempty"`
	// Reconfigured is the number at which this config replaced another. Until a later base, the history has the
	// other's rows, without what this one hides.
	Reconfigured int64 `json:"reconfigured,omitempty"`
	// Remasked is set from the masking of a column in the state until the next read ends. That read journals every
	// row as changed, so that outputs replace the clear values which they hold.
	Remasked bool `json:"remasked,omitempty"`
	// Selected marks a table that a CREATE TABLE ... SELECT made. Hiding that is added later must find it too.
	Selected bool `json:"selected,omitempty"`
	// LiveFrom is the number from which the journal has what live outputs need, or Never while the table has none.
	LiveFrom int64 `json:"live_from,omitempty"`

	// History is nil until the first read has ended.
	History *History `json:"history,omitempty"`
	Read    *Read    `json:"read,omitempty"`
	Doubt   *Doubt   `json:"doubt,omitempty"`
	// Stopped says why the table cannot be followed, and what to do. A stopped table is also in doubt.
	Stopped string `json:"stopped,omitempty"`
	// Inexact is the reason to give at the next cut: its day receives a difference that belongs to earlier ones.
	Inexact string `json:"inexact,omitempty"`
	// LastReread is when a recurring cause last led to a read, and ReadTook how long the last read was.
	LastReread time.Time     `json:"last_reread,omitzero"`
	ReadTook   time.Duration `json:"read_took,omitempty"`

	// OpenAfter is the number above which changes belong to the table's open day.
	OpenAfter int64 `json:"open_after,omitempty"`
	// HadFirstDay is set by the first cut that includes the table.
	HadFirstDay bool `json:"had_first_day,omitempty"`
	// LastDay is the day of the last cut that included it, unless that was its first.
	LastDay string `json:"last_day,omitempty"`
	// Outputs names the table's outputs in the lake, and Landed those that it had at its last cut.
	Outputs []string `json:"outputs,omitempty"`
	Landed  []string `json:"landed,omitempty"`
	// Created marks a table that the log has followed since its CREATE TABLE.
	// PerhapsOlder is set where that statement had IF NOT EXISTS, and may have found the table there.
	Created      bool `json:"created,omitempty"`
	PerhapsOlder bool `json:"perhaps_older,omitempty"`
	// MendingAfter is set while a re-read's difference is worked out. The journal is final only up to it.
	MendingAfter int64 `json:"mending_after,omitempty"`
}

// Doubt says that a table's state may differ from the source, until it has been read again.
type Doubt struct {
	Reason string `json:"reason"`
	// Recurring marks a cause that ordinary writes repeat, so that reads for it are rationed.
	Recurring bool `json:"recurring,omitempty"`
	// Frozen is set where the log's changes no longer fit the history, which then stands still.
	Frozen bool `json:"frozen,omitempty"`
	// Crossed is set once a cut has fallen inside the doubt.
	Crossed bool `json:"crossed,omitempty"`
}

// Read is a read of a table that is under way.
type Read struct {
	// History has the chunks read so far as its base, and the changes since the read began.
	History *History `json:"history"`
	// Through is where the read goes on after a restart. Without it, the read starts again.
	Through string `json:"through,omitempty"`
	// Expected is the server's estimate of the table's rows.
	Expected int64 `json:"expected,omitempty"`
	// Spoiled is the doubt that will remain, since its cause came while the table was being read.
	Spoiled *Doubt `json:"spoiled,omitempty"`
}

// Clone gives a copy that later changes to t do not reach.
func (t *Table) Clone() *Table {
	clone := *t
	clone.History, clone.Doubt = t.History.Clone(), copyOf(t.Doubt)
	if clone.Read = copyOf(t.Read); t.Read != nil {
		clone.Read.History, clone.Read.Spoiled = t.Read.History.Clone(), copyOf(t.Read.Spoiled)
	}
	return &clone
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}
