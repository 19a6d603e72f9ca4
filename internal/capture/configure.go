package capture

import (
	"context"
	"crypto/rand"
	"errors"
	"reflect"

	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/source"
)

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
	if c.m.Salt == nil {
		c.m.Salt = []byte(rand.Text())
	}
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
