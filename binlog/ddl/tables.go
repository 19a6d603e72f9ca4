package ddl

import (
	"slices"
	"strings"

	"daybook/internal/row"
)

func (s *session) dropTables(c *cursor) bool {
	c.accept("IF", "EXISTS")
	for more := true; more; more = c.accept(",") {
		name, ok := s.tableName(c, s.Database)
		switch {
		case !ok:
			return false
		case s.ErrorCode != 0:
			s.forget(name, s.whyUnreliable())
		default:
			s.emit(Effect{Kind: Dropped, Name: name})
		}
	}
	return true
}

func (s *session) truncate(c *cursor) bool {
	c.accept("TABLE")
	name, ok := s.tableName(c, s.Database)
	if reason := s.whyUnreliable(); reason != "" {
		s.reread(name, reason)
	} else {
		s.emit(Effect{Kind: Truncated, Name: name})
	}
	return ok
}

func (s *session) repair(c *cursor) bool {
	c.acceptAny("NO_WRITE_TO_BINLOG", "LOCAL")
	if !c.acceptAny("TABLE", "TABLES") {
		return c.sees("VIEW")
	}
	for more := true; more; more = c.accept(",") {
		name, ok := s.tableName(c, s.Database)
		if !ok {
			return false
		}
		s.reread(name, "the table was repaired")
	}
	return true
}

func (s *session) renameTables(c *cursor) bool {
	ifExists := c.accept("IF", "EXISTS")
	moved := map[row.TableName]*row.Table{}
	for more := true; more; more = c.accept(",") {
		from, fromOK := s.tableName(c, s.Database)
		c.skipWait()
		c.accept("TO")
		to, toOK := s.tableName(c, s.Database)
		if !fromOK || !toOK {
			return false
		}
		table, known := moved[from]
		if !known {
			table, known = s.catalog.Table(from)
		}
		if _, taken := s.catalog.Table(to); ifExists && !known && taken {
			s.forget(to, "a table may have been renamed into its place")
			continue
		}
		moved[from], moved[to] = nil, s.rename(from, to, table)
	}
	return true
}

// rename emits a move, and gives the definition under its new name where it is known.
func (s *session) rename(from, to row.TableName, table *row.Table) *row.Table {
	if reason := s.whyUnreliable(); reason != "" {
		s.forget(from, reason)
		s.forget(to, reason)
		return nil
	}
	if table = clone(table); table != nil {
		table.Name = to
		for i := range table.ForeignKeys {
			key := &table.ForeignKeys[i]
			if suffix, ok := strings.CutPrefix(key.Name, from.Table+foreignKeyInfix); ok {
				key.Name = to.Table + foreignKeyInfix + suffix
			}
			if key.Parent == from {
				key.Parent = to
			}
		}
	}
	s.emit(Effect{Kind: Renamed, Name: from, To: to, Table: table})
	return table
}

// clone copies a definition. Labels and fills, which nothing edits in place, are shared.
func clone(table *row.Table) *row.Table {
	if table == nil {
		return nil
	}
	t := *table
	t.Columns, t.Indexes, t.ForeignKeys = slices.Clone(t.Columns), slices.Clone(t.Indexes), slices.Clone(t.ForeignKeys)
	for i := range t.Indexes {
		t.Indexes[i].Columns = slices.Clone(t.Indexes[i].Columns)
	}
	for i := range t.ForeignKeys {
		key := &t.ForeignKeys[i]
		key.Columns, key.ParentColumns = slices.Clone(key.Columns), slices.Clone(key.ParentColumns)
	}
	return &t
}
