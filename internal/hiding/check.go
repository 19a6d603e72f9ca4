// Package hiding keeps what the config hides out of the state. It refuses a config that would fail to hide a column,
// and takes out of kept rows the values that the config has come to hide.
package hiding

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/source"
	"daybook/router"
)

// Catalog has definitions as the server gives them now.
type Catalog map[row.TableName]*row.Table

// Describe gives a table's definition on the server, or nil where there is no such table.
type Describe func(context.Context, row.TableName) (*row.Table, error)

// CheckConfig refuses a config that does not fit the tables which it is applied to for the first time, or that means
// to hide columns and would not. It gives the definitions of those tables, and the manifest's Guarded.
func CheckConfig(ctx context.Context, describe Describe, listed []source.Listed, routes *router.Router, m *manifest.Manifest) (Catalog, []row.TableName, error) {
	catalog := Catalog{}
	var names []row.TableName
	var misfits []error
	for _, entry := range listed {
		names = append(names, entry.Name)
		route := routes.RouteIn(m, entry.Name)
		t := m.Table(entry.Name)
		if route == nil || !route.NamesColumns() || t != nil && t.Fingerprint == route.Fingerprint {
			continue
		}
		definition, err := describe(ctx, entry.Name)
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

// NeedsMaskKey names the tracked tables whose hidden key the config gives no mask key for.
func NeedsMaskKey(routes *router.Router, m *manifest.Manifest) error {
	var problems []error
	for _, t := range m.Tables {
		route := routes.RouteIn(m, t.Name)
		if route == nil || t.Source == nil || !t.State.Exists() {
			continue
		}
		if _, err := route.Plan(t.Source, router.Past{Concealed: t.Concealed}); errors.Is(err, router.ErrNoMaskKey) {
			problems = append(problems, fmt.Errorf("%s: %w", t.Name, err))
		}
	}
	return fault.With(fault.Setup, errors.Join(problems...))
}
