package ops_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/lakefs"
)

// runScript runs a shell script in which `daybook` is the program with the instance's config.
func runScript(t *testing.T, d *daybooktest.Daybook, binary, script string, user *syscall.Credential) daybooktest.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), daybooktest.Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, "sh", "-c", `daybook() { "$PROGRAM" -c "$CONFIG" "$@"; }; `+script)
	command.Env = append(os.Environ(), "PROGRAM="+binary, "CONFIG="+d.ConfigFile())
	command.Dir = d.Dir
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.SysProcAttr = &syscall.SysProcAttr{Credential: user}
	require.NoError(t, command.Start())
	_ = command.Wait() // The exit code has the outcome.
	return daybooktest.Result{Code: command.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// modesUnder gives the mode of a location and of all in it, by location.
func modesUnder(t *testing.T, location string) map[string]fs.FileMode {
	t.Helper()
	mode, err := lakefs.Mode(location)
	require.NoError(t, err)
	modes := map[string]fs.FileMode{location: mode}
	if !mode.IsDir() {
		return modes
	}
	entries, err := lakefs.List(location)
	require.NoError(t, err)
	for _, entry := range entries {
		maps.Copy(modes, modesUnder(t, location+"/"+entry.Name))
	}
	return modes
}

// checkModes checks all of a lake: what is published, what others may read under _daybook, and what they may not.
func checkModes(t *testing.T, d *daybooktest.Daybook, database string, dirMode, fileMode fs.FileMode) {
	t.Helper()
	configured := func(mode fs.FileMode) fs.FileMode {
		if mode.IsDir() {
			return dirMode
		}
		return fileMode
	}
	for location, mode := range modesUnder(t, d.Root+"/"+database) {
		if mode.Perm() != configured(mode) {
			t.Errorf("%s has %v, want %v", location, mode, configured(mode))
		}
	}
	stateFiles := 0
	for location, mode := range modesUnder(t, d.Root+"/_daybook") {
		name := strings.TrimPrefix(location, d.StateFolder())
		isInEpoch := strings.HasPrefix(name, "/epochs/") && strings.Count(name, "/") > 2
		isPrivate := strings.HasPrefix(name, "/state") || isInEpoch && !strings.HasSuffix(name, "/lease.json")
		switch {
		case isPrivate && mode.IsDir() && mode.Perm() != 0o700, isPrivate && mode&0o022 != 0:
			t.Errorf("%s has %v, and so is open to others", location, mode)
		case !isPrivate && mode.Perm() != configured(mode)&^0o022:
			t.Errorf("%s has %v, want %v", location, mode, configured(mode)&^0o022)
		}
		if strings.HasSuffix(name, ".parquet") {
			stateFiles++
		}
	}
	if stateFiles == 0 {
		t.Error("the lake has no state files")
	}
	root, err := lakefs.Mode(d.Root)
	require.NoError(t, err)
	if root&0o022 != 0 && root&fs.ModeSticky == 0 {
		t.Errorf("the root has %v, so others can replace _daybook", root)
	}
}

func TestModesUnderAnyUmask(t *testing.T) {
	t.Parallel()
	s := newSite(t, orders)
	for _, lake := range daybooktest.Lakes() {
		for _, c := range []struct{ dirMode, fileMode, umask fs.FileMode }{{0o777, 0o666, 0}, {0o755, 0o644, 0o077}, {0o750, 0o640, 0}} {
			t.Run(fmt.Sprintf("%s %o", lake, c.dirMode), func(t *testing.T) {
				t.Parallel()
				d := daybooktest.New(t, lake, s.server.URL(s.database))
				d.Configure(t, config{"lake": config{"dir_mode": fmt.Sprintf("%#o", c.dirMode), "file_mode": fmt.Sprintf("%#o", c.fileMode)}})
				if result := runScript(t, d, daybooktest.Binary(t), fmt.Sprintf("umask %o; daybook sync %s", c.umask, day1), nil); result.Code != 0 {
					t.Fatalf("sync exited %d: %s", result.Code, result.Stderr)
				}
				checkModes(t, d, s.database, c.dirMode, c.fileMode)
			})
		}
	}
}

func TestAnOpenLakeIsClosedAtTheNextStart(t *testing.T) {
	t.Parallel()
	s := newSite(t, orders)
	for _, lake := range daybooktest.Lakes() {
		t.Run(string(lake), func(t *testing.T) {
			t.Parallel()
			d := daybooktest.New(t, lake, s.server.URL(s.database))
			d.ConfigureYAML(t, "lake: {dir_mode: '0777', file_mode: '0666'}")
			d.Run(t, "sync", day1)
			for location, mode := range modesUnder(t, d.Root) {
				open := fs.FileMode(0o666)
				if mode.IsDir() {
					open = 0o777
				}
				require.NoError(t, lakefs.Chmod(location, open))
			}
			d.Run(t, "sync")
			checkModes(t, d, s.database, 0o777, 0o666)
		})
	}
}

// anotherUser gives a function that runs a script as a user who did not make the lake.
func anotherUser(t *testing.T, d *daybooktest.Daybook, lake daybooktest.Lake) func(script string) daybooktest.Result {
	t.Helper()
	if lake == daybooktest.HDFS {
		return func(script string) daybooktest.Result {
			return runScript(t, d, daybooktest.Binary(t), "export HADOOP_USER_NAME=bob; "+script, nil)
		}
	}
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user; the modes are tested on their own")
	}
	binary := filepath.Join(d.Dir, "daybook")
	output(t, exec.Command("install", "-m", "755", daybooktest.Binary(t), binary))
	for _, path := range []string{filepath.Dir(d.Dir), d.Dir, d.ConfigFile()} {
		require.NoError(t, os.Chmod(path, 0o755))
	}
	return func(script string) daybooktest.Result {
		return runScript(t, d, binary, "unset TMPDIR; "+script, &syscall.Credential{Uid: 65534, Gid: 65534})
	}
}

