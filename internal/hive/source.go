package hive

import (
	"context"
	"fmt"
	"slices"

	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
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
		table := &manifest.Table{Name: entry.Name, Fingerprint: route.Fingerprint}
		switch table.Source, err = server.Describe(ctx, entry.Name); {
		case source.Transient(err) || ctx.Err() != nil:
			return nil, err
		case err != nil:
			table.Stopped = err.Error()
		case table.Source == nil:
			continue
		default:
			for i := range table.Source.Columns {
				table.Source.Columns[i].ID = i + 1
			}
			plan, err := route.Plan(table.Source, router.Past{})
			if err != nil {
				return nil, fault.With(fault.Setup, fmt.Errorf("%s: %w", entry.Name, err))
			}
			table.History = &manifest.History{Schemas: map[int]*row.Schema{0: plan.Schema}}
		}
		m.Tables = append(m.Tables, table)
	}
	slices.SortFunc(m.Tables, func(a, b *manifest.Table) int { return a.Name.Compare(b.Name) })
	return m, nil
}
