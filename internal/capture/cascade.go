package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"daybook/binlog"
	"daybook/internal/manifest"
	"daybook/internal/row"
)

// reference is a foreign key with an action, which changes the child without a word in the log.
type reference struct {
	child *table
	key   *row.ForeignKey
}

func acting(table *row.Table) []*row.ForeignKey {
	if table == nil {
		return nil
	}
	var keys []*row.ForeignKey
	for i := range table.ForeignKeys {
		if key := &table.ForeignKeys[i]; key.OnDelete != "" || key.OnUpdate != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// watchParents tracks the tables whose changes cascade into t, whether or not they are captured.
func (c *Capture) watchParents(t *table) {
	c.children = nil
	for _, key := range acting(t.Source) {
		if c.tables[key.Parent] == nil {
			c.suspect(key.Parent)
		}
	}
}

func (c *Capture) childrenOf(parent row.TableName) []reference {
	if c.children == nil {
		c.children = map[row.TableName][]reference{}
		for _, t := range c.tables {
			for _, key := range acting(t.Source) {
				if !t.Dropped {
					c.children[key.Parent] = append(c.children[key.Parent], reference{t, key})
				}
			}
		}
	}
	return c.children[parent]
}

// ancestorsChecked reports whether all the ways in which changes can cascade into t are known.
func (c *Capture) ancestorsChecked(t *table, seen map[*table]bool) bool {
	if t == nil || seen[t] {
		return true
	}
	seen[t] = true
	return !t.Unchecked && !slices.ContainsFunc(acting(t.Source), func(key *row.ForeignKey) bool {
		return !c.ancestorsChecked(c.tables[key.Parent], seen)
	})
}

// followRename points foreign keys at their parent's new name, as the server does.
func (c *Capture) followRename(from, to row.TableName) {
	c.editKeysTo(from, func(key *row.ForeignKey) { key.Parent = to })
}

// followColumnRenames does the same for the columns of a parent's next definition, which is nil where it is unknown.
func (c *Capture) followColumnRenames(parent *table, next *row.Table) {
	renamed := map[string]string{}
	if next != nil && parent.Source != nil {
		for _, column := range next.Columns {
			old := row.FindID(parent.Source.Columns, column.ID)
			if old >= 0 && parent.Source.Columns[old].Name != column.Name {
				renamed[strings.ToLower(parent.Source.Columns[old].Name)] = column.Name
			}
		}
		if len(renamed) == 0 {
			return
		}
	}
	c.editKeysTo(parent.Name, func(key *row.ForeignKey) {
		key.ParentColumns = slices.Clone(key.ParentColumns)
		for i, name := range key.ParentColumns {
			key.ParentColumns[i] = cmp.Or(renamed[strings.ToLower(name)], name)
		}
	})
}

// editKeysTo changes each foreign key that refers to a table once, and has its child's definition checked.
func (c *Capture) editKeysTo(parent row.TableName, edit func(*row.ForeignKey)) {
	edited := map[*table]bool{}
	for _, reference := range c.childrenOf(parent) {
		child, definition := reference.child, *reference.child.Source
		if edited[child] {
			continue
		}
		definition.ForeignKeys = slices.Clone(definition.ForeignKeys)
		for i := range definition.ForeignKeys {
			if definition.ForeignKeys[i].Parent == parent {
				edit(&definition.ForeignKeys[i])
			}
		}
		child.Source, child.Unchecked, edited[child] = &definition, true, true
		child.edits++
		c.watchParents(child)
	}
}

// doubtDescendants has every table read again that changes to a table can cascade into.
func (c *Capture) doubtDescendants(parent row.TableName, doubt manifest.Doubt) {
	c.eachReached(parent, always, func(r reference) { c.doubt(r.child, doubt) })
}

// hiddenAncestor says why cascades into a table cannot all be seen, or is nil.
func (c *Capture) hiddenAncestor(t *table) (hidden error) {
	for _, ancestor := range c.undescribed {
		c.eachReached(ancestor.table.Name, always, func(r reference) {
			if r.child == t && ancestor.table.Source == nil {
				hidden = fmt.Errorf("changes cascade into it from a table whose own foreign keys cannot be read: %w; then restart Daybook", ancestor.refusal)
			}
		})
	}
	return hidden
}

// cascade doubts the tables into which an event on their ancestor may have cascaded.
func (h *handler) cascade(parent *table, event *binlog.Rows) {
	if event.Op == row.Insert || !event.ForeignKeyChecks || len(h.childrenOf(parent.Name)) == 0 {
		return
	}
	h.cascadeFrom(parent.Name, func(key *row.ForeignKey) (deleted, updated bool) {
		return event.Op == row.Delete, event.Op == row.Update && key.OnUpdate != "" && changesAny(parent, event, key.ParentColumns)
	})
}

func changesAny(t *table, event *binlog.Rows, columns []string) bool {
	rows := event.Changes.Rows
	if rows == nil || event.Unreadable != "" {
		return true
	}
	for _, name := range columns {
		column := row.Find(t.Source.Columns, name)
		if column < 0 {
			return true
		}
		for i := 0; i < rows.Len(); i += 2 {
			if !rows.Columns[column].Equal(i, i+1) {
				return true
			}
		}
	}
	return false
}

// trigger says whether rows that a foreign key refers to were deleted, and whether they were given new values.
type trigger func(*row.ForeignKey) (deleted, updated bool)

func always(*row.ForeignKey) (deleted, updated bool) { return true, true }

func (h *handler) cascadeFrom(parent row.TableName, fired trigger) {
	h.eachReached(parent, fired, func(r reference) {
		h.unexplained(r.child, "a change to "+r.key.Parent.String()+" may have cascaded into it through foreign key "+r.key.Name)
	})
}

// eachReached visits the foreign keys whose actions a change to a table may set off, directly or not.
func (c *Capture) eachReached(parent row.TableName, fired trigger, visit func(reference)) {
	type step struct {
		key              *row.ForeignKey
		deletes, updates bool
	}
	var taken []step
	var descend func(row.TableName, trigger)
	descend = func(parent row.TableName, fired trigger) {
		for _, r := range c.childrenOf(parent) {
			deleted, updated := fired(r.key)
			s := step{r.key, deleted && r.key.OnDelete == "CASCADE", deleted && r.key.OnDelete == "SET NULL" || updated && r.key.OnUpdate != ""}
			if !s.deletes && !s.updates || slices.Contains(taken, s) {
				continue
			}
			taken = append(taken, s)
			visit(r)
			descend(r.child.Name, func(next *row.ForeignKey) (bool, bool) {
				return s.deletes, s.updates && overlap(s.key.Columns, next.ParentColumns)
			})
		}
	}
	descend(parent, fired)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(x string) bool {
		return slices.ContainsFunc(b, func(y string) bool { return strings.EqualFold(x, y) })
	})
}
