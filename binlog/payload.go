package binlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"daybook/binlog/internal/wire"
)

// maxWindowBytes is what zstd's highest level needs.
const maxWindowBytes = 128 << 20

// unpacker streams the events out of MySQL's compressed transactions. The zero value is ready.
type unpacker struct {
	zstd     *zstd.Decoder // synchronous, so it has no goroutines to end
	in, out  bufio.Reader
	buffered event
}

// unpack reads the body of a transaction payload event to its end.
func (u *unpacker) unpack(body io.Reader, add func(event) error) error {
	u.in.Reset(body)
	events, err := u.open()
	for err == nil {
		if _, err = events.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			u.buffered, err = readEvent(u.buffered[:0], events)
		}
		if err != nil {
			break
		}
		if err := add(u.buffered); err != nil {
			return err
		}
		if cap(u.buffered) > spillBytes {
			u.buffered = nil
		}
	}
	return fmt.Errorf("unpack a compressed transaction: %w: %w", err, wire.ErrMalformed)
}

// open reads the fields that come before the events.
func (u *unpacker) open() (*bufio.Reader, error) {
	const endField, compressionField, zstdCompression, noCompression = 0, 2, 0, 255
	const mostHeaderBytes = 256
	header, err := u.in.Peek(mostHeaderBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	in := wire.Cursor{Rest: header}
	compression := uint64(noCompression)
	for field := in.Packed(); field != endField; field = in.Packed() {
		if value := (wire.Cursor{Rest: in.PackedBytes()}); field == compressionField {
			compression = value.Packed()
		}
	}
	if in.Err() != nil || compression != zstdCompression && compression != noCompression {
		return nil, errors.New("its header is not understood")
	}
	if _, err := u.in.Discard(len(header) - len(in.Rest)); err != nil || compression == noCompression {
		return &u.in, err
	}
	if u.zstd == nil {
		if u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes)); err != nil {
			return nil, err
		}
	}
	u.out.Reset(u.zstd)
	return &u.out, u.zstd.Reset(&u.in)
}
