package gtid

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseSet reads a set as MySQL or MariaDB prints it.
func ParseSet(text string) (Set, error) {
	var s Set
	for part := range strings.SplitSeq(text, ",") {
		switch part = strings.TrimSpace(part); {
		case part == "":
		case strings.Contains(part, ":"):
			if !s.addMySQL(part) {
				return Set{}, fmt.Errorf("%q is not a GTID set: expected uuid[:tag]:first[-last]", part)
			}
		default:
			id, err := parseMariaDB(part)
			if err != nil {
				return Set{}, err
			}
			if !s.Has(id) {
				s.Add(id)
			}
		}
	}
	return s, nil
}

func (s *Set) addMySQL(text string) bool {
	fields := strings.Split(text, ":")
	uuid, ok := parseUUID(fields[0])
	if !ok {
		return false
	}
	current := stream{uuid: uuid}
	for _, field := range fields[1:] {
		if tag, isTag := parseTag(field); isTag {
			current.tag = tag
			continue
		}
		from, to, isRange := strings.Cut(field, "-")
		if !isRange {
			to = from
		}
		first, firstOK := parseNumber(from)
		last, lastOK := parseNumber(to)
		if !firstOK || !lastOK || last < first {
			return false
		}
		s.member(&current).add(span{first, last})
	}
	return true
}

// String prints the set as its server does, on one line.
func (s Set) String() string {
	var text []byte
	for i := range s.members {
		m := &s.members[i]
		continues := i > 0 && !m.mariaDB && m.uuid == s.members[i-1].uuid
		if i > 0 && !continues {
			text = append(text, ',')
		}
		if m.mariaDB {
			text = m.lastID().appendTo(text)
			continue
		}
		if !continues {
			text = appendUUID(text, &m.uuid)
		}
		if m.tag != "" {
			text = append(append(text, ':'), m.tag...)
		}
		for _, sp := range m.spans {
			text = strconv.AppendUint(append(text, ':'), sp.first, 10)
			if sp.last > sp.first {
				text = strconv.AppendUint(append(text, '-'), sp.last, 10)
			}
		}
	}
	return string(text)
}

// MarshalText is String.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is ParseSet.
func (s *Set) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSet(string(text))
	return err
}

// AppendWire appends a MySQL set as COM_BINLOG_DUMP_GTID carries it, without the length before it. Only a set
// with tags gets the newer format, which servers before 8.3 do not know.
func (s Set) AppendWire(dst []byte) []byte {
	const taggedFormat = 1
	tagged := slices.ContainsFunc(s.members, func(m member) bool { return m.tag != "" })
	count := uint64(len(s.members))
	if tagged {
		count = taggedFormat<<56 | count<<8 | taggedFormat
	}
	dst = binary.LittleEndian.AppendUint64(dst, count)
	for _, m := range s.members {
		dst = append(dst, m.uuid[:]...)
		if tagged {
			// A length below 128 is one byte, whose low bit is clear.
			dst = append(append(dst, byte(len(m.tag)<<1)), m.tag...)
		}
		dst = binary.LittleEndian.AppendUint64(dst, uint64(len(m.spans)))
		for _, sp := range m.spans {
			dst = binary.LittleEndian.AppendUint64(dst, sp.first)
			dst = binary.LittleEndian.AppendUint64(dst, sp.last+1)
		}
	}
	return dst
}
