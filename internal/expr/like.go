package expr

import (
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

func (b *builder) like(s *ast.PatternLikeOrIlikeExpr) *node {
	switch {
	case !s.IsLike:
		return b.refuse("MySQL has no ILIKE: use LIKE")
	case s.Escape == 0, s.Escape == '%', s.Escape == '_':
		return b.refuse("this ESCAPE is not supported: choose another character, such as '!'")
	}
	nodes := b.buildAll(s.Expr, s.Pattern)
	shared := b.mix(nodes)
	m := matcher{newCollator(b.knownCollation(shared.collation)), nodes[0].isBinary(), s.Escape}
	return binary(boolean, nodes[0], nodes[1], func(out, x, y *value) *value { return out.setBool(m.match(x.text, y.text)) })
}

type matcher struct {
	collator *collator
	bytewise bool
	escape   byte
}

// first gives the character that text starts with.
func (m *matcher) first(text []byte) []byte {
	if m.bytewise {
		return text[:1]
	}
	_, size := utf8.DecodeRune(text)
	return text[:size]
}

// match goes back only to the last %, so it takes at most the product of the two lengths.
func (m *matcher) match(text, pattern []byte) bool {
	var retryText, retryPattern []byte
	for len(text) > 0 {
		if len(pattern) > 0 && pattern[0] == '%' {
			if pattern = pattern[1:]; len(pattern) == 0 {
				return true
			}
			retryText, retryPattern = text, pattern
			continue
		}
		if len(pattern) > 0 {
			wild := pattern[0] == '_'
			if pattern[0] == m.escape && len(pattern) > 1 {
				pattern = pattern[1:]
			}
			if have, want := m.first(text), m.first(pattern); wild || m.collator.sameCharacter(have, want) {
				text, pattern = text[len(have):], pattern[len(want):]
				continue
			}
		}
		if retryPattern == nil {
			return false
		}
		retryText = retryText[len(m.first(retryText)):]
		text, pattern = retryText, retryPattern
	}
	for len(pattern) > 0 && pattern[0] == '%' {
		pattern = pattern[1:]
	}
	return len(pattern) == 0
}
