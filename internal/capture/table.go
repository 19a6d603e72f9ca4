package capture

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"go.uber.org/zap"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
	"daybook/router"
)

// table is a tracked table. Unless it is frozen, its history's newest schema is its plan's; so is a read's.
type table struct {
	*manifest.Table
	// route is nil for a table that is only watched, and plan also while it is unknown, dropped or stopped.
	route   *router.Route
	plan    *router.Plan
	shaper  *router.Shaper
	journal *state.Journal
	read    *read

	// edits counts the statements that have touched the table, so that a definition from the catalogue can be
	// told to be stale.
	edits int
	// wanted makes the next read due at once, whatever its cause.
	wanted bool
	// failedReads counts the attempts since the last read that ended.
	failedReads int
	retryAt     time.Time
	// mismatched is set once a table map that does not fit has led to a check, until the next read ends.
	mismatched bool
}

// follows reports whether the log's changes go into the table's history.
func (t *table) follows() bool {
	return t.History != nil && t.plan != nil && (t.Doubt == nil || !t.Doubt.Frozen)
}

// awaitsRead reports whether the table is in a doubt that a read can end.
func (t *table) awaitsRead() bool {
	return t.route != nil && t.Doubt != nil && !t.Dropped && t.Stopped == ""
}

// routesCached bounds the memory that tables with ever new names can fill.
const routesCached = 50_000

func (c *Capture) route(name row.TableName) *router.Route {
	route, cached := c.routes[name]
	if !cached {
		if len(c.routes) >= routesCached {
			clear(c.routes)
		}
		route = c.options.Router.RouteIn(c.m, name)
		c.routes[name] = route
	}
	return route
}

// track gives a table's entry. A new one is of a table that does not exist.
func (c *Capture) track(name row.TableName) *table {
	if t := c.tables[name]; t != nil {
		return t
	}
	t := &table{Table: &manifest.Table{Name: name, Dropped: true}, route: c.route(name)}
	if t.route != nil {
		t.Fingerprint, t.Outputs = t.route.Fingerprint, t.route.LakeOutputs()
		c.noteLive(t)
	}
	i, _ := c.m.Place(name)
	c.m.Tables, c.tables[name] = slices.Insert(c.m.Tables, i, t.Table), t
	return t
}

// noteLive keeps LiveFrom up with the table's route.
func (c *Capture) noteLive(t *table) {
	switch {
	case !t.route.Live:
		t.LiveFrom = manifest.Never
	case t.LiveFrom == manifest.Never:
		c.m.Seq++
		t.LiveFrom = c.m.Seq
		c.changed()
		signal(c.urgent)
	}
}

// suspect has the catalogue asked about a table, which may exist although the log has not said so.
func (c *Capture) suspect(name row.TableName) {
	if t := c.track(name); t.Dropped && !t.Unchecked {
		t.Unchecked = true
		c.changed()
	}
}

// doubt has a table read again. A read that is under way starts anew, unless the cause is one that recurs: it
// might then never end, so it is finished, and the doubt stays.
func (c *Capture) doubt(t *table, doubt manifest.Doubt) {
	if t.route == nil || t.Dropped {
		return
	}
	stalls := doubt.Frozen && t.History != nil && (t.Doubt == nil || !t.Doubt.Frozen)
	switch {
	case t.Read != nil && doubt.Recurring:
		if t.Read.Spoiled == nil {
			t.Read.Spoiled = &doubt
		}
		return
	case t.Doubt == nil:
		t.Doubt = &doubt
		if t.History != nil && c.verification == nil {
			c.log.Info("table will be read again", zap.Stringer("table", t.Name), zap.String("reason", doubt.Reason))
		}
	case doubt.Recurring:
		return
	default:
		if t.Doubt.Recurring {
			t.Doubt.Reason, t.Doubt.Recurring = doubt.Reason, false
		}
		t.Doubt.Frozen = t.Doubt.Frozen || doubt.Frozen
	}
	c.abandonRead(t)
	if stalls {
		c.noteStall(t)
	}
	c.changed()
}

// noteStall records where a history stands still, and has live outputs pass that place only by way of a checkpoint.
func (c *Capture) noteStall(t *table) {
	c.m.Seq++
	t.History.Stalls = append(t.History.Stalls, manifest.Stall{Seq: c.m.Seq, Position: c.m.Position.Clone(), Lineage: c.m.Lineage})
	if c.options.Tap != nil {
		c.options.Tap.Mended(t.Name, c.m.Seq)
	}
}

