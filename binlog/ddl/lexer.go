package ddl

import (
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or a bare identifier
	quotedToken           // a quoted identifier
	stringToken           // unescaped, in the client's character set
	numberToken
	hexToken // the digits alone
	bitToken // the digits alone
	symbolToken
)

type token struct {
	kind tokenKind
	text string
}

// is matches a keyword, given in upper case, or a symbol. Only ASCII letters fold.
func (t token) is(text string) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && len(t.text) == len(text) && strings.EqualFold(t.text, text)
}

func (t token) isAny(texts ...string) bool {
	for _, text := range texts {
		if t.is(text) {
			return true
		}
	}
	return false
}

func (t token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

// lexer splits a statement as the server does. It drops comments, and gives identifiers in UTF-8.
type lexer struct {
	*session
	sql       string
	at        int
	versioned bool // inside a comment that the server executes
	last      token
}

func (l *lexer) next() token {
	l.skipSpace()
	l.last = l.scan()
	if l.last.isName() {
		l.last.text = l.toUTF8(l.last.text)
	}
	return l.last
}

func (l *lexer) scan() token {
	rest := l.sql[l.at:]
	if rest == "" {
		return token{}
	}
	switch c := rest[0]; {
	case c == '`', c == '"' && l.mode(modeANSIQuotes):
		return token{quotedToken, l.quoted(false)}
	case c == '\'', c == '"':
		return token{stringToken, l.quoted(!l.mode(modeNoBackslashEscapes))}
	case c|0x20 == 'x' && strings.HasPrefix(rest[1:], "'"):
		l.at++
		return token{hexToken, l.quoted(false)}
	case c|0x20 == 'b' && strings.HasPrefix(rest[1:], "'"):
		l.at++
		return token{bitToken, l.quoted(false)}
	case c == '.' && digits(rest[1:]) > 0 && !l.followsName():
		return token{numberToken, l.take(numberLength(rest))}
	case isWordByte(c):
		return l.wordOrNumber(rest)
	}
	return token{symbolToken, l.take(1)}
}

func (l *lexer) followsName() bool { return l.last.isName() && l.sql[l.at-1] > ' ' }

func (l *lexer) take(n int) string {
	l.at += n
	return l.sql[l.at-n : l.at]
}

func (l *lexer) wordOrNumber(rest string) token {
	n := 0
	for n < len(rest) && isWordByte(rest[n]) {
		n += l.width(rest[n:])
	}
	if digits(rest[:1]) == 0 || l.last.is(".") {
		return token{wordToken, l.take(n)}
	}
	if length := numberLength(rest); length >= n {
		return token{numberToken, l.take(length)}
	}
	word := l.take(n)
	switch {
	case n > 2 && word[:2] == "0x" && strings.Trim(word[2:], "0123456789abcdefABCDEF") == "":
		return token{hexToken, word[2:]}
	case n > 2 && word[:2] == "0b" && strings.Trim(word[2:], "01") == "":
		return token{bitToken, word[2:]}
	}
	return token{wordToken, word}
}

// quoted reads up to the closing quote, or to the end where there is none.
func (l *lexer) quoted(backslashes bool) string {
	quote := l.take(1)[0]
	var unescaped []byte
	for start := l.at; l.at < len(l.sql); {
		rest := l.sql[l.at:]
		switch {
		case len(rest) > 1 && rest[0] == quote && rest[1] == quote:
			unescaped = append(append(unescaped, l.sql[start:l.at]...), quote)
		case len(rest) > 1 && rest[0] == '\\' && backslashes:
			unescaped = appendEscape(append(unescaped, l.sql[start:l.at]...), rest[1])
		case rest[0] == quote:
			l.at++
			return string(unescaped) + l.sql[start:l.at-1]
		default:
			l.at += l.width(rest)
			continue
		}
		l.at += 2
		start = l.at
	}
	return ""
}

func appendEscape(dst []byte, c byte) []byte {
	if i := strings.IndexByte("0bnrtZ", c); i >= 0 {
		return append(dst, "\x00\b\n\r\t\x1a"[i])
	}
	if c == '%' || c == '_' {
		dst = append(dst, '\\')
	}
	return append(dst, c)
}

// width is 2 for a character whose second byte could be mistaken for a quote or a backslash.
func (l *lexer) width(s string) int {
	if s[0] < 0x81 || len(s) < 2 || s[1] < 0x40 {
		return 1
	}
	switch c := s[0]; l.charset {
	case "gbk", "gb18030":
		return 2
	case "big5":
		if c >= 0xa1 && c <= 0xf9 {
			return 2
		}
	case "sjis", "cp932":
		if c <= 0x9f || c >= 0xe0 && c <= 0xfc {
			return 2
		}
	}
	return 1
}

func (l *lexer) skipSpace() {
	for l.at < len(l.sql) {
		switch rest := l.sql[l.at:]; {
		case rest[0] <= ' ':
			l.at++
		case rest[0] == '#', strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' '):
			l.skipPast("\n")
		case l.versioned && strings.HasPrefix(rest, "*/"):
			l.at, l.versioned = l.at+2, false
		case strings.HasPrefix(rest, "/*"):
			l.at += 2
			if l.opensVersioned() {
				l.versioned = true
			} else {
				l.skipPast("*/")
			}
		default:
			return
		}
	}
}

func (l *lexer) skipPast(end string) {
	_, after, _ := strings.Cut(l.sql[l.at:], end)
	l.at = len(l.sql) - len(after)
}

// opensVersioned reads the mark of a comment, and reports whether this server executes its text.
func (l *lexer) opensVersioned() bool {
	rest, forMariaDB := strings.CutPrefix(l.sql[l.at:], "M")
	if !strings.HasPrefix(rest, "!") || forMariaDB && !l.dialect.MariaDB {
		return false
	}
	rest = rest[1:]
	l.at = len(l.sql) - len(rest)
	n := min(digits(rest), 6)
	if n < 5 {
		return true
	}
	if n == 6 && !l.dialect.MariaDB && (l.version() < 80034 || len(rest) > 6 && rest[6] > ' ') {
		n = 5
	}
	since, _ := strconv.Atoi(l.take(n))
	if l.dialect.MariaDB && !forMariaDB && since >= 50700 && since <= 99999 {
		return false
	}
	return since <= l.version()
}

func isWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// digits counts the digits that s starts with.
func digits(s string) int {
	n := 0
	for n < len(s) && s[n] >= '0' && s[n] <= '9' {
		n++
	}
	return n
}

func numberLength(s string) int {
	n := digits(s)
	if strings.HasPrefix(s[n:], ".") {
		n += 1 + digits(s[n+1:])
	}
	if n+1 < len(s) && s[n]|0x20 == 'e' {
		exponent := n + 1
		if s[exponent] == '+' || s[exponent] == '-' {
			exponent++
		}
		if d := digits(s[exponent:]); d > 0 {
			return exponent + d
		}
	}
	return n
}
