package state

import (
	"bufio"
	"encoding/binary"
	"io"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// identity stands for a key, or a whole row, in a merge. With a random seed and 128 bits, the chance that two
// of a trillion rows share one is below 1 in 10^14.
type identity = xxh3.Uint128

const identityBytes = 16

var identitySeed = rand.Uint64()

func identityOf(encoded []byte) identity { return xxh3.Hash128Seed(encoded, identitySeed) }

func appendIdentity(dst []byte, id identity) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, id.Lo), id.Hi)
}

func parseIdentity(src []byte) identity {
	return identity{Lo: binary.LittleEndian.Uint64(src), Hi: binary.LittleEndian.Uint64(src[8:])}
}

// parts are scratch files among which records are split by their identities, so that equal ones meet in one.
type parts []*part

type part struct {
	content *spool
	writer  *bufio.Writer
}

// newParts makes parts whose buffers together take a quarter of a merge's memory at most.
func (f *Files) newParts(count int) parts {
	bufferBytes := min(64<<10, max(512, f.options.MergeBytes/4/count))
	made := make(parts, count)
	for i := range made {
		content := &spool{folder: f.options.Scratch, neverInHeap: count > 1}
		made[i] = &part{content: content, writer: bufio.NewWriterSize(content, bufferBytes)}
	}
	return made
}

func (p parts) index(id identity) int { return int(id.Hi % uint64(len(p))) }

func (p parts) of(id identity) *part { return p[p.index(id)] }

// flush ends the writing, and gives the first error of any add.
func (p parts) flush() error {
	for _, part := range p {
		if err := part.writer.Flush(); err != nil {
			return err
		}
		part.writer = nil
	}
	return nil
}

func (p parts) release() {
	for _, part := range p {
		part.content.release()
	}
}

func (p *part) add(data []byte) {
	_, _ = p.writer.Write(data) // The writer keeps its error for flush.
}

func (p *part) reader() *bufio.Reader {
	size := p.content.Size()
	return bufio.NewReaderSize(io.NewSectionReader(p.content, 0, size), int(min(size, 256<<10)))
}
