package capture

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"daybook/binlog"
	"daybook/binlog/ddl"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/router"
)

const (
	// longestStatement is how far a stamp may be behind those before it from the same server, and still be real.
	longestStatement = time.Hour

	lacksLateChange   = "a transaction that was committed before the cut reached the source only after it"
	holdsLateChange   = "it holds a transaction of an earlier day, which reached the source only after that day's cut"
	holdsEarlyChange  = "it was changed after a cut that had to wait for the source to catch up"
	closedWhileBehind = "it was closed by hand while the source, a replica, may have been behind"
)

// noteOrigin records that a server's own transactions have been read up to a time.
func (c *Capture) noteOrigin(serverID uint32, through time.Time) {
	if c.m.Log.Origins == nil {
		c.m.Log.Origins = map[uint32]time.Time{}
	}
	if through.After(c.m.Log.Origins[serverID]) {
		c.m.Log.Origins[serverID] = through
	}
}

// markIfLate marks the tables that a replicated transaction changes, on each day that was cut without it.
//
// A server logs its own transactions in the order of their commits. So one was not committed before those that came
// ahead of it from the same server, whatever its stamp says, unless a replica has applied them out of order.
func (c *Capture) markIfLate(l *link, transaction *binlog.Transaction, committed time.Time) error {
	if c.options.Calendar == nil || len(c.m.Cuts) == 0 || l.isOwn(transaction) {
		return nil
	}
	lastCut := c.m.Cuts[len(c.m.Cuts)-1].Time
	if !committed.Before(lastCut) {
		return nil
	}
	if !c.m.Position.Set.Skips(transaction.ID) {
		readThrough := c.m.Log.Origins[transaction.ServerID]
		isForged := committed.Before(readThrough.Add(-longestStatement))
		committed = later(committed, readThrough)
		if isForged || !committed.Before(lastCut) {
			return nil
		}
	}
	changed, err := c.changedBy(l, transaction)
	if err != nil || len(changed) == 0 {
		return err
	}
	for _, cut := range c.m.Cuts {
		if committed.Before(cut.Time) {
			c.markInexact(cut, changed, lacksLateChange)
		}
	}
	for _, name := range changed {
		// The open day's whole table is right again, but its changes are not all that day's.
		t := c.tables[name]
		if t != nil && t.Inexact == "" && landsChanges(c.route(name)) {
			t.Inexact = holdsLateChange
		}
	}
	if !l.warnedOfLate.Equal(lastCut) {
		l.warnedOfLate = lastCut
		c.log.Warn("a transaction reached the source after its day was cut; raise calendar.replica_idle if this recurs",
			zap.Stringer("transaction", transaction.End), zap.Time("committed", committed))
	}
	return nil
}

// landsChanges reports whether a table has a partition that depends on the day in which a change falls.
func landsChanges(route *router.Route) bool {
	return slices.ContainsFunc(route.Outputs, func(output router.Output) bool {
		isSnapshot := output.Strategy == router.Once || output.Strategy == router.Full && !output.MarkDeletes
		return output.Lake && !isSnapshot
	})
}

// noteEarly records that tables are about to take a change that was committed after the open day's cut.
func (c *Capture) noteEarly(tables []row.TableName, committed time.Time) {
	for _, name := range tables {
		i := slices.IndexFunc(c.m.Log.Early, func(early manifest.EarlyChange) bool { return early.Table == name })
		if i < 0 {
			c.m.Log.Early = append(c.m.Log.Early, manifest.EarlyChange{Table: name, Through: committed})
		} else {
			c.m.Log.Early[i].Through = later(c.m.Log.Early[i].Through, committed)
		}
	}
}

// markEarlyChanges marks, for the day that is about to be cut, the tables that hold a later day's change, and those
// whose changes of this day have gone to an earlier one.
func (c *Capture) markEarlyChanges(cut time.Time) {
	for _, early := range c.m.Log.Early {
		t := c.tables[early.Table]
		if t == nil || t.route == nil || t.Inexact != "" {
			continue
		}
		if !early.Through.Before(cut) || landsChanges(t.route) {
			t.Inexact = holdsEarlyChange
		}
	}
	c.m.Log.Early = slices.DeleteFunc(c.m.Log.Early, func(early manifest.EarlyChange) bool { return early.Through.Before(cut) })
}

// changedBy lists the captured tables that a transaction will change, itself or by a cascade. It applies nothing.
func (c *Capture) changedBy(l *link, transaction *binlog.Transaction) ([]row.TableName, error) {
	s := &survey{capture: c, link: l}
	switch transaction.Kind {
	case binlog.Commit:
		err := l.decoder.Decode(transaction, s)
		return s.changed, err
	case binlog.CommitPrepared:
		i := slices.IndexFunc(c.m.Prepared, func(p *manifest.Prepared) bool { return p.XID == transaction.XID })
		if i < 0 {
			s.addDatabase("")
			break
		}
		for _, held := range c.m.Prepared[i].Tables {
			s.addWithDescendants(held.Name)
		}
	}
	return s.changed, nil
}

// survey is a binlog.Handler that only notes which captured tables are changed.
type survey struct {
	capture *Capture
	link    *link
	changed []row.TableName
}

// Table asks for no rows.
func (s *survey) Table(row.TableName) *row.Table { return nil }

// Rows notes the event's table, and those that it may cascade into.
func (s *survey) Rows(event *binlog.Rows) error {
	s.add(event.Table)
	if event.Op == row.Insert || !event.ForeignKeyChecks {
		return nil
	}
	acts := func(key *row.ForeignKey) (deleted, updated bool) {
		return event.Op == row.Delete, event.Op == row.Update && key.OnUpdate != ""
	}
	s.capture.eachReached(event.Table, acts, func(r reference) { s.add(r.child.Name) })
	return nil
}

// Statement notes the tables that a statement defines or may write.
func (s *survey) Statement(statement *binlog.Statement) error {
	for _, effect := range s.link.parser.Effects(statement, catalog{s.capture}) {
		switch effect.Kind {
		case ddl.DatabaseDefined:
		case ddl.DatabaseDropped, ddl.Written:
			s.addDatabase(effect.Name.Database)
		case ddl.Renamed:
			s.add(effect.Name)
			s.add(effect.To)
		default:
			s.add(effect.Name)
		}
	}
	return nil
}

func (s *survey) add(name row.TableName) {
	if s.capture.route(name) != nil && !slices.Contains(s.changed, name) {
		s.changed = append(s.changed, name)
	}
}

func (s *survey) addWithDescendants(name row.TableName) {
	s.add(name)
	s.capture.eachReached(name, always, func(r reference) { s.add(r.child.Name) })
}

// addDatabase adds the tables of a database, or of all for "".
func (s *survey) addDatabase(database string) {
	for _, t := range s.capture.tablesOf(database) {
		s.addWithDescendants(t.Name)
	}
}
