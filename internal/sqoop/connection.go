package sqoop

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"go.uber.org/zap"
	"golang.org/x/term"

	"daybook/internal/fault"
	"daybook/internal/source"
	"daybook/internal/store"
)

// storePatience is how long HDFS may be out of reach.
const storePatience = time.Minute

// Options say where a command's output goes.
type Options struct {
	// Results takes names, and the arguments of the next incremental import.
	Results io.Writer
	// Terminal takes a progress bar. It may be nil.
	Terminal io.Writer
	Log      *zap.Logger
}

// connection is how to reach the database, and the file system that paths are on by default.
type connection struct {
	jdbcURL
	passwordFile string
	prompt       bool
	defaultFS    string
}

func parseConnection(a arguments) (c connection, err error) {
	if !a.has("connect") {
		return c, fault.Setupf("--connect is required: write --connect %s", urlShape)
	}
	if c.jdbcURL, err = parseJDBC(a.values["connect"]); err != nil {
		return c, err
	}
	if err := a.exclusive([2]string{"password-file", "password"}, [2]string{"password-file", "P"}); err != nil {
		return c, err
	}
	c.user, c.password = cmp.Or(a.values["username"], c.user), cmp.Or(a.values["password"], c.password)
	c.passwordFile, c.prompt = a.values["password-file"], a.has("P")
	c.defaultFS = cmp.Or(a.properties["fs.defaultFS"], a.properties["fs.default.name"], a.values["fs"])
	if c.defaultFS == "local" {
		c.defaultFS = "file:///"
	}
	return c, nil
}

// open gives the store of the folder that holds a path.
func (c connection) open(ctx context.Context, path string, log *zap.Logger) (store.Store, store.Place, error) {
	place, err := store.Resolve(path, c.defaultFS)
	if err != nil {
		return nil, place, err
	}
	place.Folder.Patience, place.Folder.Log = storePatience, log
	folder, err := store.Open(ctx, place.Folder)
	return folder, place, err
}

func (c connection) readPassword(ctx context.Context, log *zap.Logger) (string, error) {
	switch {
	case c.prompt:
		return askPassword(ctx)
	case c.passwordFile == "":
		return c.password, nil
	}
	folder, place, err := c.open(ctx, c.passwordFile, log)
	if err != nil {
		return "", fmt.Errorf("--password-file: %w", err)
	}
	defer func() { _ = folder.Close() }()
	content, err := store.ReadFile(ctx, folder, place.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fault.Setupf("--password-file: %s does not exist; a local file is file:///path", place)
	} else if err != nil {
		return "", fmt.Errorf("--password-file: %w", err)
	}
	password, err := decodeText(content)
	return strings.TrimRight(password, "\r\n"), err
}

func askPassword(ctx context.Context) (string, error) {
	input := int(os.Stdin.Fd())
	echoing, err := term.GetState(input)
	if err != nil {
		return "", fault.Setupf("-P needs a terminal: use --password-file in a script")
	}
	fmt.Fprint(os.Stderr, "Enter password: ")
	defer fmt.Fprintln(os.Stderr)
	// A read of the terminal cannot be called off. After an interrupt it ends with the process.
	var password []byte
	typed := make(chan error, 1)
	go func() {
		var err error
		password, err = term.ReadPassword(input)
		typed <- err
	}()
	select {
	case err := <-typed:
		return string(password), err
	case <-ctx.Done():
		return "", errors.Join(ctx.Err(), term.Restore(input, echoing))
	}
}

func (c connection) connect(ctx context.Context, log *zap.Logger) (*source.Server, error) {
	if len(c.unknown) > 0 {
		log.Warn("these URL options have no effect", zap.Strings("options", c.unknown))
	}
	password, err := c.readPassword(ctx, log)
	if err != nil {
		return nil, err
	}
	options := source.Options{Address: c.address, User: c.user, Password: password, PreferTLS: c.tls == tlsPreferred, Log: log}
	if c.tls == tlsRequired || c.tls == tlsVerified {
		options.TLS = &tls.Config{InsecureSkipVerify: c.tls == tlsRequired}
	}
	return source.Open(ctx, options)
}

func (c connection) dial(ctx context.Context, server *source.Server) (*source.Conn, error) {
	conn, err := server.DialAsClient(ctx, c.database)
	if err != nil || c.sessionVariables == "" {
		return conn, err
	}
	if err := conn.Exec("SET SESSION "+c.sessionVariables, "SET character_set_client = utf8mb4, character_set_results = utf8mb4"); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the URL's sessionVariables: %w", err)
	}
	return conn, nil
}

// classify gives a command's error its exit code: a statement that the server has refused will be refused again.
func classify(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if _, refused := errors.AsType[*mysql.MyError](err); refused && !source.Transient(err) {
		return fault.With(fault.Setup, err)
	}
	return err
}
