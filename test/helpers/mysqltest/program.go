package mysqltest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"daybook/test/helpers/tools"
)

// Program is an installed MySQL or MariaDB server.
type Program struct {
	Path    string
	Banner  string // what --version prints
	MariaDB bool

	env []string
}

// Install returns the server program of a version, which it installs if need be.
func Install(version string) (Program, error) {
	if version != "mariadb" {
		dir, err := tools.Install("mysql-" + version)
		if err != nil {
			return Program{}, err
		}
		return Inspect(filepath.Join(dir, "bin", "mysqld"))
	}
	dir, err := tools.Install("mariadb")
	if err != nil {
		return Program{}, err
	}
	// The libraries that it needs are unpacked beside it.
	libraries, err := filepath.Glob(filepath.Join(dir, "usr", "lib", "*-linux-gnu"))
	if err != nil {
		return Program{}, err
	}
	return Inspect(filepath.Join(dir, "usr", "sbin", "mariadbd"), "LD_LIBRARY_PATH="+strings.Join(libraries, ":"))
}

// Inspect learns what the server program at path is. It will run with env added to the environment.
func Inspect(path string, env ...string) (Program, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Program{}, err
	}
	p := Program{Path: path, env: env}
	banner, err := p.command(path, "--no-defaults", "--version").CombinedOutput()
	if err != nil {
		return Program{}, fmt.Errorf("%s --version: %w\n%s", path, err, banner)
	}
	p.Banner, p.MariaDB = string(bytes.TrimSpace(banner)), bytes.Contains(banner, []byte("MariaDB"))
	return p, nil
}

func (p Program) command(path string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(path, arguments...)
	cmd.Env = append(os.Environ(), p.env...)
	return cmd
}

func (p Program) base() string { return filepath.Dir(filepath.Dir(p.Path)) }

// storageFlags keep the data folder small, so that it is quick to copy.
func (p Program) storageFlags(dir string) []string {
	flags := []string{"--no-defaults", "--basedir=" + p.base(), "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir,
		"--performance-schema=OFF", "--innodb-use-native-aio=OFF", "--innodb-doublewrite=0", "--innodb-flush-log-at-trx-commit=0",
		"--loose-innodb-log-file-size=24M", "--loose-innodb-redo-log-capacity=48M"}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	return flags
}

// fillDataFolder makes dir/data a copy of a freshly initialised folder, which is cached.
func (p Program) fillDataFolder(dir string, flags []string) error {
	fixed := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return !fixedAtInitialisation(flag) })
	cache := filepath.Join(tools.Dir(), "mysql-templates")
	template := filepath.Join(cache, fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, p.Banner, p.storageFlags(""), fixed))))
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	lock, err := os.Create(template + ".lock")
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	if _, err := os.Stat(template); err == nil {
		return os.CopyFS(filepath.Join(dir, "data"), os.DirFS(template))
	}
	if err := p.initialise(dir, fixed); err != nil {
		return err
	}
	if err := os.RemoveAll(template + ".new"); err != nil {
		return err
	}
	if err := os.CopyFS(template+".new", os.DirFS(filepath.Join(dir, "data"))); err != nil {
		return err
	}
	return os.Rename(template+".new", template)
}

func fixedAtInitialisation(flag string) bool {
	name, _, _ := strings.Cut(strings.ReplaceAll(flag, "_", "-"), "=")
	return name == "--lower-case-table-names" || name == "--innodb-page-size"
}

func (p Program) initialise(dir string, flags []string) error {
	flags = append(p.storageFlags(dir), flags...)
	cmd := p.command(p.Path, append(flags, "--initialize-insecure")...)
	if p.MariaDB {
		cmd = p.command(filepath.Join(p.base(), "bin", "mariadb-install-db"),
			append(flags, "--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve")...)
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initialise %s: %w\n%s", p.Path, err, output)
	}
	// Without this file, each copy makes up a server_uuid of its own.
	return os.RemoveAll(filepath.Join(dir, "data", "auto.cnf"))
}
