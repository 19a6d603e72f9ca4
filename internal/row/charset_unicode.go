package row

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

func copyBytes(dst, stored []byte) []byte { return append(dst, stored...) }

// appendCodePoint encodes a lone surrogate like any other code point, as the server does.
func appendCodePoint(dst []byte, r rune) []byte {
	if utf16.IsSurrogate(r) {
		return append(dst, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
	}
	return utf8.AppendRune(dst, r)
}

func decodeUCS2(dst, stored []byte) []byte {
	for ; len(stored) >= 2; stored = stored[2:] {
		dst = appendCodePoint(dst, rune(binary.BigEndian.Uint16(stored)))
	}
	return dst
}

func decodeUTF32(dst, stored []byte) []byte {
	for ; len(stored) >= 4; stored = stored[4:] {
		dst = appendCodePoint(dst, rune(binary.BigEndian.Uint32(stored)))
	}
	return dst
}

// decodeUTF16 takes the position of the high byte within a unit.
func decodeUTF16(high int) decoder {
	unit := func(b []byte) rune { return rune(b[high])<<8 | rune(b[1-high]) }
	return func(dst, stored []byte) []byte {
		for ; len(stored) >= 2; stored = stored[2:] {
			r := unit(stored)
			if utf16.IsSurrogate(r) && len(stored) >= 4 {
				stored = stored[2:]
				r = utf16.DecodeRune(r, unit(stored))
			}
			dst = utf8.AppendRune(dst, r)
		}
		return dst
	}
}