func (c *Capture) freeze(t *table, reason string) {
	c.doubt(t, manifest.Doubt{Reason: reason, Frozen: true})
}

// settle ends a table's doubt. The day that receives the difference is inexact if an earlier one lacked it.
func (c *Capture) settle(t *table) {
	if t.Doubt != nil && t.Doubt.Crossed {
		t.Inexact = t.Doubt.Reason
	}
	t.Remasked = false
	t.Doubt, t.wanted, t.failedReads, t.mismatched = nil, false, 0, false
	c.changed()
}

// stop gives up on a table until its definition changes, Daybook restarts or a re-read is asked for.
func (c *Capture) stop(t *table, cause error) {
	if t.route == nil {
		return
	}
	if t.Stopped != cause.Error() {
		c.log.Error("table stopped; the others go on", zap.Stringer("table", t.Name), zap.Error(cause))
	}
	c.freeze(t, "the table was stopped: "+cause.Error())
	t.Stopped, t.plan = cause.Error(), nil
}

func (c *Capture) drop(t *table) {
	c.abandonRead(t)
	t.Dropped, t.Unchecked, t.Stopped, t.plan, c.children = true, false, "", nil, nil
	c.changed()
}

// lose notes that a table exists, with a definition and rows that the log does not tell.
func (c *Capture) lose(t *table, reason string) {
	t.Dropped, t.Vacated, t.Unknown, t.Unchecked, t.plan, c.children = false, false, true, true, nil, nil
	c.freeze(t, reason)
	c.changed()
}

// inheritByName gives the columns of a definition that the log did not derive from the last one the IDs of
// their namesakes, so that rows can be compared across the two.
// Where a concealed column has no namesake, any new column may be that one renamed, and is concealed too.
func (t *table) inheritByName(definition *row.Table) {
	var earlier []row.Column
	if t.Source != nil {
		earlier = t.Source.Columns
	}
	secretLost := slices.ContainsFunc(earlier, func(column row.Column) bool {
		return slices.Contains(t.Concealed, column.ID) && row.Find(definition.Columns, column.Name) < 0
	})
	for i := range definition.Columns {
		column := &definition.Columns[i]
		column.ID, column.Fill = 0, nil
		if j := row.Find(earlier, column.Name); j >= 0 {
			column.ID, column.Fill = earlier[j].ID, earlier[j].Fill
		} else if secretLost {
			t.LastColumnID++
			column.ID, t.Concealed = t.LastColumnID, append(slices.Clip(t.Concealed), t.LastColumnID)
		}
	}
}

// redefine takes over a definition that holds from the present position on.
func (c *Capture) redefine(t *table, definition *row.Table) error {
	oldColumns := t.LastColumnID
	for i := range definition.Columns {
		if definition.Columns[i].ID == 0 {
			t.LastColumnID++
			definition.Columns[i].ID = t.LastColumnID
		}
	}
	t.Source, t.Unknown, t.Dropped, t.Vacated = definition, false, false, false
	c.watchParents(t)
	c.changed()
	return c.replan(t, oldColumns)
}

// replan fits the route to the table's definition, and freezes a history that cannot follow the change.
// Columns with IDs up to oldColumns had values before.
func (c *Capture) replan(t *table, oldColumns int) error {
	if t.route == nil {
		return nil
	}
	plan, err := t.route.Plan(t.Source, router.Past{Concealed: t.Concealed, KeyGeneration: t.KeyGeneration})
	if err = cmp.Or(err, c.hiddenAncestor(t)); err != nil {
		c.stop(t, err)
		return nil
	}
	if t.History != nil && (t.Doubt == nil || !t.Doubt.Frozen) &&
		(t.plan != nil && plan.Derivation != t.plan.Derivation || !state.Follows(t.History.Newest(), plan.Schema, oldColumns)) {
		c.freeze(t, "a schema change altered its key, converted its values or brought in a column that was not kept")
	}
	if t.Read != nil && !reflect.DeepEqual(t.Read.History.Newest(), plan.Schema) {
		c.abandonRead(t)
	}
	t.plan, t.shaper, t.Stopped = plan, plan.NewShaper(), ""
	if t.route.DependsOnMaskKey() {
		t.KeyCheck = t.route.KeyCheck()
	}
	t.Concealed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Concealed, plan.Concealed))))
	if !t.follows() {
		return nil
	}
	return t.journal.Evolve(plan.Schema)
}
