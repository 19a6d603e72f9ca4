package mysqltest

import (
	"database/sql"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

var replicas atomic.Int64

// StartReplica starts a server of the same version and flags that replicates all of s's log, by GTID,
// and logs what it applies.
func (s *Server) StartReplica(t testing.TB, flags ...string) *Server {
	t.Helper()
	id := fmt.Sprintf("--server-id=%d", 100+replicas.Add(1))
	replica := Start(t, s.Version, slices.Concat(s.flags, []string{id}, flags)...)
	replica.Follow(t, s.Address())
	return replica
}

// Follow has a server replicate from host:port, in place of any source that it had.
func (s *Server) Follow(t testing.TB, address string) {
	t.Helper()
	s.Replicate(t, "STOP SLAVE; "+s.ChangeSource(t, address)+"; START SLAVE")
}

// ChangeSource spells, for Replicate, the statement that points a channel at host:port.
func (s *Server) ChangeSource(t testing.TB, address string) string {
	t.Helper()
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	by := "MASTER_AUTO_POSITION = 1, GET_MASTER_PUBLIC_KEY = 1"
	switch s.Version {
	case "5.7":
		by = "MASTER_AUTO_POSITION = 1"
	case "mariadb":
		by = "MASTER_USE_GTID = slave_pos"
	}
	return fmt.Sprintf(`CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %s, MASTER_USER = '%s',
		MASTER_PASSWORD = '%s', MASTER_CONNECT_RETRY = 1, %s`, host, port, User, Password, by)
}

// PauseApplying makes a replica lag: it still fetches its source's log, but applies none of it.
func (s *Server) PauseApplying(t testing.TB) {
	t.Helper()
	s.Replicate(t, "STOP SLAVE SQL_THREAD")
}

// ResumeApplying undoes PauseApplying.
func (s *Server) ResumeApplying(t testing.TB) {
	t.Helper()
	s.Replicate(t, "START SLAVE SQL_THREAD")
}

// Promote makes a replica a primary. What it has fetched but not applied is lost.
func (s *Server) Promote(t testing.TB) {
	t.Helper()
	s.Replicate(t, "STOP SLAVE; RESET SLAVE ALL")
}

// CatchUp waits until the replica has applied all that source has committed.
func (s *Server) CatchUp(t testing.TB, source *Server) {
	t.Helper()
	executed, wait := "SELECT @@GLOBAL.gtid_executed", "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?)"
	if s.program.MariaDB {
		executed, wait = "SELECT @@gtid_binlog_pos", "SELECT MASTER_GTID_WAIT(?, ?)"
	}
	var set string
	require.NoError(t, source.DB.QueryRow(executed).Scan(&set))
	var timedOut int
	require.NoError(t, s.DB.QueryRow(wait, set, int(patience.Seconds())).Scan(&timedOut))
	if timedOut != 0 {
		t.Fatalf("the replica did not reach %s within %v", set, patience)
	}
}

// IsLevel reports whether each channel of a MySQL replica shows as applied all that it has fetched.
func (s *Server) IsLevel(t testing.TB) bool {
	t.Helper()
	query := "SHOW REPLICA STATUS"
	if s.Version == "5.7" {
		query = "SHOW SLAVE STATUS"
	}
	channels, err := s.DB.Query(query)
	require.NoError(t, err)
	defer func() { _ = channels.Close() }()
	names, err := channels.Columns()
	require.NoError(t, err)
	for channels.Next() {
		status := map[string]*sql.NullString{}
		var targets []any
		for _, name := range names {
			value := new(sql.NullString)
			status[strings.ReplaceAll(name, "Master", "Source")] = value
			targets = append(targets, value)
		}
		require.NoError(t, channels.Scan(targets...))
		if *status["Relay_Source_Log_File"] != *status["Source_Log_File"] || *status["Exec_Source_Log_Pos"] != *status["Read_Source_Log_Pos"] {
			return false
		}
	}
	require.NoError(t, channels.Err())
	return true
}

// Replicate runs statements given in the wording of 5.7, which 8.4 no longer accepts.
func (s *Server) Replicate(t testing.TB, statements string) {
	t.Helper()
	if s.Version != "5.7" && !s.program.MariaDB {
		statements = strings.NewReplacer("CHANGE MASTER", "CHANGE REPLICATION SOURCE", "MASTER", "SOURCE", "SLAVE", "REPLICA").Replace(statements)
	}
	_, err := s.DB.Exec(statements)
	require.NoError(t, err)
}
