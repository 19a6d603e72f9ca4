package binlog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"daybook/internal/gtid"
	"daybook/internal/retry"
	"daybook/internal/source"
)

const (
	// catchUpWait is how long a server may lack transactions that have been read. It sends each a moment before it
	// counts it as executed, and a replica may be a little behind.
	catchUpWait = 3 * time.Second

	rereadRemedy      = "run `daybook reread --all`"
	otherServerRemedy = "point the source at a server that has all of it, or " + rereadRemedy
)

// history is what a server says of its log.
type history struct {
	gtids bool
	// executed and purged are MySQL's.
	executed, purged gtid.Set
	// latest has MariaDB's last transaction of each server in each domain.
	latest []mariaDBID
	files  []gtid.Coordinate // their ends, oldest first
}

type mariaDBID struct{ domain, server, seq uint64 }

func parseMariaDBIDs(list string) (ids []mariaDBID) {
	for text := range strings.SplitSeq(list, ",") {
		var id mariaDBID
		if _, err := fmt.Sscanf(text, "%d-%d-%d", &id.domain, &id.server, &id.seq); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func readHistory(conn *source.Conn, mariaDB bool) (*history, error) {
	question := "SELECT @@global.gtid_mode AS mode, @@global.gtid_executed AS executed, @@global.gtid_purged AS purged"
	if mariaDB {
		question = "SELECT 'ON' AS mode, CONCAT(@@global.gtid_binlog_state, ',', @@global.gtid_slave_pos) AS latest"
	}
	state, err := conn.Records(question)
	if err != nil {
		return nil, err
	}
	files, err := conn.Records("SHOW BINARY LOGS")
	if err != nil {
		return nil, err
	}
	if len(state) == 0 || len(files) == 0 {
		return nil, errors.New("the source lists no binlog")
	}
	h := &history{gtids: state[0]["mode"] == "ON", latest: parseMariaDBIDs(state[0]["latest"])}
	for _, file := range files {
		size, err := strconv.ParseUint(file["File_size"], 10, 64)
		if err != nil {
			return nil, err
		}
		h.files = append(h.files, gtid.Coordinate{File: file["Log_name"], Offset: size})
	}
	return h, errors.Join(h.executed.UnmarshalText([]byte(state[0]["executed"])), h.purged.UnmarshalText([]byte(state[0]["purged"])))
}

// lacks names those of our transactions that the server does not have, and reports whether it has any of them.
func (h *history) lacks(ours gtid.Set, mariaDB bool) (missing string, related bool) {
	if !mariaDB {
		rest := ours.Subtract(h.executed)
		return rest.String(), !rest.Contains(ours)
	}
	var absent []string
	for _, id := range parseMariaDBIDs(ours.String()) {
		found := false
		for _, theirs := range h.latest {
			if theirs.domain == id.domain && theirs.server == id.server {
				related, found = true, found || theirs.seq >= id.seq
			}
		}
		if !found {
			absent = append(absent, fmt.Sprintf("%d-%d-%d", id.domain, id.server, id.seq))
		}
	}
	return strings.Join(absent, ","), related
}

// descendsFrom reports whether the server has any transaction of another.
func (h *history) descendsFrom(server string) bool {
	return strings.Contains(h.executed.String(), server+":") ||
		slices.ContainsFunc(h.latest, func(id mariaDBID) bool { return strconv.FormatUint(id.server, 10) == server })
}

// awaitHistory makes sure that the server's log continues what has been read. Left to itself, a server streams to
// a reader that holds transactions it never had.
func (r *Reader) awaitHistory(ctx context.Context, conn *source.Conn) (*history, error) {
	for deadline := time.Now().Add(catchUpWait); ; {
		h, err := readHistory(conn, r.options.Server.Info.MariaDB)
		if err != nil {
			return nil, err
		}
		if err = r.checkLineage(h); err == nil || time.Now().After(deadline) {
			return h, err
		}
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (r *Reader) checkLineage(h *history) error {
	info, former := &r.options.Server.Info, r.options.Start.Server
	missing, related := h.lacks(r.position.Set, info.MariaDB)
	switch {
	case r.failedOver() && (!h.gtids || r.anonymous):
		return otherLog("the source is now the server %s, not %s, and has transactions without GTIDs, so our place in its binlog "+
			"cannot be found; point the source at the former server, or %s", info.Identity, former, rereadRemedy)
	case r.failedOver() && !related && (missing != "" || !h.descendsFrom(former)):
		return otherLog("the source is the server %s, which is unrelated to %s, whose binlog has been read so far; %s",
			info.Identity, former, otherServerRemedy)
	case missing == "":
		return nil
	case r.failedOver():
		return otherLog("the source lacks transactions that have been read (%s); if it is a replica, let it catch up; otherwise %s",
			missing, otherServerRemedy)
	default:
		return otherLog("the source no longer has transactions that have been read (%s): it was restored, reset or replaced, "+
			"or lost them in a crash; %s", missing, otherServerRemedy)
	}
}

// checkPlace is for a position with no landmark. It refuses a server that has lost transactions which have been read,
// and has since given their GTIDs to others, if its files no longer have an event that ends where the reading did.
func (r *Reader) checkPlace(conn *source.Conn, h *history) error {
	at := r.position.Coordinate
	if r.failedOver() || !h.gtids || at.File == "" || h.purged.Contains(r.position.Set) {
		return nil
	}
	i := slices.IndexFunc(h.files, func(end gtid.Coordinate) bool { return end.File == at.File })
	switch {
	case i < 0 && (at.Before(h.files[0]) || r.options.Server.Info.MariaDB), i >= 0 && h.files[i] == at:
		return nil
	case i >= 0 && at.Before(h.files[i]):
		_, err := conn.Records(fmt.Sprintf("SHOW BINLOG EVENTS IN '%s' FROM %d LIMIT 1", mysql.Escape(at.File), at.Offset))
		if e, ok := errors.AsType[*mysql.MyError](err); !ok || e.Code != mysql.ER_ERROR_WHEN_EXECUTING_COMMAND || strings.Contains(e.Message, "find target log") {
			return err
		}
	}
	return r.errRewritten()
}

// locate checks that a coordinate is still in the server's files.
func (h *history) locate(at gtid.Coordinate) error {
	i := slices.IndexFunc(h.files, func(end gtid.Coordinate) bool { return end.File == at.File })
	switch {
	case at.File == "":
		return otherLog("the source has transactions without GTIDs, and our place in its binlog files is not known; %s", rereadRemedy)
	case i < 0 && at.Before(h.files[0]):
		return purged(errors.New("the file " + at.File + " is gone"))
	case i < 0 || h.files[i].Before(at):
		return otherLog("the source's binlog no longer reaches %s, which has been read: it was restored or reset, "+
			"or lost its end in a crash; %s", at, otherServerRemedy)
	}
	return nil
}

// resumeAt gives where a dump by file and offset must begin. That is the start of the file where the offset is too
// large for the command, or where transactions that our set lacks may lie before it.
func (r *Reader) resumeAt(h *history) gtid.Coordinate {
	at := r.position.Coordinate
	if at.Offset > math.MaxUint32 || !r.setIsCurrent && !r.position.Set.IsEmpty() && !r.position.Set.Contains(h.executed) {
		at.Offset = firstOffset
	}
	return at
}
