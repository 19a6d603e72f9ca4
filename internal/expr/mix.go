package expr

import "unicode/utf8"

// coercibility says whose collation is used where texts meet: that of the lowest.
type coercibility uint8

const (
	explicit  coercibility = iota // given by COLLATE
	implicit                      // of a column or a CAST
	coercible                     // of a literal, a number or a date
)

// repertoire orders the character sets, each of which holds the characters of those before it.
type repertoire uint8

const (
	ascii repertoire = iota
	latin1
	utf8mb3
	utf8mb4
	anyBytes
)

var repertoires = map[string]repertoire{"ascii": ascii, "latin1": latin1, "utf8mb3": utf8mb3, "utf8mb4": utf8mb4, "binary": anyBytes}

func repertoireOf(text string) repertoire {
	widest := ascii
	for _, r := range text {
		switch _, inLatin1 := toLatin1(r); {
		case r < utf8.RuneSelf:
		case inLatin1:
			widest = max(widest, latin1)
		case r <= 0xFFFF:
			widest = max(widest, utf8mb3)
		default:
			return utf8mb4
		}
	}
	return widest
}

// generatedText is the shape of ASCII text that comes from no column's text.
func generatedText() shape {
	return shape{kind: textKind, collation: findCollation(literalCollation), coercibility: coercible}
}

func storedText(collation string) shape {
	c := findCollation(collation)
	return shape{kind: textKind, collation: c, coercibility: implicit, repertoire: repertoires[c.charset]}
}

// mix turns nodes, in place, into text that can be used together, and gives the shape that they share.
func (b *builder) mix(nodes []*node) shape {
	shared := generatedText()
	for i := range nodes {
		nodes[i] = b.text(nodes[i])
		if i == 0 || b.prevails(&nodes[i].shape, &shared) {
			shared = nodes[i].shape
		}
	}
	room := repertoires[shared.collation.charset]
	for i, n := range nodes {
		switch {
		case room == anyBytes:
			nodes[i] = storedBytes(n)
		case n.repertoire > room, room == latin1 && n.repertoire > ascii && !n.literal && n.collation.charset != "latin1":
			b.refuse("%s cannot hold all of the other text: wrap the column in CONVERT(... USING utf8mb4)", shared.collation.charset)
		}
		shared.repertoire = max(shared.repertoire, n.repertoire)
	}
	return shared
}

// prevails reports whether the collation of x is used rather than that of y.
func (b *builder) prevails(x, y *shape) bool {
	switch cx, cy := x.collation, y.collation; {
	case x.coercibility != y.coercibility:
		return x.coercibility < y.coercibility
	case cx.name == cy.name:
		return false
	case cx.charset != cy.charset && x.coercibility != explicit:
		return repertoires[cx.charset] > repertoires[cy.charset]
	case x.coercibility != explicit && isByCode(cx) != isByCode(cy):
		return isByCode(cx)
	}
	b.refuse("the collations %s and %s cannot be mixed: choose one with COLLATE", x.collation.name, y.collation.name)
	return false
}

func isByCode(c *collation) bool { return c.name == c.charset+"_bin" || c.name == "utf8mb4_0900_bin" }

// mixIntoFirst is mix for functions whose result has the first argument's collation in some versions of MySQL, and
// the shared one in others.
func (b *builder) mixIntoFirst(nodes []*node) shape {
	first := b.text(nodes[0])
	shared := b.mix(nodes)
	if shared.collation.name != first.collation.name || shared.coercibility != first.coercibility {
		b.refuse("MySQL's versions give this different collations: put COLLATE after the first argument")
	}
	return shared
}

// storedBytes gives text as the bytes of its character set.
func storedBytes(a *node) *node {
	s := storedText("binary")
	if a.collation.charset != "latin1" {
		return a.as(s)
	}
	return unary(s, a, func(out, x *value) *value { return out.setText(appendLatin1(out.text[:0], x.text)) })
}

func (b *builder) knownCollation(c *collation) *collation {
	if !c.known {
		b.refuse("the collation %s is not supported: choose another, as in CONVERT(name USING utf8mb4) COLLATE utf8mb4_bin", c.name)
	}
	return c
}

func (b *builder) collate(a *node, name string) *node {
	c := b.knownCollation(findCollation(name))
	if a.kind != textKind || a.collation.charset != c.charset {
		return b.refuse("COLLATE needs text in %s: use CONVERT(... USING utf8mb4) and a collation of utf8mb4", c.charset)
	}
	a = b.text(a)
	s := a.shape
	s.collation, s.coercibility = c, explicit
	return a.as(s)
}
