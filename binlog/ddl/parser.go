package ddl

// Parser reads the statements of one server. It is not safe for concurrent use.
type Parser struct{ dialect Dialect }

// NewParser returns a parser for a server's statements.
func NewParser(dialect Dialect) *Parser { return &Parser{dialect: dialect} }

// Effects gives what a statement does, in order.
func (p *Parser) Effects(s *Statement, _ Catalog) []Effect {
	e := Effect{Kind: Written, Reread: "a statement was not understood"}
	e.Name.Database = s.Database
	return []Effect{e}
}
