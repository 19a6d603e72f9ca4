package lifecycle

// Event is something that happens to a table.
type Event struct {
	Kind Kind
	// Reason is for the kinds that leave a cause, or stop the table. Users read it.
	Reason string
}

// Kind says what has happened.
type Kind string

// What the log tells.
const (
	// Created is a CREATE TABLE whose definition is known. Emptied follows it, if the config fits the table.
	Created Kind = "created"
	// Altered is an ALTER TABLE whose result is known.
	Altered Kind = "altered"
	// Emptied says that the table has no rows, and that its history has been told so.
	Emptied Kind = "emptied"
	// Removed says that the table does not exist, as after a DROP or a RENAME.
	Removed Kind = "removed"
	// Replaced says that the table exists, with a definition and rows that the log does not tell.
	Replaced Kind = "replaced"
	// ChangedUnseen says that an ordinary write has changed rows that the log does not show. It may come often.
	ChangedUnseen Kind = "changed unseen"
	// Diverged says that the kept rows may differ from the source's, for a cause that is rare.
	Diverged Kind = "diverged"
	// Incompatible says that the log's changes no longer fit the kept rows.
	Incompatible Kind = "incompatible"
)

// What checks of the definition tell.
const (
	// CheckWanted has the catalogue asked about the table.
	CheckWanted Kind = "check wanted"
	// Defined says that the table has been given a definition.
	Defined Kind = "defined"
	// CheckEnded says that the catalogue's answer has been acted on.
	CheckEnded Kind = "check ended"
	// ConfigFits says that the config fits the definition.
	ConfigFits Kind = "config fits"
	// Failed says that the table cannot be followed.
	Failed Kind = "failed"
)

// The steps of a read.
const (
	ReadBegan     Kind = "read began"
	ReadAbandoned Kind = "read abandoned"
	// ReadEnded says that all rows have been read, and that the log has shown every change that they hold.
	ReadEnded Kind = "read ended"
	// ComparisonInterrupted keeps the rows that were read, to be compared again.
	ComparisonInterrupted Kind = "comparison interrupted"
	// DifferenceJournalled says that the history has taken the difference that a re-read found.
	DifferenceJournalled Kind = "difference journalled"
)

// What the calendar, the config and the user do.
const (
	DayCut Kind = "day cut"
	// Reconfigured says that the config captures the table otherwise than before, or for the first time.
	Reconfigured Kind = "reconfigured"
	// LeftOut says that the config no longer captures the table.
	LeftOut Kind = "left out"
	// RereadAsked is `daybook reread`.
	RereadAsked Kind = "reread asked"
)

// Effects are what must be done along with a change of state.
type Effects struct {
	// AbandonRead cancels the read, and drops its chunks and the changes that were journalled beside them.
	AbandonRead bool
	// EndComparison gives up the numbers that were set aside for a difference.
	EndComparison bool
	// DropPlan forgets how rows are shaped, until the config is fitted to a definition again.
	DropPlan bool
	// Stall records that the history stands still from here on.
	Stall bool
	// Vacate empties the history of a table whose last day has ended.
	Vacate bool
	// Recovered forgets what was kept for the sake of a cause that has now ended.
	Recovered bool
	// Inexact, unless it is empty, is why the open day's partitions are inexact.
	Inexact string
}