func TestAnotherUserCanWatchAndNoMore(t *testing.T) {
	t.Parallel()
	s := newSite(t, orders)
	for lake, remedy := range map[daybooktest.Lake]string{daybooktest.Local: "`sudo -u root`", daybooktest.HDFS: "HADOOP_USER_NAME="} {
		t.Run(string(lake), func(t *testing.T) {
			t.Parallel()
			d := daybooktest.New(t, lake, s.server.URL(s.database))
			d.ConfigureYAML(t, "lake: {dir_mode: '0777', file_mode: '0666'}")
			asAnother := anotherUser(t, d, lake)
			tryAll := func() {
				for command, want := range map[string]string{"status": day1, "wait " + day1: day1 + " is published", "hive-ddl": "CREATE EXTERNAL TABLE"} {
					if result := asAnother("daybook " + command); result.Code != 0 || !strings.Contains(result.Stdout, want) {
						t.Errorf("%s gave %+v", command, result)
					}
				}
				for _, command := range []string{"run", "sync", "rebuild " + day1, "verify", "check"} {
					if result := asAnother("daybook " + command); result.Code != 2 || !strings.Contains(result.Stdout+result.Stderr, remedy) {
						t.Errorf("%s gave %+v", command, result)
					}
				}
			}
			run := d.Start(t, "run")
			run.AwaitLog(t, "owning the lake")
			d.Run(t, "sync", day1)
			tryAll()
			d.Run(t, "rebuild", day1)
			run.Stop(t)
			tryAll()
			if lake == daybooktest.Local {
				const trespass = `cd lake; find _daybook -writable -print -o -name '*.parquet' -readable -print; mv _daybook taken && echo moved`
				if result := asAnother(trespass); result.Stdout != "" {
					t.Errorf("another user reached %s", result.Stdout)
				}
			}
		})
	}
}
