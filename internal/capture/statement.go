package capture

import (
	"cmp"
	"slices"

	"daybook/binlog"
	"daybook/binlog/ddl"
	"daybook/internal/manifest"
	"daybook/internal/row"
)

// catalog shows the parser the tracked definitions.
type catalog struct{ *Capture }

func (c catalog) Table(name row.TableName) (*row.Table, bool) {
	switch t := c.tables[name]; {
	case t == nil, t.Dropped && !t.Unchecked:
		return nil, false
	case t.Unknown, t.Dropped:
		return nil, true
	default:
		return t.Source, true
	}
}

func (c catalog) DatabaseCollation(database string) string { return c.m.Collations[database] }

// Statement applies DDL at its place in the log, and doubts what other statements may have written.
func (h *handler) Statement(statement *binlog.Statement) error {
	for _, effect := range h.link.parser.Effects(statement, catalog{h.Capture}) {
		if err := h.effect(&effect); err != nil {
			return err
		}
	}
	return nil
}

func (h *handler) effect(e *ddl.Effect) error {
	switch e.Kind {
	case ddl.DatabaseDefined:
		h.m.Collations[e.Name.Database] = e.Collation
	case ddl.DatabaseDropped:
		delete(h.m.Collations, e.Name.Database)
		for _, t := range h.tablesOf(e.Name.Database) {
			t.edits++
			h.drop(t)
		}
	case ddl.Written:
		h.written(e)
	case ddl.Created:
		h.passOnHiding(e)
		if t := h.edit(e.Name); t != nil {
			return h.created(t, e)
		}
	case ddl.Altered:
		if t := h.edit(e.Name); t != nil && !t.Dropped {
			return h.altered(t, e)
		}
	case ddl.Truncated:
		if t := h.edit(e.Name); t != nil && t.plan != nil {
			err := h.empty(t, t.plan.Schema, h.stampFor(t, false))
			h.settle(t)
			return err
		}
	case ddl.Dropped:
		if t := h.edit(e.Name); t != nil {
			h.drop(t)
		}
		h.forgetOrigins(e.Name)
	case ddl.Renamed:
		h.passOnHiding(e)
		h.forgetOrigins(e.Name)
		if t := h.edit(e.Name); t != nil {
			h.followRename(e.Name, e.To)
			if h.drop(t); len(acting(t.Source)) > 0 {
				h.doubtDescendants(e.To, manifest.Doubt{Reason: "a table through which changes cascade into it was renamed"})
			}
		}
		if t := h.edit(e.To); t != nil {
			h.lose(t, "a table was renamed into its place")
		}
	}
	return nil
}

// edit gives the table that a statement touches, or nil for one of no interest. Its read must start again.
func (h *handler) edit(name row.TableName) *table {
	if h.tables[name] == nil && h.route(name) == nil {
		return nil
	}
	t := h.track(name)
	t.edits++
	h.abandonRead(t)
	h.changed()
	return t
}

// tablesOf lists the tracked tables of a database, or of all for "".
func (c *Capture) tablesOf(database string) []*table {
	var tables []*table
	for _, saved := range c.m.Tables {
		if database == "" || saved.Name.Database == database {
			tables = append(tables, c.tables[saved.Name])
		}
	}
	return tables
}

// written doubts a whole database, since the triggers and views through which a statement reaches other
// tables cannot be seen with Daybook's grants.
func (h *handler) written(e *ddl.Effect) {
	reason := cmp.Or(e.Reread, "a write was logged as a statement, without its rows")
	for _, t := range h.tablesOf(e.Name.Database) {
		h.unexplained(t, reason)
		h.cascadeFrom(t.Name, always)
	}
}

func (h *handler) created(t *table, e *ddl.Effect) error {
	if t.History == nil {
		t.Created, t.PerhapsOlder, t.Inexact = h.m.Started, e.Perhaps, ""
	}
	// Only a CREATE TABLE that is filled from a query is committed as rows are.
	t.Selected = e.Selected || h.link.transaction.CommitNumber != 0
	if e.Table == nil || e.Reread != "" {
		h.lose(t, cmp.Or(e.Reread, "it was created with a definition that the log does not tell"))
		return nil
	}
	h.findCopies([]*row.Table{e.Table})
	// The history stands still until it is emptied, so that it need not fit the new definition.
	t.Dropped, t.Unchecked, t.plan = false, true, nil
	if t.route != nil {
		t.Doubt = cmp.Or(t.Doubt, &manifest.Doubt{Reason: "it was created again"})
		t.Doubt.Frozen = true
	}
	t.inheritByName(e.Table)
	if err := h.redefine(t, e.Table); err != nil || t.plan == nil {
		return err
	}
	defer h.settle(t)
	return h.empty(t, t.plan.Schema, h.stampFor(t, false))
}

func (h *handler) altered(t *table, e *ddl.Effect) error {
	if h.followColumnRenames(t, e.Table); e.Table == nil {
		h.lose(t, cmp.Or(e.Reread, "a schema change could not be parsed"))
		return nil
	}
	t.Unchecked = true
	if e.Reread != "" && e.RereadColumns == nil {
		h.doubt(t, manifest.Doubt{Reason: e.Reread})
	}
	var earlier int
	if t.History != nil {
		earlier = t.History.Schema
	}
	if err := h.redefine(t, e.Table); err != nil || t.plan == nil {
		return err
	}
	if t.follows() && t.History.Schema != earlier {
		h.m.Seq = t.History.AddRefill(h.m.Seq, h.stamp.Time, string(h.stamp.GTID), t.History.Refilled(earlier, t.plan.Schema))
	}
	if slices.ContainsFunc(e.RereadColumns, func(name string) bool { return slices.Contains(t.plan.Inputs, row.Find(e.Table.Columns, name)) }) {
		h.doubt(t, manifest.Doubt{Reason: e.Reread})
	}
	return nil
}
