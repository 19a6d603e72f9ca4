package row

import (
	"encoding/binary"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// encoder appends a character's code. What it appends for a character that has none does not decode to it.
type encoder func(dst []byte, r rune) []byte

func encodeUTF16(order binary.AppendByteOrder) encoder {
	return func(dst []byte, r rune) []byte {
		if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
			return order.AppendUint16(order.AppendUint16(dst, uint16(high)), uint16(low))
		}
		return order.AppendUint16(dst, uint16(r))
	}
}

func encodeUTF32(dst []byte, r rune) []byte { return binary.BigEndian.AppendUint32(dst, uint32(r)) }

// encoder inverts a decoder, on first use. Of two codes for one character it takes the shorter, then the lower.
func (l layout) encoder(decode decoder) encoder {
	load := sync.OnceValue(func() map[rune]string {
		codes := map[rune]string{'?': "?"}
		var text []byte
		l.codes(func(code ...byte) {
			text = decode(text[:0], code)
			if r, size := utf8.DecodeRune(text); size == len(text) && (codes[r] == "" || len(code) < len(codes[r])) {
				codes[r] = string(code)
			}
		})
		return codes
	})
	return func(dst []byte, r rune) []byte {
		if l == gb18030 && r > 0xFFFF {
			return append(dst, fourByteCode(fourByteOtherPlanes+int(r)-0x10000)...)
		}
		return append(dst, load()[r]...)
	}
}

// withWideBackslash gives a backslash the longer of its two codes in sjis, as the server does when it converts text.
func withWideBackslash(c charset) charset {
	encode := c.encode
	c.encode = func(dst []byte, r rune) []byte {
		if r == '\\' {
			return append(dst, 0x81, 0x5F)
		}
		return encode(dst, r)
	}
	return c
}

// fourByteCode is the nth of GB 18030's codes of four bytes.
func fourByteCode(n int) []byte {
	return []byte{byte(0x81 + n/12600), byte('0' + n/1260%10), byte(0x81 + n/10%126), byte('0' + n%10)}
}

// appendEncoded adds UTF-8 text to a column of a character set, if that has a code for each character.
func (v *Vector) appendEncoded(charset string, text []byte) bool {
	c, start := charsets[charset], len(v.Data)
	if c.encode == nil {
		v.AppendBytes(text)
		return true
	}
	for _, r := range string(text) {
		v.Data = c.encode(v.Data, r)
	}
	end := len(v.Data)
	v.Data = c.decode(v.Data, v.Data[start:end])
	if string(v.Data[end:]) != string(text) {
		v.Data = v.Data[:start]
		return false
	}
	v.Data = v.Data[:end]
	v.EndBytes()
	return true
}
