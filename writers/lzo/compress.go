package lzo

import (
	"encoding/binary"
	"math/bits"
)

// An LZO1X stream alternates between literals and copies of earlier output. These are the limits of its three
// kinds of copy. The two lowest bits of a copy's last byte but one count up to three literals that follow it.
const (
	nearDistance   = 2 << 10
	nearLength     = 8
	middleDistance = 16 << 10
	farDistance    = 48<<10 - 1

	middleCopy = 0b0010_0000
	farCopy    = 0b0001_0000

	// A first byte above firstLiterals counts the literals that start the stream.
	firstLiterals = 17
)

const (
	hashBits = 14
	wordSize = 8
	// shortestMatch is the bytes that are hashed.
	shortestMatch = 4
)

// matcher remembers, by their hash, where four bytes were last seen.
type matcher [1 << hashBits]int32

func hashOf(word uint32) uint32 { return word * 0x9e3779b1 >> (32 - hashBits) }

// compress appends the stream of src. It takes each match that it finds, and looks less often where it finds none.
func (m *matcher) compress(dst, src []byte) []byte {
	clear(m[:])
	written := 0
	for at := 1; at+wordSize <= len(src); {
		word := binary.LittleEndian.Uint32(src[at:])
		slot := &m[hashOf(word)]
		from := int(*slot)
		*slot = int32(at)
		if at-from > farDistance || binary.LittleEndian.Uint32(src[from:]) != word {
			at += 1 + (at-written)>>6
			continue
		}
		end := at + shortestMatch + commonPrefix(src[from+shortestMatch:], src[at+shortestMatch:])
		for at > written && from > 0 && src[at-1] == src[from-1] {
			at, from = at-1, from-1
		}
		dst = appendCopy(appendLiterals(dst, src[written:at], written == 0), at-from, end-at)
		at, written = end, end
	}
	dst = appendLiterals(dst, src[written:], written == 0)
	return append(dst, farCopy|1, 0, 0) // a far copy from no distance ends the stream
}

// commonPrefix needs b to be the shorter.
func commonPrefix(a, b []byte) int {
	n := 0
	for ; n+wordSize <= len(b); n += wordSize {
		if different := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); different != 0 {
			return n + bits.TrailingZeros64(different)/8
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func appendLiterals(dst, literals []byte, first bool) []byte {
	switch n := len(literals); {
	case n == 0:
	case first && n <= 255-firstLiterals:
		dst = append(dst, byte(firstLiterals+n))
	case n <= 3:
		dst[len(dst)-2] |= byte(n)
	default:
		dst = appendCount(dst, 0, 15, n-3)
	}
	return append(dst, literals...)
}

func appendCopy(dst []byte, distance, length int) []byte {
	switch {
	case distance <= nearDistance && length <= nearLength:
		distance--
		return append(dst, byte((length-1)<<5|distance&7<<2), byte(distance>>3))
	case distance <= middleDistance:
		distance--
		dst = appendCount(dst, middleCopy, 31, length-2)
	default:
		distance -= middleDistance
		dst = appendCount(dst, farCopy|byte(distance>>14<<3), 7, length-2)
	}
	return binary.LittleEndian.AppendUint16(dst, uint16(distance<<2))
}

// appendCount puts a positive count in the instruction's low bits, or else what exceeds them in the bytes after it,
// where each zero stands for 255.
func appendCount(dst []byte, instruction byte, mask, count int) []byte {
	if count <= mask {
		return append(dst, instruction|byte(count))
	}
	dst = append(dst, instruction)
	for count -= mask; count > 255; count -= 255 {
		dst = append(dst, 0)
	}
	return append(dst, byte(count))
}
