package lzo

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"
)

// largestBlock is lzop's own limit.
const largestBlock = 64 << 20

// Reader gives the content of a file, or of several that are joined. It checks each checksum of the content, and
// unlike Hadoop it takes a file that is cut short for an error.
type Reader struct {
	from                *bufio.Reader
	flags               uint32
	inFile              bool
	stored, raw, unread []byte
	// err is the first error. Once it is set, take gives zeros.
	err error
}

// NewReader reads the header.
func NewReader(r io.Reader) (*Reader, error) {
	reader := &Reader{from: bufio.NewReader(r)}
	reader.readHeader()
	return reader, reader.err
}

func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && r.err == nil {
		if r.inFile {
			r.readBlock()
		} else if _, r.err = r.from.Peek(1); r.err == nil {
			r.readHeader()
		}
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *Reader) require(holds bool, otherwise string) {
	if !holds && r.err == nil {
		r.err = fmt.Errorf("%w: %s", ErrCorrupt, otherwise)
	}
}

// take gives the next bytes, which are valid until the next call.
func (r *Reader) take(n int) []byte {
	r.stored = slices.Grow(r.stored[:0], n)[:n]
	if r.err == nil {
		_, err := io.ReadFull(r.from, r.stored)
		r.require(!errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF), "it is cut short")
		if r.err == nil {
			r.err = err
		}
	}
	if r.err != nil {
		clear(r.stored)
	}
	return r.stored
}

func (r *Reader) number() uint32 { return binary.BigEndian.Uint32(r.take(4)) }

func (r *Reader) readHeader() {
	const methodAt, flagsAt, fixedBytes = 6, 8, 25
	r.require(string(r.take(len(magic))) == magic, "it does not start as one")
	fields := slices.Clone(r.take(fixedBytes))
	r.flags = binary.BigEndian.Uint32(fields[flagsAt:])
	r.require(binary.BigEndian.Uint16(fields) >= longHeaderVersion, "its version is too old")
	r.require(fields[methodAt] >= 1 && fields[methodAt] <= 3, "its method is not LZO1X")
	r.require(r.flags&(hasFilter|multipart|hasExtraField) == 0, "it has a filter, several parts or an extra field")
	fields = append(fields, r.take(int(fields[fixedBytes-1]))...)
	checksum := adler32.Checksum
	if r.flags&crcOfHeader != 0 {
		checksum = crc32.ChecksumIEEE
	}
	r.require(r.number() == checksum(fields), "its header is damaged")
	r.inFile = true
}

func (r *Reader) numberIf(flag uint32) uint32 {
	if r.flags&flag == 0 {
		return 0
	}
	return r.number()
}

func (r *Reader) readBlock() {
	size := r.number()
	if size == 0 {
		r.inFile = false
		return
	}
	storedSize := r.number()
	if r.require(size <= largestBlock && storedSize <= size, "a block has an impossible length"); r.err != nil {
		return
	}
	adler, crc := r.numberIf(adlerOfRaw), r.numberIf(crcOfRaw)
	if storedSize == size {
		r.unread = r.take(int(size))
	} else {
		r.numberIf(adlerOfStored)
		r.numberIf(crcOfStored)
		var sound bool
		r.raw, sound = decompress(r.raw[:0], r.take(int(storedSize)), int(size))
		r.require(sound, "a block is damaged")
		r.unread = r.raw
	}
	r.require(r.flags&adlerOfRaw == 0 || adler == adler32.Checksum(r.unread), "a block fails its checksum")
	r.require(r.flags&crcOfRaw == 0 || crc == crc32.ChecksumIEEE(r.unread), "a block fails its checksum")
}
