package mysqltest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"

	"daybook/test/helpers/child"
)

// The account that has only the grants Daybook may need.
const (
	User     = "daybook"
	Password = "s3cret-of-the-source"
)

const (
	patience   = 2 * time.Minute
	poll       = 20 * time.Millisecond
	portTrials = 5
)

var errPortTaken = errors.New("the port is taken")

// Server is a private server on loopback, with a row binlog, GTIDs and the time zone +08:00.
type Server struct {
	Version string
	Port    int
	DB      *sql.DB // root, utf8mb4, in UTC, multi-statements

	program   Program
	dir       string
	flags     []string
	process   *child.Process
	databases atomic.Int64
}

// Launch starts a server in a scratch folder, outside a test. The caller must Close it.
func Launch(program Program, flags ...string) (*Server, error) {
	dir, err := os.MkdirTemp("", "daybook-mysql-")
	if err != nil {
		return nil, err
	}
	s := &Server{program: program, dir: dir, flags: flags}
	if err := s.create(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close ends the server and removes its files.
func (s *Server) Close() error {
	if s.DB != nil {
		_ = s.DB.Close()
	}
	if s.process != nil {
		s.process.Kill()
	}
	return os.RemoveAll(s.dir)
}

// Address returns host:port.
func (s *Server) Address() string { return fmt.Sprintf("127.0.0.1:%d", s.Port) }

// URL returns a source URL for the account that has only the grants Daybook may need.
func (s *Server) URL(database string) string {
	return (&url.URL{Scheme: "mysql", User: url.UserPassword(User, Password), Host: s.Address(), Path: "/" + database}).String()
}

// DataDir returns the folder of the server's tables, binlogs and certificates.
func (s *Server) DataDir() string { return filepath.Join(s.dir, "data") }

// Open returns a new pool like DB whose sessions start in the database. The caller must close it.
func (s *Server) Open(database string) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.DBName = "unix", s.socket(), "root", database
	config.MultiStatements, config.MaxAllowedPacket = true, 256<<20
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func (s *Server) socket() string  { return filepath.Join(s.dir, "socket") }
func (s *Server) logFile() string { return filepath.Join(s.dir, "server.log") }

func (s *Server) create() (err error) {
	if err := s.program.fillDataFolder(s.dir, s.flags); err != nil {
		return err
	}
	if s.DB, err = s.Open(""); err != nil {
		return err
	}
	for range portTrials {
		if s.Port, err = child.FreePort(); err != nil {
			return err
		}
		if err = s.start(); !errors.Is(err, errPortTaken) {
			break
		}
	}
	if err != nil {
		return err
	}
	grants := "SELECT, LOCK TABLES, REPLICATION SLAVE, REPLICATION CLIENT"
	if s.program.MariaDB {
		grants += ", SLAVE MONITOR"
	}
	// Unlogged, so that a replica can have the same account.
	_, err = s.DB.Exec(fmt.Sprintf(`SET sql_log_bin = 0;
		CREATE USER %[1]s@'%%' IDENTIFIED BY '%[2]s';
		GRANT %[3]s ON *.* TO %[1]s@'%%';
		SET sql_log_bin = 1`, User, Password, grants))
	return err
}

func (s *Server) arguments() []string {
	flags := append(s.program.storageFlags(s.dir),
		"--bind-address=127.0.0.1", fmt.Sprintf("--port=%d", s.Port), "--socket="+s.socket(), "--log-error="+s.logFile(),
		"--pid-file="+filepath.Join(s.dir, "pid"), "--secure-file-priv=", "--local-infile=ON",
		"--server-id=1", "--log-bin=binlog", "--relay-log=relay", "--binlog-format=ROW", "--log-slave-updates=ON", "--sync-binlog=0",
		"--default-time-zone=+08:00", "--log-bin-trust-function-creators=1", "--max-allowed-packet=256M")
	if !s.program.MariaDB {
		flags = append(flags, "--loose-mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON")
	}
	return append(flags, s.flags...)
}

func (s *Server) start() error {
	if err := os.RemoveAll(s.logFile()); err != nil {
		return err
	}
	process, err := child.Start(s.program.command(s.program.Path, s.arguments()...))
	if err != nil {
		return err
	}
	s.process = process
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for s.DB.PingContext(ctx) != nil {
		if !process.Running() || ctx.Err() != nil {
			log, _ := os.ReadFile(s.logFile())
			if strings.Contains(string(log), "Address already in use") {
				return fmt.Errorf("%w: %d", errPortTaken, s.Port)
			}
			return fmt.Errorf("%s did not start:\n%s", s.program.Path, log)
		}
		time.Sleep(poll)
	}
	return nil
}

// resume waits out another program's brief use of the port as the local end of a connection.
func (s *Server) resume() error {
	deadline := time.Now().Add(patience)
	for {
		if err := s.start(); !errors.Is(err, errPortTaken) || time.Now().After(deadline) {
			return err
		}
	}
}

func (s *Server) shutDown() error {
	s.process.Signal(syscall.SIGTERM)
	select {
	case <-s.process.Done():
		return nil
	case <-time.After(patience):
		return fmt.Errorf("the server did not stop within %v", patience)
	}
}
