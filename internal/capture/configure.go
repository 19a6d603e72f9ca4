package capture

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/source"
	"daybook/router"
)

// Catalog has definitions as the server gives them now.
type Catalog map[row.TableName]*row.Table

// CheckConfig refuses a config that does not fit the tables which it is applied to for the first time, or that means
// to hide columns and would not. It gives the definitions of those tables, and the manifest's Guarded.
func CheckConfig(ctx context.Context, server *source.Server, listed []source.Listed, routes *router.Router, m *manifest.Manifest) (Catalog, []row.TableName, error) {
	m.FoldsNames = server.Info.LowerCaseNames != 0
	catalog := Catalog{}
	var names []row.TableName
	var misfits []error
	for _, entry := range listed {
		names = append(names, entry.Name)
		route, t := routes.RouteIn(m, entry.Name), m.Table(entry.Name)
		if route == nil || !route.NamesColumns() || t != nil && t.Fingerprint == route.Fingerprint {
			continue
		}
		definition, err := server.Describe(ctx, entry.Name)
		if source.Transient(err) {
			return nil, nil, err
		}
		if definition == nil {
			continue // The check of definitions stops or drops it.
		}
		catalog[entry.Name] = definition
		misfits = append(misfits, route.Misfits(definition)...)
	}
	guarded, unguarded := routes.Guard(m, names, catalog)
	return catalog, guarded, fault.With(fault.Setup, errors.Join(slices.Concat(unguarded, misfits)...))
}

// checkConfig runs CheckConfig at the first connection.
func (c *Capture) checkConfig(ctx context.Context, l *link) error {
	c.mu.Lock()
	m, configured := c.m.Clone(), c.configured
	c.mu.Unlock()
	if configured {
		return nil
	}
	_, guarded, err := CheckConfig(ctx, l.server, l.listed, c.options.Router, m)
	if err == nil && !slices.Equal(guarded, m.Guarded) {
		c.Update(func(m *manifest.Manifest) { m.Guarded = guarded })
	}
	return err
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
	if !c.configured && !reflect.DeepEqual(c.m.Settings, c.options.Settings) {
		c.m.Settings = c.options.Settings
		c.changed()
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
		t.Concealed = nil
		c.reconfigure(t)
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

// reconfigure has a table whose route has another fingerprint read again under it.
func (c *Capture) reconfigure(t *table) {
	if t.History != nil && router.HasHashedKey(t.History.Newest()) && t.KeyCheck != t.route.KeyCheck() {
		// The old hashes match no new ones. As a column of their own, they let rows be matched by their other values.
		t.KeyGeneration++
		t.KeyCheck = t.route.KeyCheck()
	}
	t.Fingerprint = t.route.Fingerprint
	c.m.Seq++
	t.Reconfigured = c.m.Seq
	c.freeze(t, "its config changed")
}
