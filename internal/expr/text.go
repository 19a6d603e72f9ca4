package expr

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

const (
	maxTextBytes = 64 << 20 // MySQL 8's max_allowed_packet
	maxPadding   = 1<<16 - 1
)

var errTextSize = errors.New("REPLACE or CONCAT gives more than 64 MiB of text: shorten its arguments with LEFT")

// length counts the characters of a value of n.
func (n *node) length(text []byte) int64 {
	if n.isBinary() {
		return int64(len(text))
	}
	return int64(utf8.RuneCount(text))
}

// offset gives the bytes in the first so many characters of a value of n, as far as it has them.
func (n *node) offset(text []byte, characters int64) int {
	if n.isBinary() {
		return int(min(max(characters, 0), int64(len(text))))
	}
	at := 0
	for ; characters > 0 && at < len(text); characters-- {
		_, size := utf8.DecodeRune(text[at:])
		at += size
	}
	return at
}

func (b *builder) concat(args []*node) *node {
	out := new(value)
	return &node{shape: b.mix(args), eval: func() *value {
		out.text = out.text[:0]
		for _, n := range args {
			x := n.eval()
			if x == nil {
				return nil
			}
			if len(out.text)+len(x.text) > maxTextBytes {
				return b.fail(errTextSize)
			}
			out.text = append(out.text, x.text...)
		}
		return out
	}}
}

func (b *builder) concatWithSeparator(args []*node) *node {
	shared := b.mix(args)
	return unary(shared, args[0], func(out, separator *value) *value {
		out.text = out.text[:0]
		var before []byte
		for _, n := range args[1:] {
			x := n.eval()
			if x == nil {
				continue
			}
			if len(out.text)+len(before)+len(x.text) > maxTextBytes {
				return b.fail(errTextSize)
			}
			out.text = append(append(out.text, before...), x.text...)
			before = separator.text
		}
		return out
	})
}

func (b *builder) left(args []*node) *node {
	a := b.text(args[0])
	return binary(a.shape, a, b.count(args[1]), func(out, x, n *value) *value { return out.setText(x.text[:a.offset(x.text, n.int)]) })
}

func (b *builder) right(args []*node) *node {
	a := b.text(args[0])
	return binary(a.shape, a, b.count(args[1]), func(out, x, n *value) *value {
		return out.setText(x.text[a.offset(x.text, a.length(x.text)-n.int):])
	})
}

func (b *builder) substring(args []*node) *node {
	a := b.text(args[0])
	rest := binary(a.shape, a, b.count(args[1]), func(out, x, position *value) *value {
		skipped := position.int - 1
		if position.int < 0 {
			skipped = a.length(x.text) + position.int
		}
		if skipped < 0 {
			return out.setText(nil)
		}
		return out.setText(x.text[a.offset(x.text, skipped):])
	})
	if len(args) == 2 {
		return rest
	}
	return b.left([]*node{rest, args[2]})
}

func (b *builder) substringIndex(args []*node) *node {
	shared := b.mixIntoFirst(args[:2])
	// MySQL counts from the right in single-byte text, and otherwise from the left. Overlapping delimiters show it.
	singleByte := args[0].isBinary() || repertoires[shared.collation.charset] <= latin1
	return ternary(shared, args[0], args[1], b.count(args[2]), func(out, x, y, n *value) *value {
		text, delimiter, count := x.text, y.text, n.int
		switch {
		case count == 0 || len(delimiter) == 0:
			return out.setText(nil)
		case count > 0:
			if end := afterOccurrence(text, delimiter, count); end > 0 {
				return out.setText(text[:end-len(delimiter)])
			}
			return x
		case !singleByte:
			return out.setText(text[afterOccurrence(text, delimiter, int64(bytes.Count(text, delimiter))+count+1):])
		}
		start := len(text)
		for ; count < 0; count++ {
			if start = bytes.LastIndex(text[:start], delimiter); start < 0 {
				return x
			}
		}
		return out.setText(text[start+len(delimiter):])
	})
}

// afterOccurrence gives where the nth delimiter ends, or 0 if there is none.
func afterOccurrence(text, delimiter []byte, n int64) int {
	end := 0
	for ; n > 0; n-- {
		at := bytes.Index(text[end:], delimiter)
		if at < 0 {
			return 0
		}
		end += at + len(delimiter)
	}
	return end
}

func (b *builder) replaceText(args []*node) *node {
	shared := b.mixIntoFirst(args)
	return ternary(shared, args[0], args[1], args[2], func(out, x, from, to *value) *value {
		if len(from.text) == 0 {
			return x
		}
		out.text = out.text[:0]
		for rest := x.text; len(out.text) <= maxTextBytes; {
			before, after, found := bytes.Cut(rest, from.text)
			if out.text = append(out.text, before...); !found {
				return out
			}
			out.text, rest = append(out.text, to.text...), after
		}
		return b.fail(errTextSize)
	})
}

// trim takes the text and, unless it is a space, what to remove.
func (b *builder) trim(args []*node, side ast.TrimDirectionType) *node {
	if len(args) == 1 {
		args = append(args, constant(generatedText(), &value{text: []byte(" ")}))
	}
	shared := b.mixIntoFirst(args)
	if cut := args[1]; !cut.literal || cut.eval() != nil && cut.length(cut.eval().text) != 1 {
		return b.refuse("TRIM removes only one fixed character: quote one, or use REPLACE or SUBSTRING")
	}
	return binary(shared, args[0], args[1], func(out, x, cut *value) *value {
		text := x.text
		for side != ast.TrimTrailing && bytes.HasPrefix(text, cut.text) {
			text = text[len(cut.text):]
		}
		for side != ast.TrimLeading && bytes.HasSuffix(text, cut.text) {
			text = text[:len(text)-len(cut.text)]
		}
		return out.setText(text)
	})
}

func (b *builder) pad(args []*node, before bool) *node {
	width := int64(b.fixedCount(args[1], "the length", 0, maxPadding))
	texts := []*node{args[0], args[2]}
	shared := b.mixIntoFirst(texts)
	a, filler := texts[0], texts[1]
	if !filler.literal || filler.eval() == nil || len(filler.eval().text) == 0 {
		return b.refuse("the padding is empty or not fixed: quote at least one character")
	}
	fill := filler.eval().text
	fillLength := filler.length(fill)
	return unary(shared, a, func(out, x *value) *value {
		kept := x.text[:a.offset(x.text, width)]
		out.text = out.text[:0]
		if !before {
			out.text = append(out.text, kept...)
		}
		for missing := width - a.length(x.text); missing > 0; missing -= fillLength {
			out.text = append(out.text, fill[:a.offset(fill, missing)]...)
		}
		if before {
			out.text = append(out.text, kept...)
		}
		return out
	})
}

func (b *builder) reverse(args []*node) *node {
	a := b.text(args[0])
	return unary(a.shape, a, func(out, x *value) *value {
		out.text = slices.Grow(out.text[:0], len(x.text))[:len(x.text)]
		for rest := x.text; len(rest) > 0; {
			size := a.offset(rest, 1)
			copy(out.text[len(rest)-size:], rest[:size])
			rest = rest[size:]
		}
		return out
	})
}

func textLength(a *node) *node {
	return unary(integer(10), a, func(out, x *value) *value { return out.setInt(a.length(x.text)) })
}
