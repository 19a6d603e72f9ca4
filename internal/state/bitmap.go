package state

import "math/bits"

// bitmap has one bit for each row of a list of files.
type bitmap []uint64

func newBitmap(rows int64) bitmap { return make(bitmap, (rows+63)/64) }

func (b bitmap) has(i int64) bool { return b[i>>6]&(1<<(i&63)) != 0 }
func (b bitmap) set(i int64)      { b[i>>6] |= 1 << (i & 63) }
func (b bitmap) clear(i int64)    { b[i>>6] &^= 1 << (i & 63) }

// words calls visit with each word that holds bits from first up to end, and the mask of those bits.
func (b bitmap) words(first, end int64, visit func(word *uint64, mask uint64)) {
	for first < end {
		n := min(64-first&63, end-first)
		visit(&b[first>>6], ^uint64(0)>>(64-n)<<(first&63))
		first += n
	}
}

func (b bitmap) setRange(first, end int64) {
	b.words(first, end, func(word *uint64, mask uint64) { *word |= mask })
}

func (b bitmap) count(first, end int64) int64 {
	n := 0
	b.words(first, end, func(word *uint64, mask uint64) { n += bits.OnesCount64(*word & mask) })
	return int64(n)
}

// sieve has a bit for each identity that was added. It is small enough for the processor's cache, as a map of
// the identities is not, and so rules most others out faster.
type sieve struct{ bits bitmap }

const maxSieveBits = 1 << 22

func newSieve(identities int64) sieve { return sieve{newBitmap(min(16*identities+1, maxSieveBits))} }

func (s sieve) place(id identity) int64 {
	place, _ := bits.Mul64(id.Lo, uint64(64*len(s.bits)))
	return int64(place)
}

func (s sieve) add(id identity)          { s.bits.set(s.place(id)) }
func (s sieve) mayHave(id identity) bool { return s.bits.has(s.place(id)) }
