package hive

import (
	"context"
	"fmt"
	"slices"

	"daybook/internal/fault"
	"daybook/internal/lifecycle"
	"daybook/internal/manifest"
	"daybook/internal/source"
	"daybook/router"
)

// Foresee gives the tables as a first read of the source would store them, without rows.
func Foresee(ctx context.Context, options source.Options, routes *router.Router) (*manifest.Manifest, error) {
	server, err := source.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer server.Close()
	listed, err := server.Tables(ctx)
	if err != nil {
		return nil, err
	}
	m := &manifest.Manifest{FoldsNames: server.Info.LowerCaseNames != 0}
	for _, entry := range listed {
		route := routes.Route(entry.Name, m.FoldsNames)
		if route == nil {
			continue
		}
		definition, err := server.Describe(ctx, entry.Name)
		switch {
		case source.Transient(err) || ctx.Err() != nil:
			return nil, err
		case err != nil:
			stopped := lifecycle.State{Phase: lifecycle.Stopped, Captured: true, StopReason: err.Error()}
			m.Tables = append(m.Tables, &manifest.Table{Name: entry.Name, State: stopped})
		case definition != nil:
			plan, err := route.Plan(manifest.Definition{}.NextByName(definition).Source, router.Past{})
			if err != nil {
				return nil, fault.With(fault.Setup, fmt.Errorf("%s: %w", entry.Name, err))
			}
			m.Tables = append(m.Tables, manifest.Foreseen(definition, plan.Schema))
		}
	}
	slices.SortFunc(m.Tables, func(a, b *manifest.Table) int { return a.Name.Compare(b.Name) })
	return m, nil
}
