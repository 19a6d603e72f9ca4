package setup

import (
	"regexp"
	"slices"

	"github.com/dustin/go-humanize"

	"daybook/internal/config"
	"daybook/internal/row"
	"daybook/internal/source"
)

// A table under both sizes is copied whole each day.
const (
	smallRows  = 100_000
	smallBytes = 64 << 20
)

var (
	createdName = regexp.MustCompile(`(?i)^(gmt_?|date_?)?(created?|creation|insert(ed)?|add(ed)?)_?(at|on|time|date|ts)?$|^ctime$`)
	updatedName = regexp.MustCompile(`(?i)^(gmt_?|date_?|last_?)?(updated?|modified|modify|operate|changed)_?(at|on|time|date|ts)?$|^mtime$`)
	logName     = regexp.MustCompile(`(?i)(^|_)(logs?|history|events?|audit)$`)
)

// proposal is an entry of `tables`, with its reason in one line.
type proposal struct {
	table      row.TableName
	strategy   config.Strategy
	dayColumns []string
	reason     string
}

// propose leaves updates out only where a table's name and columns both say that it has none.
func propose(listed source.Listed, table *row.Table) proposal {
	size := "about " + humanize.Comma(listed.Rows) + " rows"
	created, updated := dated(table, createdName), dated(table, updatedName)
	p := proposal{table: listed.Name, strategy: config.Changed}
	switch {
	case listed.Rows < smallRows && listed.Bytes < smallBytes:
		p.strategy, p.reason = config.Full, "small, so a whole copy each day is cheap"
	case created != "" && updated == "" && logName.MatchString(listed.Name.Table):
		p.strategy, p.dayColumns, p.reason = config.Incremental, []string{created}, size+", and looks append-only: the rows created that day"
	case table.Key() == nil:
		p.strategy, p.reason = config.Full, size+", but no key by which to apply a day's changes"
	case created != "" && updated != "":
		p.dayColumns, p.reason = []string{created, updated}, size+": those dated as created or updated that day"
	default:
		p.reason = size + ": those that the binlog shows as inserted or updated that day"
	}
	return p
}

// dated gives the first date column with such a name, or "".
func dated(table *row.Table, name *regexp.Regexp) string {
	i := slices.IndexFunc(table.Columns, func(c row.Column) bool { return c.Type.IsDated() && name.MatchString(c.Name) })
	if i < 0 {
		return ""
	}
	return table.Columns[i].Name
}
