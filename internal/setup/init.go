// Package setup does the work of `init` and `check`: it writes a first config, and tests one against the world.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"daybook/internal/config"
	"daybook/internal/fault"
	"daybook/internal/source"
)

// Plan says what config is to be written, and where.
type Plan struct {
	File   string
	Source config.Source
	// Password is kept in a file of its own beside the config.
	Password string
	// Root is "" for the default lake.
	Root string
}

// Written says what Init has made.
type Written struct {
	// PasswordFile is "" where there is no password.
	PasswordFile string
	Tables       int
}

func (p *Plan) stem() string { return strings.TrimSuffix(filepath.Base(p.File), filepath.Ext(p.File)) }

func (p *Plan) passwordFile() string {
	return filepath.Join(filepath.Dir(p.File), p.stem()+".password")
}

// Vacant refuses a config file that is there already.
func Vacant(file string) error {
	if _, err := os.Lstat(file); err == nil {
		return explainWrite(file, fs.ErrExist)
	}
	return nil
}

// Init writes a config for the server's tables. It replaces no file, and leaves none behind if it fails.
func Init(ctx context.Context, server *source.Server, plan Plan) (written Written, err error) {
	d := &draft{source: plan.Source, root: cmp.Or(plan.Root, "./lake")}
	if d.serverZone, err = server.TimeZone(ctx); err != nil {
		return written, err
	}
	if d.tables, err = proposals(ctx, server, plan.Source.Database); err != nil {
		return written, err
	}
	if plan.Password != "" {
		written.PasswordFile = plan.passwordFile()
		d.passwordFile = quote(filepath.Base(written.PasswordFile))
	}
	if folder, _ := filepath.Abs(filepath.Dir(plan.File)); folder == config.SystemFolder {
		d.forUnit(&plan)
	}
	text := d.text()
	if _, err := config.Parse(text, plan.File); err != nil {
		return written, fmt.Errorf("nothing was written, since the config would be faulty:\n%w", err)
	}
	if err := create(plan.File, text, 0o644); err != nil {
		return written, err
	}
	if plan.Password != "" {
		if err := create(written.PasswordFile, plan.Password+"\n", 0o600); err != nil {
			return written, errors.Join(err, os.Remove(plan.File))
		}
	}
	written.Tables = len(d.tables)
	return written, nil
}

// forUnit fits the draft to daybook.service, or to the instance of daybook@.service that reads the file.
func (d *draft) forUnit(plan *Plan) {
	d.root = cmp.Or(plan.Root, config.SystemLake)
	if d.passwordFile != "" {
		d.passwordFile = `"${CREDENTIALS_DIRECTORY}/` + d.passwordFile[1:] + "  # outside systemd, this file's folder"
	}
	if plan.stem() != "daybook" {
		d.name = plan.stem()
	}
}

func proposals(ctx context.Context, server *source.Server, database string) ([]proposal, error) {
	if database != "" {
		known, err := server.DatabaseCollations(ctx)
		if err != nil {
			return nil, err
		}
		if server.Info.LowerCaseNames != 0 {
			database = strings.ToLower(database)
		}
		if _, found := known[database]; !found {
			return nil, fault.Setupf("the user sees no database %q: check its name, and GRANT SELECT ON %s.* to the user", database, source.Quote(database))
		}
	}
	tables, err := server.Tables(ctx)
	var all []proposal
	for _, listed := range tables {
		if database != "" && listed.Name.Database != database {
			continue
		}
		switch table, err := server.Describe(ctx, listed.Name); {
		case source.Transient(err) || ctx.Err() != nil:
			return nil, cmp.Or(err, ctx.Err())
		case err != nil:
			all = append(all, proposal{table: listed.Name, strategy: config.Skip, reason: err.Error()})
		case table != nil:
			all = append(all, propose(listed, table))
		}
	}
	if err == nil && database == "" && len(all) == 0 {
		err = fault.Setupf("the user sees no tables: name a database in the URL, and GRANT SELECT on it")
	}
	return all, err
}

func create(path, content string, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return explainWrite(path, err)
	}
	_, err = file.WriteString(content)
	// The service's user must be able to read the config, whatever the umask of who writes it.
	if err = errors.Join(err, file.Chmod(mode), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func explainWrite(path string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fault.Setupf("%s exists, and init replaces no file: move it away, or name another config with -c", path)
	}
	return fault.Setupf("%w: name a config with -c in a folder that exists and that you may write", err)
}
