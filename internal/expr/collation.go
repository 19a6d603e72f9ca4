package expr

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"vitess.io/vitess/go/mysql/collations"
	"vitess.io/vitess/go/mysql/collations/colldata"

	"daybook/internal/row"
)

const (
	// literalCollation is collation_connection. It counts only where no column's text is involved.
	literalCollation = "utf8mb4_general_ci"
	// defaultCollation stands for the server's default for utf8mb4, which depends on its version.
	defaultCollation = "utf8mb4_default"
)

// rule says how the text of a collation is compared.
type rule struct {
	// weights names the collation whose weights it has. Without one, bytes are compared.
	weights string
	// noPad says that trailing spaces count.
	noPad   bool
	letters letters
}

var rules = map[string]rule{
	"binary":                 {noPad: true},
	"ascii_bin":              {},
	"ascii_general_ci":       {weights: "utf8mb4_general_ci"},
	"latin1_bin":             {weights: "latin1_bin", letters: latin1Letters},
	"latin1_swedish_ci":      {weights: "latin1_swedish_ci", letters: latin1Letters},
	"utf8mb3_bin":            {},
	"utf8mb3_general_ci":     {weights: "utf8mb4_general_ci"},
	"utf8mb3_unicode_ci":     {weights: "utf8mb4_unicode_ci"},
	"utf8mb4_bin":            {},
	"utf8mb4_general_ci":     {weights: "utf8mb4_general_ci"},
	"utf8mb4_unicode_ci":     {weights: "utf8mb4_unicode_ci"},
	"utf8mb4_unicode_520_ci": {weights: "utf8mb4_unicode_520_ci", letters: unicode5Letters},
	"utf8mb4_0900_ai_ci":     {weights: "utf8mb4_0900_ai_ci", noPad: true, letters: unicode9Letters},
	"utf8mb4_0900_as_ci":     {weights: "utf8mb4_0900_as_ci", noPad: true, letters: unicode9Letters},
	"utf8mb4_0900_as_cs":     {weights: "utf8mb4_0900_as_cs", noPad: true, letters: unicode9Letters},
	"utf8mb4_0900_bin":       {noPad: true, letters: unicode9Letters},
}

// collation is any collation, though only one that is known can compare.
type collation struct {
	name, charset string
	known         bool
	rule
}

func findCollation(name string) *collation {
	c := &collation{name: strings.ToLower(name), charset: row.CharsetOf(name)}
	if _, rest, ok := strings.Cut(c.name, "_"); ok {
		c.name = c.charset + "_" + rest
	}
	c.rule, c.known = rules[c.name]
	return c
}

// collator compares text in one goroutine.
type collator struct {
	*collation
	table                      colldata.Collation
	space, stored, left, right []byte
	// weighed keeps the weights of characters, for the tables that allocate memory on every call.
	weighed map[rune][]byte
}

func newCollator(c *collation) *collator {
	k := &collator{collation: c}
	if c.weights != "" {
		k.table = colldata.Lookup(collations.MySQL8().LookupByName(c.weights))
	}
	if strings.Contains(c.weights, "_unicode_") {
		k.weighed = map[rune][]byte{}
	}
	k.space = k.weigh(nil, []byte(" "))
	return k
}

// weigh gives bytes that order as the text does, apart from padding. It may reuse buffer.
func (k *collator) weigh(buffer, text []byte) []byte {
	if k.table == nil {
		return text
	}
	if k.charset == "latin1" {
		k.stored = appendLatin1(k.stored[:0], text)
		text = k.stored
	}
	if k.weighed == nil {
		return k.table.WeightString(buffer[:0], text, 0)
	}
	for buffer = buffer[:0]; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		weights, ok := k.weighed[r]
		if !ok {
			weights = k.remember(r)
		}
		buffer, text = append(buffer, weights...), text[size:]
	}
	return buffer
}

func (k *collator) remember(r rune) []byte {
	const mostRemembered = 8192
	if len(k.weighed) == mostRemembered {
		clear(k.weighed)
	}
	k.weighed[r] = k.table.WeightString(nil, []byte(string(r)), 0)
	if r == 0xFFFF && k.weights == "utf8mb4_unicode_ci" {
		k.weighed[r] = []byte{0xFB, 0xC1, 0xFF, 0xFF} // the table lacks this one
	}
	return k.weighed[r]
}

func (k *collator) compare(x, y []byte) int {
	if bytes.Equal(x, y) {
		return 0
	}
	k.left, k.right = k.weigh(k.left, x), k.weigh(k.right, y)
	shared := min(len(k.left), len(k.right))
	switch order := bytes.Compare(k.left[:shared], k.right[:shared]); {
	case order != 0:
		return order
	case k.noPad:
		return cmp.Compare(len(k.left), len(k.right))
	}
	return k.compareWithSpaces(k.left[shared:]) - k.compareWithSpaces(k.right[shared:])
}

func (k *collator) compareWithSpaces(weights []byte) int {
	for i, weight := range weights {
		if order := cmp.Compare(weight, k.space[i%len(k.space)]); order != 0 {
			return order
		}
	}
	return 0
}

// sameCharacter is how LIKE compares: one character with one, so that ß never matches ss.
func (k *collator) sameCharacter(x, y []byte) bool {
	switch {
	case bytes.Equal(x, y):
		return true
	case k.table == nil:
		return false
	case len(x) == 1 && len(y) == 1 && x[0] >= ' ' && y[0] >= ' ':
		return x[0]|0x20 == y[0]|0x20 && x[0]|0x20-'a' < 26 && strings.HasSuffix(k.name, "_ci")
	case k.standsAlone(x) || k.standsAlone(y):
		return false
	}
	k.left, k.right = k.weigh(k.left, x), k.weigh(k.right, y)
	return bytes.Equal(k.left, k.right)
}

// standsAlone reports whether a character is weighed by formula, so that LIKE matches it only with itself.
func (k *collator) standsAlone(character []byte) bool {
	switch r, _ := utf8.DecodeRune(character); {
	case k.weights == "utf8mb4_general_ci":
		return false
	case k.weights == "utf8mb4_unicode_ci" && r > 0xFFFF:
		return true
	default:
		return r >= 0x3400 && r < 0x4D00 || r >= 0x4E00 && r < 0xA000 || r >= 0xAC00 && r < 0xD700 || r >= 0x20000 && r < 0x2F800
	}
}

// toLatin1 encodes in MySQL's latin1: Windows-1252, with its five unused codes standing for themselves.
func toLatin1(r rune) (byte, bool) {
	if r < utf8.RuneSelf || strings.ContainsRune("\u0081\u008d\u008f\u0090\u009d", r) {
		return byte(r), true
	}
	return charmap.Windows1252.EncodeRune(r)
}

func appendLatin1(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		code, _ := toLatin1(r)
		dst, text = append(dst, code), text[size:]
	}
	return dst
}
