package gtid

import (
	"slices"
	"sort"
)

// Set is a set of transactions. The zero value is empty. Copies share memory, so Clone one that Add will change.
//
// For MariaDB it is a position: the last transaction of each domain, which stands for all with a lower number too.
type Set struct {
	members []member // in the order of their streams
}

// member is the transactions of one stream. It is never empty.
type member struct {
	stream
	server uint32 // MariaDB: who wrote the last transaction
	spans  []span // in order, neither overlapping nor touching; MariaDB: one, from 0
}

type span struct{ first, last uint64 }

func (s Set) find(of *stream) (int, bool) {
	i := sort.Search(len(s.members), func(i int) bool { return s.members[i].compare(of) >= 0 })
	return i, i < len(s.members) && s.members[i].stream == *of
}

func (s *Set) member(of *stream) *member {
	i, found := s.find(of)
	if !found {
		s.members = slices.Insert(s.members, i, member{stream: *of})
	}
	return &s.members[i]
}

// Add puts a transaction in the set, and ignores the zero ID. Add MariaDB's in log order: each becomes the
// position of its domain even if its number is lower, because that is where the server must resume.
func (s *Set) Add(id ID) {
	if id.IsZero() {
		return
	}
	m := s.member(&id.stream)
	if id.mariaDB {
		m.server, m.spans = id.server, append(m.spans[:0], span{0, id.number})
		return
	}
	m.add(span{id.number, id.number})
}

func (m *member) add(added span) {
	if n := len(m.spans); n > 0 && m.spans[n-1].last+1 == added.first {
		m.spans[n-1].last = added.last
		return
	}
	from := m.reaching(added.first - 1)
	to := from
	for ; to < len(m.spans) && m.spans[to].first <= added.last+1; to++ {
		added = span{min(added.first, m.spans[to].first), max(added.last, m.spans[to].last)}
	}
	m.spans = slices.Replace(m.spans, from, to, added)
}

// reaching finds the first span that ends at n or later.
func (m *member) reaching(n uint64) int {
	return sort.Search(len(m.spans), func(i int) bool { return m.spans[i].last >= n })
}

func (m *member) covers(s span) bool {
	i := m.reaching(s.last)
	return i < len(m.spans) && m.spans[i].first <= s.first
}

// Has reports whether the transaction is in the set. The zero ID is in none.
func (s Set) Has(id ID) bool {
	i, found := s.find(&id.stream)
	return found && s.members[i].covers(span{id.number, id.number})
}

// Skips reports whether the set lacks a transaction, but has a later one of the same stream.
func (s Set) Skips(id ID) bool {
	i, found := s.find(&id.stream)
	return found && !s.Has(id) && s.members[i].lastID().number > id.number
}

// Contains reports whether every transaction of other is in s.
func (s Set) Contains(other Set) bool {
	for o := range other.members {
		i, found := s.find(&other.members[o].stream)
		if !found {
			return false
		}
		for _, wanted := range other.members[o].spans {
			if !s.members[i].covers(wanted) {
				return false
			}
		}
	}
	return true
}

// Union gives a new set of the transactions that are in either.
func (s Set) Union(other Set) Set {
	union := s.Clone()
	for _, o := range other.members {
		if o.mariaDB {
			if !union.Has(o.lastID()) {
				union.Add(o.lastID())
			}
			continue
		}
		m := union.member(&o.stream)
		for _, added := range o.spans {
			m.add(added)
		}
	}
	return union
}

// Subtract gives a new set of the transactions of s that other lacks. A MariaDB position cannot leave out the
// start of a domain, so there it gives the domains in which s is ahead.
func (s Set) Subtract(other Set) Set {
	var rest Set
	for _, m := range s.Clone().members {
		if i, found := other.find(&m.stream); found {
			if !m.mariaDB {
				m.spans = other.members[i].missing(m.spans)
			} else if other.Has(m.lastID()) {
				m.spans = nil
			}
		}
		if len(m.spans) > 0 {
			rest.members = append(rest.members, m)
		}
	}
	return rest
}

// missing gives the parts of spans that m lacks.
func (m *member) missing(spans []span) []span {
	var rest []span
	for _, s := range spans {
		for _, held := range m.spans[m.reaching(s.first):] {
			if held.first > s.last {
				break
			}
			if held.first > s.first {
				rest = append(rest, span{s.first, held.first - 1})
			}
			s.first = held.last + 1
		}
		if s.first <= s.last {
			rest = append(rest, s)
		}
	}
	return rest
}

func (m *member) lastID() ID { return ID{m.stream, m.server, m.spans[len(m.spans)-1].last} }

// IsEmpty reports whether the set has no transaction.
func (s Set) IsEmpty() bool { return len(s.members) == 0 }

// Clone gives a set that shares no memory with s.
func (s Set) Clone() Set {
	members := slices.Clone(s.members)
	for i := range members {
		members[i].spans = slices.Clone(members[i].spans)
	}
	return Set{members}
}

// IsMariaDB reports whether the set has transactions of MariaDB.
func (s Set) IsMariaDB() bool {
	return slices.ContainsFunc(s.members, func(m member) bool { return m.mariaDB })
}
