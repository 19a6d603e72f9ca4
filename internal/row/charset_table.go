package row

import (
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// layout says how many bytes a character takes.
type layout uint8

const (
	singleByte layout = iota
	doubleByte        // two where the first is not ASCII
	shiftJIS          // as doubleByte, but one for half-width katakana
	eucJP             // as doubleByte, but three after 0x8F
	gb18030           // as doubleByte, but four where the second is a digit
)

// What the server gives for a code that stands for no character: mostly the first.
const (
	unmapped = '?'
	replaced = utf8.RuneError
)

// correction maps all codes from first to last to unmapped or replaced. Or it maps a block of the code chart, with
// those two at its corners, row by row onto consecutive characters. A code is its bytes as a big-endian number.
type correction struct {
	first, last uint32
	to          rune
}

func (c correction) apply(code uint32, r rune) rune {
	column := func(code uint32) uint32 {
		if code&0xFF > 0x7F { // no chart has a column 0x7F
			return code&0xFF - 1
		}
		return code & 0xFF
	}
	switch left, right := column(c.first), column(c.last); {
	case code < c.first || code > c.last:
		return r
	case c.to == unmapped || c.to == replaced:
		return c.to
	case column(code) < left || column(code) > right:
		return r
	default:
		return c.to + rune((code>>8-c.first>>8)*(right-left+1)+column(code)-left)
	}
}

// A table has a slot for each code of one or two bytes. EUC-JP's codes of three take the slots of the pairs that
// start with an ASCII byte. GB 18030's codes of four follow, as far as they stand for the Basic Multilingual Plane;
// those for the other planes are in Unicode's order and need no slots.
const (
	fourByteSlot        = 1 << 16
	fourByteBasic       = 39420
	fourByteOtherPlanes = 189000
)

// next gives the slot and width of the character that text starts with.
func (l layout) next(text []byte) (slot, width int) {
	lead := int(text[0])
	switch {
	case l == singleByte, lead < utf8.RuneSelf, len(text) == 1, l == shiftJIS && lead >= 0xA1 && lead <= 0xDF:
		return lead, 1
	case l == eucJP && lead == 0x8F && len(text) >= 3:
		return int(text[1]&0x7F)<<8 | int(text[2]), 3
	case l == gb18030 && len(text) >= 4 && lead > 0x80 && text[1]-'0' <= 9 && text[2] > 0x80 && text[3]-'0' <= 9:
		return fourByteSlot + (((lead-0x81)*10+int(text[1]-'0'))*126+int(text[2]-0x81))*10 + int(text[3]-'0'), 4
	}
	return lead<<8 | int(text[1]), 2
}

// codes visits every code that has a slot.
func (l layout) codes(visit func(code ...byte)) {
	for b := range 256 {
		visit(byte(b))
	}
	if l == singleByte {
		return
	}
	for pair := 0x8100; pair <= 0xFFFF; pair++ {
		visit(byte(pair>>8), byte(pair))
		if l == eucJP {
			visit(0x8F, byte(pair>>8), byte(pair))
		}
	}
	for n := 0; l == gb18030 && n < fourByteBasic; n++ {
		visit(fourByteCode(n)...)
	}
}

// table reads every code through base, and then corrects those that the server reads otherwise.
func (l layout) table(base encoding.Encoding, corrections []correction) []rune {
	var table []rune
	decoder := base.NewDecoder()
	l.codes(func(code ...byte) {
		slot, width := l.next(code)
		if width < len(code) {
			return
		}
		for len(table) <= slot {
			table = append(table, unmapped)
		}
		var buffer [16]byte
		n, _, _ := decoder.Transform(buffer[:], code, true)
		if r, size := utf8.DecodeRune(buffer[:n]); size == n && r != utf8.RuneError {
			table[slot] = r
		}
		var number uint32
		for _, b := range code {
			number = number<<8 | uint32(b)
		}
		for _, c := range corrections {
			table[slot] = c.apply(number, table[slot])
		}
	})
	return table
}

// charset decodes through a table that is built on first use.
func (l layout) charset(base encoding.Encoding, corrections ...correction) charset {
	load := sync.OnceValue(func() []rune { return l.table(base, corrections) })
	maxBytes := [...]int{singleByte: 1, doubleByte: 2, shiftJIS: 2, eucJP: 3, gb18030: 4}[l]
	decode := func(dst, stored []byte) []byte {
		table := load()
		for len(stored) > 0 {
			if b := stored[0]; b < utf8.RuneSelf {
				dst, stored = append(dst, b), stored[1:]
				continue
			}
			slot, width := l.next(stored)
			r := rune(unmapped)
			if slot < len(table) {
				r = table[slot]
			} else if n := slot - fourByteSlot - fourByteOtherPlanes; n >= 0 && n < 1<<20 {
				r = rune(0x10000 + n)
			}
			dst, stored = utf8.AppendRune(dst, r), stored[width:]
		}
		return dst
	}
	return charset{maxBytes, decode, l.encoder(decode)}
}
