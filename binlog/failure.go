package binlog

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"daybook/binlog/internal/wire"
	"daybook/internal/fault"
	"daybook/internal/source"
)

const (
	// tries is how often a failure that might be chance must recur before it is final.
	tries = 4
	// fightMemory is how long a clash of server ids counts against the next.
	fightMemory = time.Minute

	mariaDBSameServerID = 4052
)

// setbacks counts recent failures.
type setbacks struct {
	unreadable, stalls int // since the position last moved
	fights             int
	lastFight          time.Time
}

// refusal reports whether err is the server's refusal to send its log, in any of these words. The server has one
// code for all its reasons.
func refusal(err error, words ...string) bool {
	e, ok := errors.AsType[*mysql.MyError](err)
	return ok && e.Code == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG &&
		(len(words) == 0 || slices.ContainsFunc(words, func(w string) bool { return strings.Contains(e.Message, w) }))
}

// isUnexplainedRefusal reports whether a refusal names its place, but no reason.
func isUnexplainedRefusal(err error) bool {
	e, ok := errors.AsType[*mysql.MyError](err)
	return ok && refusal(err) && strings.HasPrefix(e.Message, "; the first event")
}

func hasCode(err error, codes ...uint16) bool {
	e, ok := errors.AsType[*mysql.MyError](err)
	return ok && slices.Contains(codes, e.Code)
}

func isFight(err error) bool {
	return hasCode(err, mariaDBSameServerID) || refusal(err, "same server_uuid/server_id")
}

// judge explains why a connection ended, and says whether another would end alike.
func (r *Reader) judge(err error) (final bool, _ error) {
	_, network := errors.AsType[*net.OpError](err)
	switch {
	case fault.CodeOf(err) == fault.Setup, errors.Is(err, source.ErrOtherServer), errors.Is(err, ErrUnproven):
		return true, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		// A server that skips much of a file sends nothing meanwhile, so each further try is given longer.
		r.setbacks.stalls++
		return false, fmt.Errorf("the source has gone silent: %w", err)
	case network, errors.Is(err, io.ErrUnexpectedEOF):
	case isFight(err):
		return r.judgeFight()
	case refusal(err, "purged", "Could not find first log file"):
		return true, purged(err)
	case refusal(err, "not in the master's binlog", "has more GTIDs"):
		return true, otherLog("the source's history has parted from what has been read (%w); %s", err, otherServerRemedy)
	case hasCode(err, mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, mysql.ER_ACCESS_DENIED_ERROR):
		return true, fault.Setupf("the source does not let this user read its binlog (%w); grant REPLICATION SLAVE and REPLICATION CLIENT", err)
	case refusal(err), errors.Is(err, wire.ErrMalformed):
		if r.setbacks.unreadable++; r.setbacks.unreadable >= tries {
			return true, otherLog("the binlog cannot be read after %s (%w); if gtid_mode has been switched, set it to the "+
				"nearest PERMISSIVE value until the older transactions are read; otherwise the log is damaged or was reset: "+
				"point the source at a sound replica, or %s", r.position.Coordinate, err, rereadRemedy)
		}
	}
	return false, fmt.Errorf("read the binlog: %w", err)
}

// judgeFight deals with being thrown off by another reader, which the server does when two have one id.
func (r *Reader) judgeFight() (final bool, _ error) {
	err := fmt.Errorf("another reader of the source's binlog has taken the server id %d", r.serverID)
	if r.options.ServerID == 0 {
		r.serverID = randomServerID()
		return false, err
	}
	if time.Since(r.setbacks.lastFight) > fightMemory {
		r.setbacks.fights = 0
	}
	r.setbacks.fights, r.setbacks.lastFight = r.setbacks.fights+1, time.Now()
	err = fmt.Errorf("%w; give each replica and each instance its own server_id, or leave ours unset", err)
	if r.setbacks.fights >= tries {
		return true, fault.With(fault.Setup, err)
	}
	return false, err
}

// ErrOtherLog marks the refusal of a log that does not go on from what has been read, as that of a restored or
// unrelated server does not.
var ErrOtherLog = errors.New("the source's binlog cannot be followed from Daybook's position")

func otherLog(format string, args ...any) error {
	return fault.Setupf("%w: %w", ErrOtherLog, fmt.Errorf(format, args...))
}

func purged(detail error) error { return fault.Setupf("%w: %w", ErrPurged, detail) }
