package service

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"go.uber.org/zap"

	"daybook/internal/capture"
	"daybook/internal/manifest"
	"daybook/internal/source"
	"daybook/internal/state"
	"daybook/router"
)

// prepare fits the instance and a copy of the newest manifest to each other, before anything can leave the lake.
// Without the source it changes nothing in the manifest, since only the source shows whether the config is sound.
func (t *tenure) prepare(ctx context.Context, m *manifest.Manifest, use sourceUse) error {
	if err := t.useRecord(m); err != nil || use == withoutSource {
		return err
	}
	if m.Lake == "" {
		m.Lake = rand.Text()
	}
	if m.IsNew() {
		return t.takeServersZone(ctx, use)
	}
	isUpgraded := m.AwaitsUpgrade()
	t.hasNewSource = isUpgraded || m.Settings.Source != t.Planner().Settings.Source
	if isUpgraded {
		if err := t.upgrade(ctx, m, use); err != nil {
			return err
		}
	}
	concealed, err := t.conceal(ctx, m, use)
	if err != nil || !concealed && !isUpgraded {
		return err
	}
	saved := m.Clone()
	if err := t.save(ctx, saved); err != nil {
		return err
	}
	t.files.Release(saved.Files())
	return t.collect(ctx, saved)
}

// takeServersZone has a new lake's days cut in the source's time zone, where the config names none.
func (t *tenure) takeServersZone(ctx context.Context, use sourceUse) error {
	if t.options.Zone != nil {
		return nil
	}
	var zone *time.Location
	err := t.askSource(ctx, use, func(server *source.Server) (err error) {
		zone, err = ZoneOf(ctx, server)
		return err
	})
	if err != nil {
		return err
	}
	t.log.Info("days are cut in the server's time zone", zap.Stringer("timezone", zone))
	return t.useZone(zone, false)
}

// conceal takes out of the state all that the config has come to hide, and reports whether there was any. That cannot
// be undone, so the config must first be found to fit the source.
func (t *tenure) conceal(ctx context.Context, m *manifest.Manifest, use sourceUse) (bool, error) {
	routes := t.stages.Load().Capture.Router
	routes.FitHeirs(m)
	if err := capture.NeedsMaskKey(routes, m); err != nil {
		return false, err
	}
	hiding := routes.HidingDigest()
	hidesOtherwise := hiding != "" && hiding != m.Hiding
	m.Hiding = hiding
	if !hidesOtherwise && !capture.Exposes(routes, m) {
		return false, nil
	}
	var catalog capture.Catalog
	err := t.askSource(ctx, use, func(server *source.Server) error {
		listed, err := server.Tables(ctx)
		if err == nil {
			catalog, _, err = capture.CheckConfig(ctx, server, listed, routes, m)
		}
		return err
	})
	if err != nil {
		return false, err
	}
	concealed := false
	err = beside(ctx, func(ctx context.Context) (err error) {
		concealed, err = capture.Conceal(ctx, t.files, routes, m, catalog)
		return err
	}, t.stayAlive)
	if err != nil || !concealed {
		return false, err
	}
	m.Concealments++
	m.MarkShownStale()
	t.log.Warn("the values that the config now hides have been taken out of the state, and earlier checkpoints are dropped; " +
		"days that were published keep theirs until they are rebuilt")
	return true, nil
}

// stayAlive tells the watchdog that long work goes on while there is no capture to report on.
func (t *tenure) stayAlive(ctx context.Context) error {
	for pause(ctx, reportEvery) {
		t.alive.Store(time.Now().UnixNano())
	}
	return nil
}

// withoutHidden gives a manifest whose state has nothing that the config hides, for a command that must leave the
// lake's own as it is. It has no reads. The files that it writes stay until release.
func (s *Service) withoutHidden(ctx context.Context, files *state.Files, m *manifest.Manifest) (_ *manifest.Manifest, release func(), err error) {
	hidden := m.Clone()
	s.Planner().Router.FitHeirs(hidden)
	for _, table := range hidden.Tables {
		table.Read = nil
	}
	if !capture.Exposes(s.Planner().Router, hidden) {
		return hidden, func() {}, nil
	}
	var routes *router.Router
	if routes, err = s.stages.Load().KeyedRouter(); err != nil {
		return nil, nil, err
	}
	if _, err := capture.Conceal(ctx, files, routes, hidden, nil); err != nil {
		return nil, nil, err
	}
	hidden.Concealments++
	kept := map[string]bool{}
	for file := range m.Files() {
		kept[file.Name] = true
	}
	written := slices.DeleteFunc(slices.Collect(hidden.Files()), func(file manifest.File) bool { return kept[file.Name] })
	return hidden, func() { files.Release(slices.Values(written)) }, nil
}
