package capture

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"

	"daybook/binlog"
	"daybook/binlog/ddl"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/source"
	"daybook/snapshot"
)

// connect checks a server, fits the manifest to the config and to the server's tables, and links the two.
func (c *Capture) connect(ctx context.Context, server *source.Server, skipGap bool) (*link, error) {
	if err := c.checkSource(ctx, server); err != nil {
		return nil, err
	}
	// The position is noted first: whatever is created after the listing is then in the log.
	start, err := server.Visible(ctx)
	if err != nil {
		return nil, err
	}
	l := &link{server: server, decoder: binlog.NewDecoder(server.Info)}
	collations, err1 := server.Collations(ctx)
	defaults, err2 := server.DatabaseCollations(ctx)
	var err3, err4, err5 error
	l.listed, err3 = server.Tables(ctx)
	l.retention, err4 = server.Retention(ctx)
	l.lastHead, err5 = server.Head(ctx)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return nil, err
	}
	l.headAt = time.Now()
	info := server.Info
	l.parser = ddl.NewParser(ddl.Dialect{MariaDB: info.MariaDB, Version: info.Version, LowerCaseNames: info.LowerCaseNames,
		Collations: collations.ByID, DefaultCollations: collations.Default, DefaultEngine: info.DefaultEngine, SystemSummerTime: info.SystemSummerTime})
	if err := c.checkConfig(ctx, l); err != nil {
		return nil, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.m.Salt == nil {
		c.m.Salt, c.m.Position, c.m.LogTime = []byte(rand.Text()), start, l.lastHead.Now
	}
	c.m.FoldsNames, c.link = info.LowerCaseNames != 0, l
	if c.m.Collations == nil || skipGap {
		c.m.Collations = defaults
	}
	if err := c.fail(c.fit(l, skipGap)); err != nil {
		return nil, err
	}
	if skipGap {
		c.m.Position, c.m.Prepared, c.m.Lineage = start, nil, c.m.Lineage+1
	}
	l.log = binlog.NewReader(binlog.Options{Server: server, ServerID: c.options.ServerID, Start: c.m.Position.Clone(),
		Scratch: c.options.Scratch, QueueBytes: c.options.QueueBytes, Log: c.log})
	l.tables = snapshot.NewReader(snapshot.Options{Server: server, Workers: c.options.Workers, RowsPerSecond: c.options.RowsPerSecond, Log: c.log})
	c.progress.Broadcast()
	return l, nil
}

func (c *Capture) checkSource(ctx context.Context, server *source.Server) error {
	problems, err := server.Check(ctx, c.options.Databases)
	var fixes []string
	for _, problem := range problems {
		if problem.Fatal {
			fixes = append(fixes, "\n  - "+problem.What+"\n    "+problem.Remedy)
		} else {
			c.log.Warn(problem.What, zap.String("remedy", problem.Remedy))
		}
	}
	if len(fixes) > 0 {
		return fault.Setupf("the source is not set up for Daybook:%s", strings.Join(fixes, ""))
	}
	return err
}

// checkConfig refuses a config that does not fit the tables which it is applied to for the first time.
func (c *Capture) checkConfig(ctx context.Context, l *link) error {
	fingerprints, configured := map[row.TableName]string{}, false
	c.Inspect(func(m *manifest.Manifest, _ Condition) {
		configured = c.configured
		for _, t := range m.Tables {
			fingerprints[t.Name] = t.Fingerprint
		}
	})
	if configured {
		return nil
	}
	var misfits []error
	for _, listed := range l.listed {
		route := c.options.Router.Route(listed.Name, l.server.Info.LowerCaseNames != 0)
		if route == nil || !route.NamesColumns() || route.Fingerprint == fingerprints[listed.Name] {
			continue
		}
		definition, err := l.server.Describe(ctx, listed.Name)
		if source.Transient(err) {
			return err
		}
		if definition == nil {
			continue // The check of definitions stops or drops it.
		}
		misfits = append(misfits, route.Misfits(definition)...)
	}
	return fault.With(fault.Setup, errors.Join(misfits...))
}

// fit brings the manifest in line with the config, once, and with the server at every connection.
func (c *Capture) fit(l *link, skipGap bool) error {
	for _, saved := range c.m.Clone().Tables {
		t := c.tables[saved.Name]
		// Chunks from another server may hold transactions that never reached this one.
		if t.Read != nil && (t.Read.Through == "" || c.m.Position.Server != l.server.Info.Identity) {
			c.abandonRead(t)
		}
		if !c.configured {
			if err := c.configure(t); err != nil {
				return err
			}
		}
		if skipGap && !t.Dropped {
			c.lose(t, "the log no longer led on from Daybook's position")
		}
	}
	c.configured = true
	for _, listed := range l.listed {
		if c.route(listed.Name) != nil {
			c.suspect(listed.Name)
		}
	}
	c.fitCalendar()
	if skipGap {
		return c.cutGap(l.lastHead.Now)
	}
	return nil
}

func (c *Capture) configure(t *table) error {
	if t.route = c.route(t.Name); t.route != nil {
		t.Outputs = t.route.LakeOutputs()
		c.noteLive(t)
	}
	switch {
	case t.route == nil:
		t.Unchecked = t.Unchecked || t.Unknown && !t.Dropped
		if t.Fingerprint != "" {
			if c.abandonRead(t); t.History != nil {
				c.noteStall(t)
			}
			t.Fingerprint, t.Stopped = "", ""
			c.changed()
		}
	case t.Fingerprint != t.route.Fingerprint:
		t.Fingerprint, t.Concealed = t.route.Fingerprint, nil
		c.m.Seq++
		t.Reconfigured, t.Withheld = c.m.Seq, t.History != nil && t.route.Hides(t.History.Newest())
		c.freeze(t, "its config changed")
		t.Unchecked = !t.Dropped
	case t.Stopped != "":
		t.Unchecked = true
	}
	if t.Unknown || t.Dropped {
		return nil
	}
	c.watchParents(t)
	return c.replan(t, t.LastColumnID)
}
