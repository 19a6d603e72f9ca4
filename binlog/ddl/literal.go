package ddl

import (
	"encoding/hex"
	"math/big"
	"strings"
	"unicode/utf8"

	"daybook/internal/row"
)

type literalKind uint8

const (
	noLiteral literalKind = iota
	nullLiteral
	stringLiteral
	numberLiteral
	bytesLiteral // written in hexadecimal or in bits
	computed     // anything that only the server can evaluate
)

// literal is a default value or a label.
type literal struct {
	kind literalKind
	text string
	// charset is that of a string's introducer, if it has one.
	charset string
	// parenthesized marks a string that the server keeps as an expression.
	parenthesized bool
}

func (s *session) literal(c *cursor) literal {
	if c.sees("(") {
		inside := c.group()
		if n := len(inside.tokens); n == 1 || n == 2 && !inside.sees("(") {
			if l := s.plainLiteral(inside); inside.done() && isASCII(l.text) && !strings.ContainsAny(l.text, "'\\\x00\n\r\x1a") {
				l.parenthesized = true
				return l
			}
		}
		return literal{kind: computed}
	}
	return s.plainLiteral(c)
}

func (s *session) plainLiteral(c *cursor) literal {
	var l literal
	t := c.next()
	switch next := c.peek(0).kind; {
	case t.isAny("-", "+") && next == numberToken:
		return literal{kind: numberLiteral, text: strings.TrimPrefix(t.text, "+") + c.next().text}
	case t.is("N") && next == stringToken:
		l.charset, t = "utf8mb3", c.next()
	case t.isAny("DATE", "TIME", "TIMESTAMP") && next == stringToken:
		c.next()
		return literal{kind: computed}
	case t.kind == wordToken && t.text[0] == '_' && (next == stringToken || next == hexToken || next == bitToken):
		l.charset, t = canonical(t.text[1:]), c.next()
	}
	switch {
	case t.kind == stringToken:
		var text strings.Builder
		for text.WriteString(t.text); c.peek(0).kind == stringToken; {
			text.WriteString(c.next().text)
		}
		l.kind, l.text = stringLiteral, text.String()
	case t.kind == hexToken, t.kind == bitToken:
		l.kind, l.text = bytesOf(t)
	case t.kind == numberToken:
		l.kind, l.text = numberLiteral, t.text
	case t.is("TRUE"):
		l.kind, l.text = numberLiteral, "1"
	case t.is("FALSE"):
		l.kind, l.text = numberLiteral, "0"
	case t.is("NULL"):
		l.kind = nullLiteral
	default:
		c.group()
		l.kind = computed
	}
	return l
}

func bytesOf(t token) (literalKind, string) {
	if t.kind == hexToken {
		if bytes, err := hex.DecodeString(strings.Repeat("0", len(t.text)%2) + t.text); err == nil {
			return bytesLiteral, string(bytes)
		}
	} else if n, ok := new(big.Int).SetString("0"+t.text, 2); ok {
		return bytesLiteral, string(n.FillBytes(make([]byte, (len(t.text)+7)/8)))
	}
	return computed, ""
}

// keepsLiterals reports whether the server takes this string as the client sent it.
func (s *session) keepsLiterals(text string) bool {
	connection := row.CharsetOf(s.collationByID(s.ConnectionCollation))
	if s.ConnectionCollation == 0 || connection == s.charset {
		return true
	}
	stored, _ := s.encode(text, connection)
	return isASCII(text) && string(stored) == text
}

// textOf gives in UTF-8 what a literal spells in a column of this character set, where that is certain.
func (s *session) textOf(l literal, columnCharset string) (string, bool) {
	charset := l.charset
	switch {
	case l.kind != stringLiteral && l.kind != bytesLiteral:
		return "", false
	case charset != "":
	case l.kind == bytesLiteral:
		charset = "binary"
	case !s.keepsLiterals(l.text):
		return "", false
	case isASCII(l.text) && s.charset != "binary":
		return l.text, true
	default:
		charset = s.charset
	}
	if charset == "binary" {
		charset = columnCharset
	}
	if charset == "binary" {
		return l.text, utf8.ValidString(l.text)
	}
	if !row.KnownCharset(charset) {
		return "", false
	}
	text := string(row.AppendUTF8(nil, charset, []byte(l.text)))
	stored, ok := s.encode(text, charset)
	return text, ok && string(stored) == l.text
}
