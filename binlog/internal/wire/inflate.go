package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
)

// AppendFrom appends exactly n bytes of r. Memory grows with the bytes that arrive, not with what n claims.
func AppendFrom(dst []byte, r io.Reader, n int) ([]byte, error) {
	for n > 0 {
		step := min(n, max(len(dst), 64<<10))
		dst = slices.Grow(dst, step)
		got, err := io.ReadFull(r, dst[len(dst):len(dst)+step])
		if dst = dst[:len(dst)+got]; err != nil {
			return dst, unexpected(err)
		}
		n -= step
	}
	return dst, nil
}

// Inflater undoes MariaDB's compression of events and of columns. The zero value is ready.
type Inflater struct {
	source bytes.Reader
	flate  io.Reader
}

// Append inflates a header byte, the original length and a deflate stream, with or without zlib's wrapping.
func (f *Inflater) Append(dst, compressed []byte) ([]byte, error) {
	const method, zlibMethod, unwrapped, lengthBytes = 0xf0, 0x80, 0x08, 0x07
	c := Cursor{Rest: compressed}
	header := c.Byte()
	length := Big(c.Bytes(int(header & lengthBytes)))
	if header&unwrapped == 0 {
		c.Bytes(2)
	}
	if c.Err() != nil || header&method != zlibMethod || length >= 1<<32 {
		return dst, ErrMalformed
	}
	f.source.Reset(c.Rest)
	if resetter, ok := f.flate.(flate.Resetter); !ok {
		f.flate = flate.NewReader(&f.source)
	} else if err := resetter.Reset(&f.source, nil); err != nil {
		return dst, err
	}
	dst, err := AppendFrom(dst, f.flate, int(length))
	if err != nil {
		return dst, ErrMalformed
	}
	var beyond [1]byte
	if n, err := f.flate.Read(beyond[:]); n > 0 || !errors.Is(err, io.EOF) {
		return dst, ErrMalformed
	}
	return dst, nil
}
