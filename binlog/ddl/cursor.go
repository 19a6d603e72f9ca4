package ddl

// cursor walks tokens. With a lexer it reads only as far as it is asked to, so a statement that its first
// words rule out costs little.
type cursor struct {
	tokens []token
	lexer  *lexer
}

func (c *cursor) peek(i int) token {
	for i >= len(c.tokens) && c.lexer != nil {
		if t := c.lexer.next(); t.kind == endToken {
			c.lexer = nil
		} else if !t.is(";") {
			c.tokens = append(c.tokens, t)
		}
	}
	if i >= len(c.tokens) {
		return token{}
	}
	return c.tokens[i]
}

func (c *cursor) done() bool { return c.peek(0).kind == endToken }

func (c *cursor) next() token {
	t := c.peek(0)
	switch {
	case len(c.tokens) == 1 && c.lexer != nil:
		c.tokens = c.tokens[:0] // reused, so that scanning a long statement allocates nothing
	case len(c.tokens) > 0:
		c.tokens = c.tokens[1:]
	}
	return t
}

// sees reports whether these keywords or symbols come next, in order.
func (c *cursor) sees(texts ...string) bool {
	for i, text := range texts {
		if !c.peek(i).is(text) {
			return false
		}
	}
	return true
}

// accept is sees, and moves past what it saw.
func (c *cursor) accept(texts ...string) bool {
	if !c.sees(texts...) {
		return false
	}
	c.tokens = c.tokens[len(texts):]
	return true
}

// acceptAny moves past one of these, if it comes next.
func (c *cursor) acceptAny(texts ...string) bool {
	if !c.peek(0).isAny(texts...) {
		return false
	}
	c.next()
	return true
}

func (c *cursor) acceptCharset() bool {
	return c.accept("CHARACTER", "SET") || c.accept("CHAR", "SET") || c.accept("CHARSET")
}

// name reads an identifier, or gives "".
func (c *cursor) name() string {
	if !c.peek(0).isName() {
		return ""
	}
	return c.next().text
}

// columnName reads a column's name, which older servers allow to be qualified.
func (c *cursor) columnName() string {
	name := c.name()
	for c.accept(".") {
		name = c.name()
	}
	return name
}

// until reads up to the first place outside parentheses where stop holds.
func (c *cursor) until(stop func() bool) *cursor {
	part := &cursor{}
	for depth := 0; !c.done() && (depth > 0 || !stop()); {
		t := c.next()
		if t.is("(") {
			depth++
		} else if t.is(")") {
			depth--
		}
		part.tokens = append(part.tokens, t)
	}
	return part
}

// group reads what is in the parentheses that come next. It is empty where none do.
func (c *cursor) group() *cursor {
	if !c.accept("(") {
		return &cursor{}
	}
	inside := c.until(func() bool { return c.sees(")") })
	c.next()
	return inside
}

// list reads all that is left, split at the commas outside parentheses.
func (c *cursor) list() []*cursor {
	var items []*cursor
	for !c.done() {
		items = append(items, c.until(func() bool { return c.sees(",") }))
		c.next()
	}
	return items
}

// holds reports whether these keywords come in order anywhere in what is left.
func (c *cursor) holds(texts ...string) bool {
	for i := 0; c.peek(i).kind != endToken; i++ {
		c.peek(i + len(texts))
		if (&cursor{tokens: c.tokens[i:]}).sees(texts...) {
			return true
		}
	}
	return false
}

// skipWait moves past MariaDB's lock timeout.
func (c *cursor) skipWait() {
	if c.accept("WAIT") {
		c.next()
	}
	c.accept("NOWAIT")
}
