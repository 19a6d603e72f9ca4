package capture

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/source"
)

// described is what the catalogue said of a table.
type described struct {
	table      *table
	edits      int
	definition *row.Table
	refusal    error
}

// checkDefinitions compares tracked definitions with the catalogue whenever it is signalled. That is how a new
// table's definition is learnt, and it catches whatever the parser may have got wrong.
//
// The catalogue is at the log's end, and the tracked definitions may be days behind. But once the log has been
// applied up to that end with no statement touching a table, the two speak of the same moment.
func (c *Capture) checkDefinitions(ctx context.Context, l *link, signals <-chan struct{}) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-signals:
		}
		var batch []described
		c.mu.Lock()
		for _, t := range c.tablesOf("") {
			if t.Unchecked {
				batch = append(batch, described{table: t, edits: t.edits})
			}
		}
		c.mu.Unlock()
		if err := c.checkBatch(ctx, l, batch); err != nil {
			return err
		}
	}
}

func (c *Capture) checkBatch(ctx context.Context, l *link, batch []described) error {
	if len(batch) == 0 {
		return nil
	}
	for i := range batch {
		d := &batch[i]
		d.definition, d.refusal = persist(ctx, l, func(ctx context.Context) (*row.Table, error) { return l.server.Describe(ctx, d.table.Name) })
		if ctx.Err() != nil || errors.Is(d.refusal, source.ErrOtherServer) {
			return d.refusal
		}
	}
	return c.atHead(ctx, l, func(source.Head) error {
		defer c.changed()
		current := slices.DeleteFunc(batch, func(d described) bool { return d.table.edits != d.edits || c.tables[d.table.Name] != d.table })
		var fresh []*row.Table
		for _, d := range current {
			if d.definition != nil && (d.table.Unknown || d.table.Dropped) {
				fresh = append(fresh, d.definition)
			}
		}
		c.findCopies(fresh)
		for _, d := range current {
			if err := c.fail(c.adopt(d)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Capture) adopt(d described) error {
	t := d.table
	defer func() { t.Unchecked = false }()
	switch {
	case d.refusal != nil:
		c.lose(t, "its definition could not be read")
		if c.stop(t, d.refusal); t.Source == nil {
			c.undescribed[t.Name] = d
			c.eachReached(t.Name, always, func(r reference) { c.stop(r.child, c.hiddenAncestor(r.child)) })
		}
		return nil
	case d.definition == nil:
		c.drop(t)
		return nil
	case t.Dropped:
		c.lose(t, "it has not been read yet")
	case !t.Unknown && !sameRows(t.Source, d.definition):
		c.lose(t, "its definition differed from what the log had told")
	}
	unseen := slices.ContainsFunc(acting(d.definition), func(key *row.ForeignKey) bool {
		return !slices.ContainsFunc(acting(t.Source), func(known *row.ForeignKey) bool {
			return known.Parent == key.Parent && known.OnDelete == key.OnDelete && known.OnUpdate == key.OnUpdate
		})
	})
	if unseen {
		doubt := manifest.Doubt{Reason: "changes may have cascaded into it before its ancestors' foreign keys were known"}
		c.doubt(t, doubt)
		c.doubtDescendants(t.Name, doubt)
	}
	if !t.Unknown {
		keepSureLabels(t.Source, d.definition)
	}
	t.inheritByName(d.definition)
	return c.redefine(t, d.definition)
}

// sameRows reports whether rows are decoded and told apart alike under a tracked and a described definition.
func sameRows(tracked, described *row.Table) bool {
	return tracked.HiddenColumns() == described.HiddenColumns() && slices.Equal(tracked.Key(), described.Key()) &&
		slices.EqualFunc(tracked.Columns, described.Columns, func(a, b row.Column) bool {
			if len(b.Type.UnsureLabels) > 0 && len(a.Type.Labels) == len(b.Type.Labels) {
				b.Type.Labels, b.Type.UnsureLabels = a.Type.Labels, a.Type.UnsureLabels
			}
			return a.Name == b.Name && a.Invisible == b.Invisible && reflect.DeepEqual(a.Type, b.Type)
		})
}

// keepSureLabels prefers the labels that DDL in the log spelled out to those that the catalogue garbles.
func keepSureLabels(tracked, described *row.Table) {
	for i := range described.Columns {
		if t := &described.Columns[i].Type; len(t.UnsureLabels) > len(tracked.Columns[i].Type.UnsureLabels) {
			*t = tracked.Columns[i].Type
		}
	}
}
