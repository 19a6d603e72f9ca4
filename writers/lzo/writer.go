// Package lzo writes and reads the files of lzop and of Hadoop's LzopCodec: blocks of LZO1X in a container.
package lzo

import (
	"encoding/binary"
	"hash/adler32"
	"io"
)

const magic = "\x89LZO\x00\r\n\x1a\n"

// blockBytes keeps a block within Hadoop's buffer of 256 KiB, with the margin that its own writer leaves.
const blockBytes = 245_000

// The flags of a file's header.
const (
	adlerOfRaw    = 0x0001
	adlerOfStored = 0x0002
	hasExtraField = 0x0040
	crcOfRaw      = 0x0100
	crcOfStored   = 0x0200
	multipart     = 0x0400
	hasFilter     = 0x0800
	crcOfHeader   = 0x1000
)

// longHeaderVersion is the first version of the container with all of today's fields.
const longHeaderVersion = 0x0940

// header names no file and no time, so equal content gives equal bytes.
func header() []byte {
	const version, libraryVersion, methodLZO1X1, level, mode = 0x1010, 0x2080, 1, 5, 0o100644
	be := binary.BigEndian
	h := be.AppendUint16(be.AppendUint16(be.AppendUint16([]byte(magic), version), libraryVersion), longHeaderVersion)
	h = be.AppendUint32(be.AppendUint32(append(h, methodLZO1X1, level), adlerOfRaw), mode)
	h = append(be.AppendUint64(h, 0), 0) // the time, and the length of the name
	return be.AppendUint32(h, adler32.Checksum(h[len(magic):]))
}

// Writer writes one file. After an error the file is useless.
type Writer struct {
	to      io.Writer
	matcher matcher
	// raw is the open block, and pending what is to be written next.
	raw, pending []byte
	written      int64
	index        []byte
}

// NewWriter writes nothing until a block is full, and never closes w.
func NewWriter(w io.Writer) *Writer { return &Writer{to: w, pending: header()} }

func (w *Writer) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		n := min(len(p)-done, blockBytes-len(w.raw))
		w.raw, done = append(w.raw, p[done:done+n]...), done+n
		if len(w.raw) == blockBytes {
			w.endBlock()
			if err := w.flush(); err != nil {
				return done, err
			}
		}
	}
	return len(p), nil
}

func (w *Writer) endBlock() {
	be := binary.BigEndian
	w.index = be.AppendUint64(w.index, uint64(w.written)+uint64(len(w.pending)))
	block := be.AppendUint32(w.pending, uint32(len(w.raw)))
	lengthAt := len(block)
	block = be.AppendUint32(be.AppendUint32(block, 0), adler32.Checksum(w.raw))
	start := len(block)
	// Readers take equal lengths to mean that the block is not compressed.
	if block = w.matcher.compress(block, w.raw); len(block)-start >= len(w.raw) {
		block = append(block[:start], w.raw...)
	}
	be.PutUint32(block[lengthAt:], uint32(len(block)-start))
	w.pending, w.raw = block, w.raw[:0]
}

func (w *Writer) flush() error {
	n, err := w.to.Write(w.pending)
	w.written, w.pending = w.written+int64(n), w.pending[:0]
	return err
}

// Close completes the file, which is valid with no content too.
func (w *Writer) Close() error {
	if len(w.raw) > 0 {
		w.endBlock()
	}
	w.pending = binary.BigEndian.AppendUint32(w.pending, 0)
	return w.flush()
}

// Index gives, after Close, the content of the .lzo.index by which Hadoop splits the file: each block's offset.
func (w *Writer) Index() []byte { return w.index }
