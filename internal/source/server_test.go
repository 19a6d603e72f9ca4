package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/fault"
	"daybook/test/helpers/mysqltest"
)

type fixture struct {
	mysql *mysqltest.Server
	*Server
}

func start(t *testing.T, version string, flags ...string) fixture {
	m := mysqltest.Start(t, version, flags...)
	return fixture{m, open(t, m, mysqltest.User)}
}

func options(m *mysqltest.Server, user string) Options {
	return Options{Address: m.Address(), User: user, Password: mysqltest.Password}
}

func open(t *testing.T, m *mysqltest.Server, user string) *Server {
	t.Helper()
	s, err := Open(t.Context(), options(m, user))
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func (f fixture) text(t *testing.T, query string) (value string) {
	t.Helper()
	require.NoError(t, f.mysql.DB.QueryRow(query).Scan(&value))
	return value
}

func (f fixture) createUser(t *testing.T, name, rest string) {
	t.Helper()
	f.mysql.Exec(t, "", fmt.Sprintf("CREATE USER %s@'%%' IDENTIFIED BY '%s' %s", name, mysqltest.Password, rest))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func TestUsualServer(t *testing.T) {
	for _, version := range mysqltest.Versions() {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			ca, tlsFlags := newAuthority(t)
			f := start(t, version, tlsFlags...)
			t.Run("info", f.testInfo)
			t.Run("connections", f.testConnections)
			t.Run("TLS", func(t *testing.T) { f.testTLS(t, ca) })
			t.Run("positions", f.testPositions)
			t.Run("settings", f.testSettings)
			t.Run("grants", f.testGrants)
			t.Run("catalogue", f.testCatalogue)
			t.Run("describe", f.testDescribe)
			t.Run("labels", f.testLabels)
			t.Run("hidden columns", f.testHiddenColumns)
			t.Run("unreadable tables", f.testUnreadableTables)
			t.Run("concurrent DDL", f.testConcurrentDDL)
			t.Run("replica", f.testReplica)
		})
	}
}

func TestUnusualServer(t *testing.T) {
	for _, version := range mysqltest.Versions() {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			flags := []string{"--lower-case-table-names=1", "--loose-gtid-mode=OFF", "--binlog-ignore-db=hidden", "--binlog-row-image=MINIMAL"}
			f := start(t, version, append(flags, withoutTLS...)...)
			t.Run("no TLS", f.testNoTLS)
			t.Run("check", f.testWrongSettings)
			t.Run("folded names", f.testFoldedNames)
			t.Run("lock", f.testLock)
			t.Run("outage", f.testOutage)
		})
	}
}

func (f fixture) testInfo(t *testing.T) {
	identity := "SELECT @@server_uuid"
	if f.mysql.Version == "mariadb" {
		identity = "SELECT @@server_id"
	}
	want := Info{MariaDB: f.mysql.Version == "mariadb", Version: f.Info.Version, Identity: f.text(t, identity), ServerID: 1, GTIDs: true,
		DefaultEngine: "InnoDB"}
	v := f.Info.Version
	if f.Info != want || !strings.HasPrefix(f.text(t, "SELECT VERSION()"), fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2])) {
		t.Errorf("got %+v", f.Info)
	}
}

func (f fixture) testConnections(t *testing.T) {
	wrong := options(f.mysql, mysqltest.User)
	wrong.Password = "not-the-password"
	if _, err := Open(t.Context(), wrong); fault.CodeOf(err) != fault.Setup || Transient(err) || strings.Contains(err.Error(), wrong.Password) {
		t.Errorf("a wrong password: %v", err)
	}

	other := open(t, f.mysql, mysqltest.User)
	other.Info.Identity = "another"
	if _, err := other.Head(t.Context()); !errors.Is(err, ErrOtherServer) || Transient(err) {
		t.Errorf("another server: %v", err)
	}

	id, err := ask(t.Context(), f.Server, func(c *Conn) (uint32, error) { return c.GetConnectionID(), nil })
	require.NoError(t, err)
	f.mysql.Exec(t, "", fmt.Sprint("KILL ", id))
	if _, err := f.Head(t.Context()); err != nil {
		t.Errorf("after the idle connection was killed: %v", err)
	}

	silent, err := f.Dial(t.Context())
	require.NoError(t, err)
	silent.SetTimeout(10 * time.Millisecond)
	if err := silent.Exec("DO SLEEP(20)"); !Transient(err) {
		t.Errorf("a silent server: %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	err = f.control.Do(ctx, func(c *Conn) error {
		cancel()
		return c.Exec("DO SLEEP(20)")
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a canceled statement: %v", err)
	}
}

func (f fixture) testOutage(t *testing.T) {
	f.mysql.Stop(t)
	if _, err := f.Head(t.Context()); !Transient(err) {
		t.Errorf("while it is down: %v", err)
	}
	f.mysql.Resume(t)
	_, err := f.Head(t.Context())
	require.NoError(t, err)
}

func (f fixture) testSettings(t *testing.T) {
	for zone, want := range map[string]string{"-03:30": "-03:30", "+00:00": "UTC", "+08:00": "+08:00"} {
		f.mysql.Exec(t, "", "SET GLOBAL time_zone = '"+zone+"'")
		if got, err := f.TimeZone(t.Context()); got != want || err != nil {
			t.Errorf("zone %s: %q, %v", zone, got, err)
		}
	}
	retain := "SET GLOBAL expire_logs_days = 2"
	if f.Info.MySQLSince(8) {
		retain = "SET GLOBAL binlog_expire_logs_seconds = 172800"
	}
	f.mysql.Exec(t, "", retain)
	if got, err := f.Retention(t.Context()); got != 48*time.Hour || err != nil {
		t.Errorf("retention: %v, %v", got, err)
	}
	f.fix(t, f.expectProblems(t, nil, "warning: the binlog is kept for only 48h"))
	f.expectProblems(t, nil)
}
