package binlog

import (
	"bytes"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"daybook/binlog/ddl"
	"daybook/binlog/internal/wire"
)

// Statement is a query event with the state of its session, or the notice of an incident.
type Statement = ddl.Statement

// query is the parts of a query event, in place.
type query struct {
	errorCode int
	// duration is the server's clock when it wrote the event, less the event's stamp. A stamp set ahead makes it negative.
	duration              time.Duration
	status, database, sql []byte
}

func parseQuery(e event) (query, error) {
	in := e.body()
	in.Bytes(4) // the thread
	seconds := int32(in.Uint(4))
	databaseBytes := in.Int(1)
	q := query{errorCode: in.Int(2), duration: time.Duration(seconds) * time.Second}
	statusBytes := in.Int(2)
	if e.kind() == replication.EXECUTE_LOAD_QUERY_EVENT {
		in.Bytes(13) // where the file is named
	}
	q.status, q.database = in.Bytes(statusBytes), in.Bytes(databaseBytes)
	in.Byte()
	q.sql = in.Rest
	return q, in.Err()
}

// The codes of the status variables that a Statement has, or whose size varies.
const (
	flagsStatus              = 0
	sqlModeStatus            = 1
	charsetStatus            = 4
	timeZoneStatus           = 5
	catalogStatus            = 6
	invokerStatus            = 11
	databasesStatus          = 12
	explicitTimestampsStatus = 16
	utf8mb4CollationStatus   = 18
)

// skippedStatusBytes are the sizes of the other status variables.
var skippedStatusBytes = map[byte]int{3: 4, 7: 2, 8: 2, 9: 8, 10: 4, 13: 3, 17: 8, 19: 1, 20: 1, 128: 3, 129: 8}

func parseStatement(e event, mariaDB bool) (Statement, error) {
	q, err := parseQuery(e)
	if err != nil {
		return Statement{}, err
	}
	s := Statement{SQL: q.sql, Database: string(q.database), ErrorCode: q.errorCode,
		UsesTemporary: e.has(replication.LOG_EVENT_THREAD_SPECIFIC_F), OpenedAny: mariaDB}
	in := wire.Cursor{Rest: q.status}
	for len(in.Rest) > 0 {
		switch code := in.Byte(); code {
		case flagsStatus:
			const mariaDBExplicitTimestamps = 1 << 24
			if flags := in.Uint(4); mariaDB {
				s.ExplicitDefaultsForTimestamp = flags&mariaDBExplicitTimestamps != 0
			}
		case sqlModeStatus:
			s.SQLMode = in.Uint(8)
		case charsetStatus:
			s.ClientCollation, s.ConnectionCollation, s.ServerCollation = in.Int(2), in.Int(2), in.Int(2)
		case timeZoneStatus:
			s.TimeZone = string(in.ShortBytes())
		case catalogStatus:
			in.ShortBytes()
		case invokerStatus:
			in.ShortBytes()
			in.ShortBytes()
		case databasesStatus:
			s.Opened, s.OpenedAny = parseDatabaseNames(&in)
		case explicitTimestampsStatus:
			s.ExplicitDefaultsForTimestamp = in.Byte() != 0
		case utf8mb4CollationStatus:
			s.DefaultUTF8MB4Collation = in.Int(2)
		default:
			size, known := skippedStatusBytes[code]
			if !known {
				return s, nil // servers write newer variables last
			}
			in.Bytes(size)
		}
	}
	return s, in.Err()
}

func parseDatabaseNames(in *wire.Cursor) (names []string, tooMany bool) {
	const tooManyToList = 254
	count := in.Int(1)
	if count == tooManyToList {
		return nil, true
	}
	for range count {
		name, _, _ := bytes.Cut(in.Rest, []byte{0})
		in.Bytes(len(name) + 1)
		names = append(names, string(name))
	}
	return names, false
}
