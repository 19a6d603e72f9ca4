package binlog

import (
	"math/bits"

	"github.com/go-mysql-org/go-mysql/replication"

	"daybook/binlog/internal/wire"
	"daybook/internal/gtid"
)

// opening is what the GTID event at the start of every transaction says.
type opening struct {
	id gtid.ID
	// commitMicros is the time of the first commit, and loggedMicros that of the commit on this server. Each is 0 if unknown.
	commitMicros, loggedMicros uint64
	// begins is set where the event stands for BEGIN too.
	begins bool
	// void marks the start or the rollback of MariaDB's two-phase ALTER, whose statement must not be applied.
	void bool
}

func parseOpening(e event) (opening, error) {
	in := e.body()
	var o opening
	switch e.kind() {
	case replication.MARIADB_GTID_EVENT:
		o = parseMariaDBOpening(&in, e.serverID())
	case replication.GTID_TAGGED_LOG_EVENT:
		o = parseTaggedOpening(&in)
	default:
		o = parseMySQLOpening(&in)
	}
	return o, in.Err()
}

func parseMySQLOpening(in *wire.Cursor) (o opening) {
	const clockBytes, stampBytes, originalFollows = 17, 7, 1 << 55
	var uuid [16]byte
	in.Byte()
	copy(uuid[:], in.Bytes(len(uuid)))
	o.id = gtid.MySQLID(uuid, "", in.Uint(8))
	if len(in.Rest) >= clockBytes+stampBytes {
		in.Bytes(clockBytes)
		o.commitMicros = in.Uint(stampBytes)
		o.loggedMicros = o.commitMicros &^ originalFollows
		if o.commitMicros&originalFollows != 0 {
			o.commitMicros = in.Uint(stampBytes)
		}
	}
	return o
}

// parseTaggedOpening reads a version, a size, the last field that readers must know, then numbered fields.
func parseTaggedOpening(in *wire.Cursor) (o opening) {
	const uuidField, numberField, tagField, immediateStampField, originalStampField = 1, 2, 3, 6, 7
	for range 3 {
		readVarint(in)
	}
	var uuid [16]byte
	var number uint64
	var tag string
	for field := uint64(0); field < originalStampField && len(in.Rest) > 0; {
		switch field = readVarint(in); field {
		case uuidField:
			for i := range uuid {
				uuid[i] = byte(readVarint(in))
			}
		case numberField:
			number = readVarint(in) >> 1 // the lowest bit is the sign
		case tagField:
			tag = string(in.Bytes(int(readVarint(in))))
		case immediateStampField:
			o.loggedMicros = readVarint(in)
			o.commitMicros = o.loggedMicros
		case originalStampField:
			o.commitMicros = readVarint(in)
		default:
			readVarint(in)
		}
	}
	if o.id = gtid.MySQLID(uuid, tag, number); o.id.IsZero() {
		in.Fail()
	}
	return o
}

// readVarint reads a number whose lowest bits are a one for each byte after the first.
func readVarint(in *wire.Cursor) uint64 {
	first := in.Byte()
	more := bits.TrailingZeros8(^first)
	if more == 8 {
		return in.Uint(8)
	}
	return (in.Uint(more)<<8 | uint64(first)) >> (more + 1)
}

func parseMariaDBOpening(in *wire.Cursor, server uint32) opening {
	const standalone, groupCommit, xa = 1, 2, 64 | 128
	const startAlter, rollbackAlter = 2, 8
	seq, domain, flags := in.Uint(8), in.Uint(4), in.Byte()
	o := opening{id: gtid.MariaDBID(uint32(domain), server, seq), begins: flags&standalone == 0}
	if flags&groupCommit != 0 {
		in.Bytes(8)
	}
	if flags&xa == 0 && len(in.Rest) > 0 {
		o.void = in.Byte()&(startAlter|rollbackAlter) != 0
	}
	return o
}
