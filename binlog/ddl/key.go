package ddl

import (
	"cmp"
	"strconv"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"daybook/internal/row"
)

const (
	primaryName     = "PRIMARY"
	foreignKeyInfix = "_ibfk_"
)

// keyPart is a column, or an expression where column is "".
type keyPart struct {
	column string
	prefix int
}

// keySpec is an index as written. With a foreignKey it is the index that the server adds if none serves.
type keySpec struct {
	name             string
	parts            []keyPart
	unique, hash     bool
	search, ifAbsent bool // search marks FULLTEXT and SPATIAL
	foreignKey       *row.ForeignKey
}

func startsKey(c *cursor) bool {
	return c.peek(0).isAny("CONSTRAINT", "PRIMARY", "UNIQUE", "KEY", "INDEX", "FULLTEXT", "SPATIAL", "FOREIGN", "CHECK")
}

// key reads an index or a constraint. It gives nil for a CHECK.
func (s *session) key(c *cursor) *keySpec {
	var constraint string
	var ifAbsent bool
	if c.accept("CONSTRAINT") {
		if ifAbsent = c.accept("IF", "NOT", "EXISTS"); !startsKey(c) {
			constraint = c.name()
		}
	}
	kind := c.next()
	if kind.is("CHECK") {
		return nil
	}
	c.acceptAny("KEY", "INDEX")
	ifAbsent = c.accept("IF", "NOT", "EXISTS") || ifAbsent
	var name string
	if !c.sees("USING") {
		name = c.name()
	}
	var key *keySpec
	if kind.is("FOREIGN") {
		key = s.reference(s.keyParts(c), c)
		key.name, key.foreignKey.Name = cmp.Or(constraint, name), constraint
		if s.dialect.MariaDB || s.version() >= 80000 && s.version() < 80016 {
			key.foreignKey.Name = key.name
		}
		s.require(c.done())
	} else {
		key = s.index(kind, cmp.Or(name, constraint), indexType(c), c)
	}
	key.ifAbsent = ifAbsent
	return key
}

// indexType reads a USING that comes before the columns, and reports whether it asks for a hash.
func indexType(c *cursor) bool { return c.acceptAny("USING", "TYPE") && c.next().is("HASH") }

// index reads an index from its columns on.
func (s *session) index(kind token, name string, hash bool, c *cursor) *keySpec {
	key := &keySpec{name: name, parts: s.keyParts(c), hash: hash, unique: kind.isAny("PRIMARY", "UNIQUE"),
		search: kind.isAny("FULLTEXT", "SPATIAL")}
	if kind.is("PRIMARY") {
		key.name = primaryName
	}
	s.require(key.unique || key.search || kind.isAny("KEY", "INDEX"))
	var r rewritten
	r.add("KEY (c)")
	for !c.done() {
		switch {
		case c.accept("IGNORED"), c.accept("NOT", "IGNORED"):
		case c.acceptAny("ENGINE_ATTRIBUTE", "ALGORITHM", "LOCK"):
			c.accept("=")
			c.next()
		case c.peek(0).isAny("WAIT", "NOWAIT"):
			c.skipWait()
		default:
			r.addToken(c.next())
		}
	}
	for _, parsed := range s.parse(&r).Constraints {
		key.hash = key.hash || parsed.Option != nil && parsed.Option.Tp == ast.IndexTypeHash
	}
	return key
}

func (s *session) keyParts(c *cursor) []keyPart {
	var parts []keyPart
	for _, item := range c.group().list() {
		part := keyPart{column: item.name()}
		if inside := item.group(); part.column != "" && !inside.done() {
			part.prefix, _ = strconv.Atoi(inside.next().text)
		}
		item.acceptAny("ASC", "DESC")
		s.require(item.done())
		parts = append(parts, part)
	}
	s.require(len(parts) > 0)
	return parts
}

// reference reads REFERENCES. An unqualified parent is left without a database, as it is the child's.
func (s *session) reference(parts []keyPart, c *cursor) *keySpec {
	key := &row.ForeignKey{}
	for _, part := range parts {
		key.Columns = append(key.Columns, part.column)
	}
	s.require(c.accept("REFERENCES"))
	key.Parent, _ = s.tableName(c, "")
	if c.sees("(") {
		for _, part := range s.keyParts(c) {
			key.ParentColumns = append(key.ParentColumns, part.column)
		}
	}
	var r rewritten
	r.add("FOREIGN KEY (c) REFERENCES p (c)")
	for c.peek(0).isAny("MATCH", "FULL", "PARTIAL", "SIMPLE", "ON", "DELETE", "UPDATE", "CASCADE", "SET", "NULL",
		"DEFAULT", "RESTRICT", "NO", "ACTION") {
		r.addToken(c.next())
	}
	actions := map[ast.ReferOptionType]string{ast.ReferOptionCascade: "CASCADE", ast.ReferOptionSetNull: "SET NULL"}
	for _, parsed := range s.parse(&r).Constraints {
		key.OnDelete, key.OnUpdate = actions[parsed.Refer.OnDelete.ReferOpt], actions[parsed.Refer.OnUpdate.ReferOpt]
	}
	return &keySpec{parts: parts, foreignKey: key}
}
