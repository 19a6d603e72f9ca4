package upgrade

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"daybook/test/helpers/oracle"
)

// expectations work out what the outputs should hold, from what MySQL shows after each transaction.
type expectations struct {
	source *source
	// open has each table's open day, and closed the days before, by their names.
	open   map[string]*tableDay
	closed map[string]map[string]*tableDay
	// changes has all of each table's, since the last forgetChanges.
	changes map[string][]change
}

// tableDay is one table's day.
type tableDay struct {
	day string
	// start and end have the rows that pass the table's `where`, and existed all that were there at the start.
	start, end, existed contents
	changes             []change
	// previous is nil for the first day that is observed.
	previous *tableDay
}

func newExpectations(t *testing.T, s *source) *expectations {
	e := &expectations{source: s, open: map[string]*tableDay{}, closed: map[string]map[string]*tableDay{}, changes: map[string][]change{}}
	for name := range tables {
		e.beginDay(t, name)
	}
	return e
}

// look gives neither rows nor columns for coupons until that table has been created.
func (e *expectations) look(t *testing.T, name, where string) contents {
	if name == "coupons" && !slices.Contains(oracle.BaseTables(t, e.source.DB, database), name) {
		return contents{}
	}
	return e.source.contents(t, name, where)
}

func (e *expectations) beginDay(t *testing.T, name string) {
	start := e.look(t, name, tables[name].where)
	e.open[name] = &tableDay{start: start, end: start, existed: e.look(t, name, ""), previous: e.open[name]}
}

func (e *expectations) observe(t *testing.T, gtid string) {
	for name, day := range e.open {
		now := e.look(t, name, tables[name].where)
		changes := difference(day.end, now, gtid)
		day.end = now
		day.changes = append(day.changes, changes...)
		e.changes[name] = append(e.changes[name], changes...)
	}
}

func (e *expectations) forgetChanges() { clear(e.changes) }

func (e *expectations) cut(t *testing.T, day string) {
	e.closed[day] = map[string]*tableDay{}
	for name := range tables {
		e.open[name].day = day
		e.closed[day][name] = e.open[name]
		e.beginDay(t, name)
	}
}

// output says what a partition holds.
type output struct {
	table string
	rows  func(*tableDay) []record
	// added are the columns that follow the table's, and omitted is one of the table's that is left out.
	added   []string
	omitted string
}

var (
	markColumns      = []string{"_deleted"}
	changelogColumns = []string{"_op", "_seq", "_commit_time", "_gtid"}
)

// shopOutputs are those of every lake but the salted one, which has holderOutputs.
var shopOutputs = map[string]output{
	"customers":         {table: "customers", rows: (*tableDay).full},
	"customers_changed": {table: "customers", rows: (*tableDay).marked, added: markColumns},
	"orders":            {table: "orders", rows: (*tableDay).marked, added: markColumns},
	"orders_new":        {table: "orders", rows: (*tableDay).incremental},
	"orders_dated":      {table: "orders", rows: (*tableDay).dated},
	"orders_log":        {table: "orders", rows: (*tableDay).changelog, added: changelogColumns},
	"cards":             {table: "cards", rows: (*tableDay).incremental},
	"cards_all":         {table: "cards", rows: (*tableDay).full},
	"visits":            {table: "visits", rows: (*tableDay).full},
	"visits_log":        {table: "visits", rows: (*tableDay).changelog, added: changelogColumns},
	"sales":             {table: "sales", rows: (*tableDay).changed},
	"products":          {table: "products", rows: (*tableDay).full},
	"products_changed":  {table: "products", rows: (*tableDay).changed},
	"products_log":      {table: "products", rows: (*tableDay).changelog, added: changelogColumns},
	"coupons":           {table: "coupons", rows: (*tableDay).changed},
}

var holderOutputs = map[string]output{
	"holders":     {table: "cards", rows: (*tableDay).full, omitted: "number"},
	"holders_new": {table: "cards", rows: (*tableDay).incremental, omitted: "number"},
}

const lateName = "orders_dated__late"

var lateOutput = output{table: "orders", rows: (*tableDay).late}

// columns gives the output's own for a table's.
func (o output) columns(c contents) []string {
	return slices.DeleteFunc(slices.Concat(c.columns, o.added), func(name string) bool { return name == o.omitted })
}

// positions gives the columns of text, where each stays where it was in the last day that the release closed.
func (o output) positions(d *tableDay) []string {
	columns := o.columns(d.start)
	if d.previous != nil {
		columns = o.positions(d.previous)
	}
	for _, name := range o.columns(d.end) {
		if !slices.Contains(columns, name) {
			columns = append(columns, name)
		}
	}
	return columns
}

func (d *tableDay) full() []record { return d.end.records() }

func (d *tableDay) incremental() (rows []record) {
	for key, r := range d.end.rows {
		if d.existed.rows[key] == nil {
			rows = append(rows, r)
		}
	}
	return rows
}

func (d *tableDay) changed() (rows []record) {
	for key, r := range d.end.rows {
		if slices.ContainsFunc(d.changes, func(c change) bool { return c.key == key }) {
			rows = append(rows, r)
		}
	}
	return rows
}

// marked is changed with `deletes: mark`.
func (d *tableDay) marked() (rows []record) {
	mark := func(r record, deleted bool) {
		rows = append(rows, r.with("_deleted", oracle.Value{Kind: oracle.Boolean, Text: strconv.FormatBool(deleted)}))
	}
	for _, r := range d.changed() {
		mark(r, false)
	}
	last := map[string]record{}
	for _, c := range d.changes {
		last[c.key] = c.before
	}
	for key := range d.start.rows {
		if d.end.rows[key] == nil {
			mark(last[key], true)
		}
	}
	return rows
}

func (d *tableDay) changelog() (rows []record) {
	for i, c := range d.changes {
		r := c.after
		if r == nil {
			r = c.before
		}
		r = withLaterColumns(r, c.key, d.changes[i+1:])
		rows = append(rows, r.with("_op", text(c.op())).with("_gtid", text(c.gtid)))
	}
	return rows
}

// withLaterColumns gives a row the values with which columns were added to it later in the day.
func withLaterColumns(r record, key string, later []change) record {
	for _, c := range later {
		for column, value := range c.after {
			if _, has := r[column]; !has && c.key == key {
				r = r.with(column, value)
			}
		}
	}
	return r
}

// dated has the orders with a day column on the day.
func (d *tableDay) dated() []record {
	return slices.DeleteFunc(d.full(), func(order record) bool { return !slices.Contains(daysOf(order), d.day) })
}

// late has the changed orders whose day columns are all on earlier days.
func (d *tableDay) late() []record {
	return slices.DeleteFunc(d.changed(), func(order record) bool { return slices.Max(daysOf(order)) >= d.day })
}

func daysOf(order record) []string {
	created, _, _ := strings.Cut(order["created"].Text, " ")
	updated, _, _ := strings.Cut(order["updated"].Text, " ")
	return []string{created, updated}
}
