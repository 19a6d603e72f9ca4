package ddl

import (
	"cmp"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"daybook/internal/row"
)

// textChoice is a CHARACTER SET and a COLLATE as written. Either may be "" or "default".
type textChoice struct{ charset, collation string }

// canonical spells a character set or a collation as the row model does.
func canonical(name string) string {
	name = strings.ToLower(name)
	if name == "utf8" || strings.HasPrefix(name, "utf8_") {
		return "utf8mb3" + name[len("utf8"):]
	}
	return name
}

func (s *session) collationByID(id int) string { return canonical(s.dialect.Collations[id]) }

func (s *session) databaseCollation(name row.TableName) string {
	return canonical(s.catalog.DatabaseCollation(name.Database))
}

func (s *session) defaultCollation(charset string) string {
	switch {
	case charset == "utf8mb4" && s.DefaultUTF8MB4Collation != 0:
		return s.collationByID(s.DefaultUTF8MB4Collation)
	case charset == "utf8mb3":
		return canonical(cmp.Or(s.dialect.DefaultCollations[charset], s.dialect.DefaultCollations["utf8"]))
	}
	return s.dialect.DefaultCollations[charset]
}

// collation resolves a choice. With none it is current; CHARACTER SET DEFAULT stands for the set of outer.
func (s *session) collation(choice textChoice, current, outer string) string {
	charset, collation := choice.charset, choice.collation
	if charset == "default" {
		charset = row.CharsetOf(outer)
		// Servers differ in whether this takes the outer collation, or its character set's default.
		s.require(charset != "" && (collation != "" || outer == s.defaultCollation(charset)))
	}
	switch {
	case choice == textChoice{}:
		collation = current
	case collation == "default" && charset == "":
		s.unsure = true
	case collation == "", collation == "default":
		collation = s.defaultCollation(charset)
	case strings.HasPrefix(collation, "uca1400_"): // MariaDB's, named without their character set
		s.require(charset != "" || current != "")
		collation = cmp.Or(charset, row.CharsetOf(current)) + "_" + collation
	}
	s.require(collation != "")
	return collation
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// toUTF8 converts the client's text.
func (s *session) toUTF8(text string) string {
	switch {
	case isASCII(text), row.IsUTF8(s.charset), s.charset == "binary":
		return text
	case !row.KnownCharset(s.charset):
		s.unsure = true
		return text
	}
	return string(row.AppendUTF8(nil, s.charset, []byte(text)))
}

// comment gives a comment as the catalogue will, which has no four-byte characters and cuts long ones.
func (s *session) comment(t token, limit int) string {
	text := s.toUTF8(t.text)
	s.require(t.kind == stringToken && utf8.ValidString(text) && utf8.RuneCountInString(text) <= limit)
	return strings.Map(func(r rune) rune {
		if r > 0xffff {
			return '?'
		}
		return r
	}, text)
}

// encode gives UTF-8 text as a character set stores it, where that is certain.
func (p *Parser) encode(text, charset string) (stored []byte, ok bool) {
	if !utf8.ValidString(text) {
		return nil, false
	}
	for _, r := range text {
		switch {
		case r > 0xffff && (charset == "utf8mb3" || charset == "ucs2"):
			return nil, false
		case charset == "utf8mb3", charset == "utf8mb4":
			stored = utf8.AppendRune(stored, r)
		case charset == "utf32":
			stored = binary.BigEndian.AppendUint32(stored, uint32(r))
		case charset == "utf16", charset == "ucs2":
			stored, _ = binary.Append(stored, binary.BigEndian, utf16.AppendRune(nil, r))
		case charset == "utf16le":
			stored, _ = binary.Append(stored, binary.LittleEndian, utf16.AppendRune(nil, r))
		default:
			code := p.encoding(charset)[r]
			if code == "" {
				return nil, false
			}
			stored = append(stored, code...)
		}
	}
	return stored, true
}

// encoding inverts the one- and two-byte codes of a character set. A character with two codes maps to "".
func (p *Parser) encoding(charset string) map[rune]string {
	codes, ok := p.encodings[charset]
	if ok || !row.KnownCharset(charset) {
		return codes
	}
	codes = map[rune]string{'?': "?"}
	var text []byte
	add := func(code ...byte) {
		text = row.AppendUTF8(text[:0], charset, code)
		if r, n := utf8.DecodeRune(text); n == len(text) && r != '?' && r != utf8.RuneError {
			if _, taken := codes[r]; taken {
				code = nil
			}
			codes[r] = string(code)
		}
	}
	for first := range 256 {
		add(byte(first))
		if first >= 0x80 && row.MaxCharBytes(charset) > 1 {
			for second := 0x40; second < 0xff; second++ {
				add(byte(first), byte(second))
			}
		}
	}
	p.encodings[charset] = codes
	return codes
}
