package state

import "math/bits"

// words are bits in memory.
type words []uint64

func newWords(bits int64) words { return make(words, (bits+63)/64) }

func (w words) has(i int64) bool { return w[i>>6]&(1<<(i&63)) != 0 }
func (w words) set(i int64)      { w[i>>6] |= 1 << (i & 63) }
func (w words) clear(i int64)    { w[i>>6] &^= 1 << (i & 63) }

// each calls visit with each word that holds bits from first up to end, and the mask of those bits.
func (w words) each(first, end int64, visit func(word *uint64, mask uint64)) {
	for first < end {
		n := min(64-first&63, end-first)
		visit(&w[first>>6], ^uint64(0)>>(64-n)<<(first&63))
		first += n
	}
}

func (w words) setRange(first, end int64) {
	w.each(first, end, func(word *uint64, mask uint64) { *word |= mask })
}

func (w words) count(first, end int64) int64 {
	n := 0
	w.each(first, end, func(word *uint64, mask uint64) { n += bits.OnesCount64(*word & mask) })
	return int64(n)
}

// sieve has a bit for each identity that was added. It is small enough for the processor's cache, as a map of
// the identities is not, and so rules most others out faster.
type sieve struct{ bits words }

const maxSieveBits = 1 << 22

func newSieve(identities int64) sieve { return sieve{newWords(min(16*identities+1, maxSieveBits))} }

func (s sieve) place(id identity) int64 {
	place, _ := bits.Mul64(id.Lo, uint64(64*len(s.bits)))
	return int64(place)
}

func (s sieve) add(id identity)          { s.bits.set(s.place(id)) }
func (s sieve) mayHave(id identity) bool { return s.bits.has(s.place(id)) }
