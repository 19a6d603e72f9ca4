package expr

import (
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// letters says which characters UPPER and LOWER know. Each collation keeps those of the time that it was made.
type letters uint8

const (
	unicode3Letters letters = iota
	unicode5Letters
	unicode9Letters
	latin1Letters
)

// casePairs holds the characters that change.
type casePairs struct{ upper, lower map[rune]rune }

var pairsOf = [...]func() casePairs{
	// The letters of that time are those whose two cases utf8mb4_general_ci weighs alike.
	unicode3Letters: sync.OnceValue(func() casePairs {
		k := newCollator(findCollation("utf8mb4_general_ci"))
		pairs := findPairs(func(from, to rune) bool {
			return from <= 0xFFFF && k.compare([]byte(string(from)), []byte(string(to))) == 0
		})
		pairs.upper['ϲ'] = 'Σ'                      // it had no capital of its own yet
		for _, sign := range "\u2126\u212A\u212B" { // ohm, kelvin and angstrom
			pairs.lower[sign] = unicode.ToLower(sign)
		}
		return pairs
	}),
	unicode5Letters: sync.OnceValue(func() casePairs { return assignedPairs("5.2.0") }),
	unicode9Letters: sync.OnceValue(func() casePairs { return assignedPairs("9.0.0") }),
	latin1Letters: sync.OnceValue(func() casePairs {
		return findPairs(func(from, to rune) bool { return max(from, to) <= unicode.MaxLatin1 })
	}),
}

func assignedPairs(version string) casePairs {
	assigned := rangetable.Assigned(version)
	return findPairs(func(from, to rune) bool { return unicode.Is(assigned, from) && unicode.Is(assigned, to) })
}

func findPairs(known func(from, to rune) bool) casePairs {
	pairs := casePairs{map[rune]rune{}, map[rune]rune{}}
	for _, span := range unicode.CaseRanges {
		for r := rune(span.Lo); r <= rune(span.Hi); r++ {
			if to := unicode.ToUpper(r); to != r && known(r, to) {
				pairs.upper[r] = to
			}
			if to := unicode.ToLower(r); to != r && known(r, to) {
				pairs.lower[r] = to
			}
		}
	}
	return pairs
}

func (b *builder) changeCase(a *node, upper bool) *node {
	if a = b.text(a); a.isBinary() {
		return a.as(a.shape)
	}
	pairs := pairsOf[b.knownCollation(a.collation).letters]()
	changes, first := pairs.lower, byte('A')
	if upper {
		changes, first = pairs.upper, 'a'
	}
	return unary(a.shape, a, func(out, x *value) *value {
		out.text = out.text[:0]
		for text := x.text; len(text) > 0; {
			r, size := utf8.DecodeRune(text)
			switch {
			case text[0]-first < 26:
				out.text = append(out.text, text[0]^0x20)
			case size > 1 && changes[r] != 0:
				out.text = utf8.AppendRune(out.text, changes[r])
			default:
				out.text = append(out.text, text[:size]...)
			}
			text = text[size:]
		}
		return out
	})
}
