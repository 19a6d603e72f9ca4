package capture

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"

	"daybook/binlog"
	"daybook/binlog/ddl"
	"daybook/internal/fault"
	"daybook/internal/gtid"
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
	var err3, err4 error
	l.listed, err3 = server.Tables(ctx)
	l.retention, err4 = server.Retention(ctx)
	head, err5 := server.Head(ctx)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return nil, err
	}
	l.noteHead(head, time.Now())
	info := server.Info
	l.parser = ddl.NewParser(ddl.Dialect{MariaDB: info.MariaDB, Version: info.Version, LowerCaseNames: info.LowerCaseNames,
		Collations: collations.ByID, DefaultCollations: collations.Default, DefaultEngine: info.DefaultEngine, SystemSummerTime: info.SystemSummerTime})
	if err := c.checkConfig(ctx, l); err != nil {
		return nil, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.m.IsNew() {
		c.m.Position, c.m.LogTime = start, l.lastHead.Now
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
		c.m.Log.Landmark = gtid.Landmark{}
	}
	l.log = binlog.NewReader(binlog.Options{Server: server, ServerID: c.options.ServerID, Start: c.m.Position.Clone(),
		Landmark: c.m.Log.Landmark, Scratch: c.options.Scratch, QueueBytes: c.options.QueueBytes, Log: c.log})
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
