// Package mysqltest gives tests private MySQL and MariaDB servers.
package mysqltest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/tools"
)

// Versions lists the servers to test against: DAYBOOK_TEST_VERSIONS, or else 5.7 and 8.4.
func Versions() []string {
	return strings.Fields(cmp.Or(os.Getenv("DAYBOOK_TEST_VERSIONS"), "5.7 8.4"))
}

// Start starts a server that ends with the test, or skips the test under -short.
// The version is 5.7, 8.0, 8.4, 9 or mariadb. The flags override the defaults.
func Start(t testing.TB, version string, flags ...string) *Server {
	t.Helper()
	s := launchVersion(t, version, flags)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func launchVersion(t testing.TB, version string, flags []string) *Server {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a MySQL server")
	}
	program, err := Install(version)
	require.NoError(t, err)
	s, err := Launch(program, flags...)
	require.NoError(t, err)
	s.Version = version
	return s
}

// Exec runs a script as the mysql client does, so DELIMITER is understood. It uses one fresh
// session, in utf8mb4 and the server's time zone. The database may be "".
func (s *Server) Exec(t testing.TB, database, script string) {
	t.Helper()
	dir, err := tools.Install("mysql-8.4")
	require.NoError(t, err)
	cmd := exec.Command(filepath.Join(dir, "bin", "mysql"), "--no-defaults", "--user=root", "--socket="+s.socket(),
		"--comments", "--binary-mode", "--local-infile", "--default-character-set=utf8mb4", "--max-allowed-packet=256M")
	if database != "" {
		cmd.Args = append(cmd.Args, "--database="+database)
	}
	var complaint strings.Builder
	// Servers that do not know the client's default collation would fall back to latin1.
	cmd.Stdin, cmd.Stderr = strings.NewReader("SET NAMES utf8mb4;\n"+script), &complaint
	if err := cmd.Run(); err != nil {
		t.Fatalf("MySQL %s: %v: %.2000s\nin: %.500s", s.Version, err, complaint.String(), script)
	}
}

// NewDatabase creates an empty database with the server's default character set, and returns its name.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("db%d", s.databases.Add(1))
	_, err := s.DB.Exec("CREATE DATABASE " + name)
	require.NoError(t, err)
	return name
}

// Stop shuts the server down cleanly and keeps its data.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	require.NoError(t, s.shutDown())
}

// Resume starts a stopped server again, on the same port.
func (s *Server) Resume(t testing.TB) {
	t.Helper()
	require.NoError(t, s.resume())
}

// Restart is Stop, then Resume.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	s.Resume(t)
}

// Backup stops the server to copy its files, and gives the copy's folder.
func (s *Server) Backup(t testing.TB) string {
	t.Helper()
	backup := filepath.Join(t.TempDir(), "data")
	s.Stop(t)
	require.NoError(t, os.CopyFS(backup, os.DirFS(s.DataDir())))
	s.Resume(t)
	return backup
}

// Restore starts the server again from a Backup.
func (s *Server) Restore(t testing.TB, backup string) {
	t.Helper()
	s.Stop(t)
	require.NoError(t, os.RemoveAll(s.DataDir()))
	require.NoError(t, os.CopyFS(s.DataDir(), os.DirFS(backup)))
	s.Resume(t)
}
