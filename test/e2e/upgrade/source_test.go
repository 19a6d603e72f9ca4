package upgrade

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/mysqltest"
)

// recordedUUID is that of the server that the release followed.
const recordedUUID = "da7b00c1-0000-4000-8000-000000000001"

// source is a MySQL server whose clock and commit stamps are those of the history's days, whatever today's date is.
type source struct {
	*mysqltest.Server
	session *sql.Conn
	// origin and committed make the next GTID.
	origin    string
	committed int
	// expected is nil until the third day has ended.
	expected *expectations
}

// startServer gives a server of the version that the lakes were recorded from. Another would describe the same tables
// otherwise, and its binlog would have other offsets.
func startServer(t *testing.T, flags ...string) *mysqltest.Server {
	return mysqltest.Start(t, "8.4", flags...)
}

// startRecordedServer gives an empty server with the identity of the one that the release followed.
func startRecordedServer(t *testing.T) *mysqltest.Server {
	server := startServer(t)
	server.Stop(t)
	require.NoError(t, os.WriteFile(filepath.Join(server.DataDir(), "auto.cnf"), []byte("[auto]\nserver-uuid="+recordedUUID+"\n"), 0o600))
	server.Resume(t)
	return server
}

func newSource(t *testing.T, server *mysqltest.Server) *source {
	session, err := server.DB.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	s := &source{Server: server, session: session, origin: recordedUUID}
	s.unlogged(t, "CREATE DATABASE shop; CREATE DATABASE expected; USE shop")
	return s
}

// sameServer gives the server that the release followed: it has the same UUID, GTIDs and offsets in its binlog.
func sameServer(t *testing.T) *source {
	s := newSource(t, startRecordedServer(t))
	s.playUpToTheUpgrade(t)
	return s
}

// promotedReplica gives another server that has logged the same transactions, and goes on with GTIDs of its own.
func promotedReplica(t *testing.T, flags ...string) *source {
	s := newSource(t, startServer(t, flags...))
	s.playUpToTheUpgrade(t)
	require.NoError(t, s.DB.QueryRow("SELECT @@server_uuid").Scan(&s.origin))
	s.committed = 0
	return s
}

func (s *source) playUpToTheUpgrade(t *testing.T) {
	for _, day := range closedByTheRelease {
		s.playHistory(t, day)
	}
	s.expected = newExpectations(t, s)
	s.playHistory(t, day4)
	s.expected.forgetChanges()
}

func (s *source) exec(t *testing.T, statements string) {
	t.Helper()
	_, err := s.session.ExecContext(t.Context(), statements)
	if err != nil {
		t.Fatalf("%v in: %s", err, statements)
	}
}

func (s *source) unlogged(t *testing.T, statements string) {
	t.Helper()
	s.exec(t, "SET sql_log_bin = 0; "+statements+"; SET sql_log_bin = 1")
}

// playHistory commits what the release saw of a day, and leaves the clock at that day's evening.
func (s *source) playHistory(t *testing.T, day string) {
	s.play(t, "testdata/version1/history/"+day+".sql", day)
}

// playLater is playHistory for what comes after the upgrade.
func (s *source) playLater(t *testing.T, day string) { s.play(t, "testdata/later/"+day+".sql", day) }

func (s *source) play(t *testing.T, file, day string) {
	noon := startOf(t, day).Add(12 * time.Hour)
	for transaction := range strings.SplitSeq(string(read(t, file)), "\n\n") {
		s.committed++
		gtid := fmt.Sprintf("%s:%d", s.origin, s.committed)
		s.exec(t, fmt.Sprintf("SET timestamp = %d, original_commit_timestamp = %d; SET gtid_next = '%s'", noon.Unix(), noon.UnixMicro(), gtid))
		s.exec(t, transaction)
		s.exec(t, "SET gtid_next = AUTOMATIC")
		if s.expected != nil {
			s.expected.observe(t, gtid)
		}
	}
	s.setClock(t, noon.Add(6*time.Hour))
}

// endDay moves the clock just past a day's end, by less than the grace that day_columns have by default.
func (s *source) endDay(t *testing.T, day string) {
	s.setClock(t, startOf(t, day).Add(24*time.Hour+time.Minute))
	if s.expected != nil {
		s.expected.cut(t, day)
	}
}

// setClock stops the clock of the sessions that Daybook opens from now on. The server skips init_connect for root.
func (s *source) setClock(t *testing.T, now time.Time) {
	s.exec(t, fmt.Sprintf("SET GLOBAL init_connect = 'SET timestamp = %d'", now.Unix()))
}

func startOf(t *testing.T, day string) time.Time {
	start, err := time.Parse(time.DateOnly, day)
	require.NoError(t, err)
	return start
}

// logQueries makes the server keep the queries that reads looks through.
func (s *source) logQueries(t *testing.T) {
	s.exec(t, "SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
}

// reads gives Daybook's queries for the rows of tables.
func (s *source) reads(t *testing.T) string {
	var queries string
	require.NoError(t, s.DB.QueryRow(`SELECT COALESCE(GROUP_CONCAT(argument SEPARATOR '\n'), '') FROM mysql.general_log
		WHERE user_host LIKE 'daybook%' AND argument LIKE 'SELECT % FROM _shop_.%' AND argument NOT LIKE '% LIMIT 0'`).Scan(&queries))
	return queries
}
