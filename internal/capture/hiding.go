package capture

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"daybook/binlog/ddl"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
	"daybook/router"
)

// Exposes reports whether the state holds values that the config hides. The router needs no mask key.
func Exposes(routes *router.Router, m *manifest.Manifest) bool {
	exposes := func(t *manifest.Table, history *manifest.History) bool {
		concealment, err := routes.Conceal(m, t, history, nil)
		return concealment != nil || err != nil
	}
	for _, t := range m.Tables {
		if exposes(t, t.History) || t.Read != nil && exposes(t, t.Read.History) {
			return true
		}
	}
	for _, prepared := range m.Prepared {
		if slices.ContainsFunc(prepared.Tables, func(held manifest.Held) bool { return exposes(m.Table(held.Name), held.Changes) }) {
			return true
		}
	}
	return false
}

// Conceal takes out of a manifest, which no capture may hold yet, all that the config hides. It writes the files that
// held it anew, and reports whether there were any. catalog has what CheckConfig gave, or is nil.
func Conceal(ctx context.Context, files *state.Files, routes *router.Router, m *manifest.Manifest, catalog Catalog) (bool, error) {
	concealed := false
	// What is under way is given up rather than rewritten. It is read again.
	exposes := func(t *manifest.Table, history *manifest.History) bool {
		concealment, err := routes.Conceal(m, t, history, nil)
		exposed := concealment != nil || err != nil
		concealed = concealed || exposed
		return exposed
	}
	for i, prepared := range m.Prepared {
		kept := &manifest.Prepared{XID: prepared.XID, Tables: slices.Clone(prepared.Tables)}
		for j, held := range kept.Tables {
			if exposes(m.Table(held.Name), held.Changes) {
				kept.Tables[j].Changes = nil
			}
		}
		m.Prepared[i] = kept
	}
	for _, t := range m.Tables {
		if t.Read != nil && exposes(t, t.Read.History) {
			t.Read = nil
		}
		concealment, err := routes.Conceal(m, t, t.History, catalog[t.Name])
		if err != nil {
			return false, fault.With(fault.Setup, err)
		}
		if concealment == nil {
			continue
		}
		concealed = true
		for version, rewrite := range concealment.Rewrites {
			if err := files.Rewrite(ctx, t.Name, t.History, version, rewrite.From, rewrite.To, rewrite.Apply); err != nil {
				return false, err
			}
		}
		t.Remasked = t.Remasked || concealment.Masks
		if concealment.HashesKey {
			t.KeyCheck = concealment.KeyCheck
		}
	}
	return concealed, nil
}

// passOnHiding has the table that a statement makes, or renames another to, hide what its rows were hidden by.
func (h *handler) passOnHiding(e *ddl.Effect) {
	routes := h.options.Router
	switch {
	case e.Kind == ddl.Renamed:
		routes.NoteRename(h.m, e.Name, e.To)
		h.reroute(e.To)
		h.passOnConcealed(e.Name, e.To)
		if origin := h.tables[e.Name]; origin != nil && h.route(e.To) != nil {
			h.track(e.To).Selected = origin.Selected
		}
	case e.Like != row.TableName{}:
		routes.NoteCopy(h.m, e.Like, e.Name)
		h.reroute(e.Name)
		h.passOnConcealed(e.Like, e.Name)
	}
}

// passOnConcealed gives a new heir the last known columns of its origin. A hidden one that has another name by the
// time that the heir is described then stops it.
func (h *handler) passOnConcealed(from, to row.TableName) {
	origin := h.tables[from]
	if origin == nil || origin.Source == nil || len(origin.Concealed) == 0 || h.route(to) == nil || len(h.options.Router.Inherits(h.m, to)) == 0 {
		return
	}
	if heir := h.track(to); heir.Source == nil {
		heir.Source = &row.Table{Name: to, Columns: origin.Source.Columns}
		heir.Concealed = origin.Concealed
		heir.LastColumnID = origin.LastColumnID
	}
}

// findCopies has those of these new definitions that are copies hide what their originals do. It comes before any
// plan is made of them.
func (c *Capture) findCopies(definitions []*row.Table) {
	if len(definitions) == 0 {
		return
	}
	originals := slices.Clone(definitions)
	for _, t := range c.m.Tables {
		if t.Source != nil && c.tables[t.Name].route != nil && c.tables[t.Name].route.NamesColumns() {
			originals = append(originals, t.Source)
		}
	}
	for _, name := range c.options.Router.FindCopies(c.m, definitions, originals) {
		c.reroute(name)
	}
}

// reroute acts on a change to what a table inherits.
func (c *Capture) reroute(name row.TableName) {
	c.changed()
	from := c.options.Router.Inherits(c.m, name)
	if len(from) == 0 {
		return
	}
	// The copies that migration tools make of the table are affected too.
	clear(c.routes)
	route := c.route(name)
	if route == nil {
		return
	}
	t := c.tables[name]
	if t == nil || t.Fingerprint != route.Fingerprint {
		c.log.Warn("a table hides what those hide whose rows it holds", zap.Stringer("table", name), zap.Stringers("renamed_or_copied_from", from))
	}
	if t != nil && t.route != nil && t.Fingerprint != route.Fingerprint {
		t.route = route
		t.plan = nil
		c.reconfigure(t)
	}
}

// forgetOrigins drops what a table that is gone, and of which nothing is kept, has inherited.
func (c *Capture) forgetOrigins(name row.TableName) {
	if c.tables[name] == nil && len(c.m.OriginsOf(name)) > 0 {
		c.m.SetOrigins(name, nil)
		delete(c.routes, name)
		c.unsaved = true
	}
}

// NeedsMaskKey names the tracked tables whose hidden key the config gives no mask key for.
func NeedsMaskKey(routes *router.Router, m *manifest.Manifest) error {
	var problems []error
	for _, t := range m.Tables {
		route := routes.RouteIn(m, t.Name)
		if route == nil || t.Source == nil || t.Dropped {
			continue
		}
		if _, err := route.Plan(t.Source, router.Past{Concealed: t.Concealed}); errors.Is(err, router.ErrNoMaskKey) {
			problems = append(problems, fmt.Errorf("%s: %w", t.Name, err))
		}
	}
	return fault.With(fault.Setup, errors.Join(problems...))
}
