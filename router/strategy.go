package router

// Strategy says which rows a day's partition holds.
type Strategy string

// The strategies, as the config spells them.
const (
	Full        Strategy = "full"
	Incremental Strategy = "incremental"
	Changed     Strategy = "changed"
	Once        Strategy = "once"
	Changelog   Strategy = "changelog"
	Skip        Strategy = "skip"
)

// Selection is the rows of one partition, as sets of the table's merged rows.
type Selection struct {
	// All is every row that is there at the cut, and Dated those of them with a day column on the day.
	All, Dated bool
	// Added are the rows whose key is new since the previous cut, and Changed the others written since.
	Added, Changed bool
	// Removed are the rows that were there at the previous cut and are gone, marked as deleted.
	Removed bool
	// Log is every change since the previous cut.
	Log bool
}

// Selects gives the output's rows on a table's first day, or on a later one. With none, there is no partition.
func (o *Output) Selects(firstDay bool) Selection {
	switch {
	case o.Strategy == Changelog:
		return Selection{All: firstDay, Log: true}
	case firstDay:
		return Selection{All: true}
	case o.Strategy == Once:
		return Selection{}
	case o.Strategy == Full:
		return Selection{All: true, Removed: o.MarkDeletes}
	case len(o.DayColumns) > 0:
		return Selection{Dated: true, Removed: o.MarkDeletes}
	}
	return Selection{Added: true, Changed: o.Strategy == Changed, Removed: o.MarkDeletes}
}
