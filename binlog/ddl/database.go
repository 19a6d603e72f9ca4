package ddl

import "daybook/internal/row"

func (s *session) createDatabase(c *cursor, replace bool) bool {
	ifAbsent := c.accept("IF", "NOT", "EXISTS")
	name := row.TableName{Database: s.fold(c.name())}
	if ifAbsent && s.catalog.DatabaseCollation(name.Database) != "" {
		return true
	}
	if replace {
		s.emit(Effect{Kind: DatabaseDropped, Name: name})
	}
	s.defineDatabase(name, s.options(c), s.collationByID(s.ServerCollation))
	return name.Database != ""
}

func (s *session) alterDatabase(c *cursor) bool {
	name := row.TableName{Database: s.fold(s.Database)}
	unnamed := c.peek(0).isAny("DEFAULT", "CHARACTER", "CHAR", "COLLATE", "READ") ||
		c.peek(0).isAny("CHARSET", "ENCRYPTION", "COMMENT") && (c.peek(1).is("=") || c.peek(2).kind == endToken ||
			c.peek(2).is("COLLATE") && !c.peek(1).is("DEFAULT"))
	if !unnamed {
		name.Database = s.fold(c.name())
	}
	if o := s.options(c); o.text != (textChoice{}) || s.unsure {
		s.defineDatabase(name, o, s.catalog.DatabaseCollation(name.Database))
	}
	return true
}

func (s *session) defineDatabase(name row.TableName, o options, current string) {
	collation := s.collation(o.text, current, s.collationByID(s.ServerCollation))
	if s.unsure || s.ErrorCode != 0 {
		collation = ""
	}
	s.emit(Effect{Kind: DatabaseDefined, Name: name, Collation: collation})
}

func (s *session) dropDatabase(c *cursor) bool {
	c.accept("IF", "EXISTS")
	name := row.TableName{Database: s.fold(c.name())}
	if s.ErrorCode != 0 {
		s.emit(Effect{Kind: Written, Name: name, Reread: s.whyUnreliable()})
	} else {
		s.emit(Effect{Kind: DatabaseDropped, Name: name})
	}
	return name.Database != ""
}
