package row

import (
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

func singleByte(base encoding.Encoding, corrections string) decoder {
	return multiByte(base, func([]byte) int { return 1 }, corrections)
}

func multiByte(base encoding.Encoding, _ func([]byte) int, _ string) decoder {
	var mu sync.Mutex
	d := base.NewDecoder()
	return func(dst, stored []byte) []byte {
		mu.Lock()
		defer mu.Unlock()
		text, _ := d.Bytes(stored)
		return append(dst, text...)
	}
}

func doubleByteWidth(text []byte) int {
	if text[0] < utf8.RuneSelf {
		return 1
	}
	return 2
}

func shiftJISWidth(text []byte) int {
	if text[0] >= 0xA1 && text[0] <= 0xDF {
		return 1
	}
	return doubleByteWidth(text)
}

func eucJPWidth(text []byte) int {
	if text[0] == 0x8F {
		return 3
	}
	return doubleByteWidth(text)
}

func gb18030Width(text []byte) int {
	if text[0] >= utf8.RuneSelf && len(text) > 1 && text[1] <= '9' {
		return 4
	}
	return doubleByteWidth(text)
}
