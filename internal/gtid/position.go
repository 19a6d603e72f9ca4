package gtid

import (
	"cmp"
	"strconv"
	"strings"
)

// Coordinate is a place in one server's binlog files. The zero value is unknown, and comes before all others.
type Coordinate struct {
	File   string `json:"file,omitempty"`
	Offset uint64 `json:"offset,omitempty"`
}

// Before reports whether c comes earlier in the log. Files order by their number, which may outgrow six digits.
func (c Coordinate) Before(other Coordinate) bool {
	if c.File == other.File {
		return c.Offset < other.Offset
	}
	return cmp.Or(cmp.Compare(c.fileNumber(), other.fileNumber()), cmp.Compare(c.Offset, other.Offset)) < 0
}

func (c Coordinate) fileNumber() uint64 {
	n, _ := strconv.ParseUint(c.File[strings.LastIndexByte(c.File, '.')+1:], 10, 64)
	return n
}

func (c Coordinate) String() string {
	if c.File == "" {
		return ""
	}
	return c.File + ":" + strconv.FormatUint(c.Offset, 10)
}

// Position is a place between two transactions. The set holds on any server; the coordinate only on Server.
type Position struct {
	Set Set `json:"gtid_set"`
	Coordinate
	// Server is MySQL's server_uuid, or MariaDB's server_id.
	Server string `json:"server,omitempty"`
}

// Clone gives a position that shares no memory with p.
func (p Position) Clone() Position {
	p.Set = p.Set.Clone()
	return p
}

// Passes reports whether p holds a transaction that other lacks. Without GTIDs, only one server's positions compare.
func (p Position) Passes(other Position) bool {
	if p.Set.IsEmpty() {
		return p.Server == other.Server && other.Before(p.Coordinate)
	}
	return !other.Set.Contains(p.Set)
}

// String gives the GTID set, or the coordinate where that is empty.
func (p Position) String() string {
	if p.Set.IsEmpty() {
		return p.Coordinate.String()
	}
	return p.Set.String()
}
