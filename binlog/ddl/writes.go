package ddl

import (
	"slices"

	"daybook/internal/row"
)

// maxWritten bounds the tables that one statement lists. Beyond it only databases are.
const maxWritten = 64

func (s *session) written(name row.TableName) {
	if len(s.effects) >= maxWritten {
		name.Table = ""
	}
	if name.Database != "" && !slices.ContainsFunc(s.effects, func(e Effect) bool { return e.Name == name }) {
		s.emit(Effect{Kind: Written, Name: name, Reread: reasonStatement})
	}
}

// writtenIndirectly adds the databases that a write may have reached through triggers, views and functions.
func (s *session) writtenIndirectly() {
	// The server's own database can have no triggers, and hosted servers write a heartbeat there.
	mayReachFurther := func(e Effect) bool { return e.Kind == Written && e.Name.Database != "mysql" }
	if !slices.ContainsFunc(s.effects, mayReachFurther) {
		return
	}
	if s.OpenedAny {
		s.emit(Effect{Kind: Written, Reread: reasonStatement})
	}
	for _, database := range s.Opened {
		name := row.TableName{Database: s.fold(database)}
		isNamed := func(e Effect) bool { return e.Kind == Written && e.Name.Database == name.Database }
		if !slices.ContainsFunc(s.effects, isNamed) {
			s.written(name)
		}
	}
}

// insert reads INSERT, REPLACE and LOAD, which name one table to write.
func (s *session) insert(verb token, c *cursor) bool {
	if verb.is("LOAD") {
		c.until(func() bool { return c.sees("INTO", "TABLE") })
		c.accept("INTO", "TABLE")
	}
	for c.peek(0).isAny("LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO") {
		c.next()
	}
	name, ok := s.tableName(c, s.Database)
	s.written(name)
	s.calls(c)
	return ok
}

// updateOrDelete takes every table that is joined as written, and perhaps an alias too.
func (s *session) updateOrDelete(c *cursor) bool {
	tables := c.until(func() bool { return c.peek(0).isAny("SET", "WHERE", "ORDER", "LIMIT", "RETURNING") })
	for expected := true; !tables.done(); {
		switch {
		case tables.acceptAny("FROM", "USING", "JOIN", "STRAIGHT_JOIN", ","):
			expected = true
		case tables.acceptAny("LOW_PRIORITY", "IGNORE", "("), tables.accept("QUICK", "FROM"):
		case expected && tables.peek(0).isName():
			name, ok := s.tableName(tables, s.Database)
			if ok {
				s.written(name)
			}
			expected = false
		default:
			tables.next()
		}
	}
	found := len(s.effects) > 0
	s.calls(c)
	return found
}

// calls notes the databases of the qualified functions that the rest of a statement calls.
func (s *session) calls(c *cursor) {
	var before [3]token
	for !c.done() {
		t := c.next()
		if t.is("(") && before[0].isName() && before[1].is(".") && before[2].isName() {
			s.written(row.TableName{Database: s.fold(before[0].text)})
		}
		before = [3]token{before[1], before[2], t}
	}
}

// unclassified suspects the default database and every qualified name.
func (s *session) unclassified(reason string) {
	s.effects = nil
	s.written(row.TableName{Database: s.fold(s.Database)})
	var before [2]token
	for c := s.start(); !c.done(); {
		t := c.next()
		if t.isName() && before[1].is(".") && before[0].isName() {
			s.written(row.TableName{Database: s.fold(before[0].text), Table: s.fold(t.text)})
		}
		before = [2]token{before[1], t}
	}
	for i := range s.effects {
		s.effects[i].Reread = reason
	}
}
