package pqfile

import (
	"math/bits"
	"sync"
)

// Buffers are pooled by powers of two, so that a writer holds memory only in proportion to the rows that wait in
// it. Those for rare, huge values are left to the garbage collector.
const (
	smallestClass = 6
	largestClass  = 23
	// blockBytes is the most that a chain wastes.
	blockBytes = 64 << 10
)

var pools [largestClass + 1]sync.Pool

// buffer is pooled memory. The zero value is empty.
type buffer struct {
	b []byte
	// box is what the pool holds. It is kept so that a release allocates nothing.
	box *[]byte
}

// newBuffer is empty, with room for at least size bytes.
func newBuffer(size int) buffer {
	class := max(bits.Len(uint(max(size, 1)-1)), smallestClass)
	if class > largestClass {
		return buffer{b: make([]byte, 0, size)}
	}
	box, _ := pools[class].Get().(*[]byte)
	if box == nil {
		box = new(make([]byte, 0, 1<<class))
	}
	return buffer{*box, box}
}

// reserve makes room for n more bytes.
func (b *buffer) reserve(n int) {
	if len(b.b)+n > cap(b.b) {
		larger := newBuffer(len(b.b) + n)
		larger.b = append(larger.b, b.b...)
		b.release()
		*b = larger
	}
}

// extend adds n bytes of any content, and returns them.
func (b *buffer) extend(n int) []byte {
	b.reserve(n)
	b.b = b.b[:len(b.b)+n]
	return b.b[len(b.b)-n:]
}

func (b *buffer) release() {
	if b.box != nil {
		pools[bits.Len(uint(cap(*b.box)-1))].Put(b.box)
	}
	*b = buffer{}
}

// chain is a byte string that grows without being copied.
type chain struct {
	blocks []buffer
	size   int
}

func (c *chain) add(data []byte) {
	if len(data) > 1<<largestClass { // too large to be pooled memory, so the caller will not use it again
		c.blocks, c.size = append(c.blocks, buffer{b: data[:len(data):len(data)]}), c.size+len(data)
		return
	}
	for len(data) > 0 {
		if n := len(c.blocks); n == 0 || len(c.blocks[n-1].b) == cap(c.blocks[n-1].b) {
			c.blocks = append(c.blocks, newBuffer(min(c.size+len(data), blockBytes)))
		}
		last := &c.blocks[len(c.blocks)-1]
		n := min(len(data), cap(last.b)-len(last.b))
		last.b, data, c.size = append(last.b, data[:n]...), data[n:], c.size+n
	}
}

func (c *chain) release() {
	for i := range c.blocks {
		c.blocks[i].release()
	}
	*c = chain{}
}
