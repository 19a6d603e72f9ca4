package lzo

import "errors"

// ErrCorrupt marks input that is not a whole, sound lzop file.
var ErrCorrupt = errors.New("not a sound lzop file")

// expansion is the state of decoding one LZO1X stream.
type expansion struct {
	src, dst []byte
	// size is what the output must come to.
	size   int
	broken bool
}

// decompress appends to an empty dst exactly size bytes, from a stream of any LZO1X compressor.
func decompress(dst, src []byte, size int) ([]byte, bool) {
	e := expansion{src: src, dst: dst, size: size}
	// What an instruction below 16 means depends on how many literals came just before it.
	literals := 0
	if len(src) > 0 && src[0] > firstLiterals {
		literals = e.next() - firstLiterals
		e.literals(literals)
	}
	for !e.broken {
		instruction := e.next()
		var distance, length int
		following := instruction & 3
		switch {
		case instruction >= 64:
			distance, length = e.next()<<3+instruction>>2&7+1, instruction>>5+1
		case instruction >= middleCopy:
			length = e.count(instruction, 31) + 2
			operand := e.next() | e.next()<<8
			distance, following = operand>>2+1, operand&3
		case instruction >= farCopy:
			length = e.count(instruction, 7) + 2
			operand := e.next() | e.next()<<8
			distance, following = middleDistance+instruction&8<<11+operand>>2, operand&3
			if distance == middleDistance {
				return e.dst, !e.broken && len(e.src) == 0 && len(e.dst) == size
			}
		case literals == 0:
			literals = e.count(instruction, 15) + 3
			e.literals(literals)
			continue
		case literals <= 3:
			distance, length = e.next()<<2+instruction>>2+1, 2
		default:
			distance, length = e.next()<<2+instruction>>2+nearDistance+1, 3
		}
		e.repeat(distance, length)
		literals = following
		e.literals(literals)
	}
	return e.dst, false
}

func (e *expansion) next() int {
	if len(e.src) == 0 {
		e.broken = true
		return 1
	}
	b := e.src[0]
	e.src = e.src[1:]
	return int(b)
}

func (e *expansion) count(instruction, mask int) int {
	if n := instruction & mask; n != 0 {
		return n
	}
	for n := mask; ; n += 255 {
		if b := e.next(); b != 0 {
			return n + b
		}
	}
}

func (e *expansion) literals(n int) {
	if n > len(e.src) || n > e.size-len(e.dst) {
		e.broken = true
		return
	}
	e.dst, e.src = append(e.dst, e.src[:n]...), e.src[n:]
}

func (e *expansion) repeat(distance, length int) {
	if distance > len(e.dst) || length > e.size-len(e.dst) {
		e.broken = true
		return
	}
	for from := len(e.dst) - distance; length > 0; {
		n := min(length, len(e.dst)-from)
		e.dst, length = append(e.dst, e.dst[from:from+n]...), length-n
	}
}
