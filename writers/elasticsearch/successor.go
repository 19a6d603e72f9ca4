package elasticsearch

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"

	"daybook/writers"
)

const hiddenSetting = "index.hidden"

// clusterSettings start the names of the settings that the cluster gives an index, and that nobody else may.
var clusterSettings = []string{"index.uuid", "index.creation_date", "index.provided_name", "index.version.", "index.history.", "index.resize.",
	"index.shrink.", "index.routing.allocation.initial_recovery.", "index.verified_before_close", "index.remote_store."}

// successor is an index that is filled out of sight, and then takes the place of one whose mapping no longer fits.
// It has that one's settings and aliases, and all of its mapping that Daybook did not make. Searches see the one
// or the other, whole.
type successor struct {
	Name string `json:"name"`
	// Replaces is the UUID of the index that serves searches meanwhile.
	Replaces string `json:"replaces"`
	// Blueprint is the digest of what it was made from.
	Blueprint string `json:"blueprint"`
}

// blueprint is the body of the request that creates a plan's new index.
func (p *plan) blueprint() (string, error) {
	settings := maps.Clone(p.index.Settings)
	maps.DeleteFunc(settings, func(name string, _ json.RawMessage) bool {
		return slices.ContainsFunc(clusterSettings, func(start string) bool { return strings.HasPrefix(name, start) })
	})
	maps.Copy(settings, p.settings())
	settings[hiddenSetting] = quoted("true")
	mappings := mapping{parameters: p.index.Mappings.parameters, Properties: properties{}}
	maps.Copy(mappings.Properties, p.base())
	maps.Copy(mappings.Properties, p.additions())
	body, err := json.Marshal(struct {
		Settings members `json:"settings"`
		Mappings mapping `json:"mappings"`
	}{settings, mappings})
	return string(body), err
}

// makeSuccessor has an entry's next filling write to a new index, made after a plan.
func (w *Writer) makeSuccessor(ctx context.Context, e *entry, next *filling, p *plan) error {
	blueprint, err := p.blueprint()
	if err != nil {
		return err
	}
	name := w.ownName("-"+next.Index, digestOf(e.Key+p.index.uuid()))
	// An attempt that was cut short may have left it.
	if err := w.client.remove(ctx, name); err != nil {
		return err
	}
	description, err := w.client.create(ctx, name, blueprint)
	if err != nil {
		return err
	}
	w.options.Log.Info("a field's type changes, so a new index is filled to replace the present one",
		zap.String("index", next.Index), zap.String("new", name))
	next.Successor = &successor{Name: name, Replaces: p.index.uuid(), Blueprint: digestOf(blueprint)}
	next.UUID = description.uuid()
	return w.mark(ctx, description)
}

// succeed puts a successor that has its table's first rows in the place of the index that it replaces.
func (w *Writer) succeed(ctx context.Context, t *target, a action) error {
	f := t.entry.Filling
	if err := w.flush(ctx); err != nil {
		return err
	}
	old, err := w.client.describe(ctx, f.Index)
	if err != nil {
		return err
	}
	if old.uuid() != f.Successor.Replaces || len(w.othersMarks(old)) > 0 {
		return lost(f.Index)
	}
	if err := w.checkBlueprint(ctx, t.entry, old); err != nil {
		return err
	}
	if err := w.copyOthers(ctx, t, a, old); err != nil {
		return err
	}
	if err := w.client.refresh(ctx, f.Successor.Name); err != nil {
		return err
	}
	if err := w.client.put(ctx, f.Successor.Name, "/_settings", members{hiddenSetting: old.Settings[hiddenSetting]}); err != nil {
		return err
	}
	if err := w.client.changeAliases(ctx, w.handOver(old, f.Successor.Name)); err != nil {
		return err
	}
	clear(w.targets)
	return w.state.moveTenants(ctx, t.entry)
}

// checkBlueprint has a filling start again if the old index, or a table in it, has changed while it went on.
func (w *Writer) checkBlueprint(ctx context.Context, e *entry, old *index) error {
	blueprint, err := newPlan(old, fillingsOf(w.state.tenants(old))).blueprint()
	if err != nil || digestOf(blueprint) == e.Filling.Successor.Blueprint {
		return err
	}
	e.Position = nil
	if err := w.state.save(ctx, e); err != nil {
		return err
	}
	return fmt.Errorf("the mapping or the settings of the index %s changed while its successor was filled; %w", e.Filling.Index, writers.ErrStale)
}

// copyOthers copies the documents that a target does not replace, with their versions.
func (w *Writer) copyOthers(ctx context.Context, t *target, a action, old *index) error {
	if t.prefix == "" {
		return nil
	}
	isReplaced := w.state.replacedBy(t.entry, old)
	err := w.client.scan(ctx, old.name, true, func(h *hit) error {
		switch {
		case isReplaced(h.ID):
			return nil
		case old.Mappings.parameters["_source"] != nil:
			return unusablef("the index %s needs another mapping, but limits its _source, so the other tables' documents cannot be copied: "+
				"delete it, and make it anew", t.entry.Filling.Index)
		}
		a.routing = h.Routing
		// Another writer's document may span lines, which a bulk does not allow.
		document, err := json.Marshal(h.Source)
		if err != nil {
			return err
		}
		return w.add(ctx, a, []byte(h.ID), h.Version, document)
	})
	if err != nil {
		return err
	}
	return w.flush(ctx)
}

// handOver gives the actions that delete an index, and have all the names that it had stand for another.
func (w *Writer) handOver(old *index, successor string) []aliasAction {
	actions := []aliasAction{{"remove_index": {"index": quoted(old.name)}}}
	if !strings.HasPrefix(old.name, w.stateIndex()) {
		actions = append(actions, addAlias(successor, old.name, nil))
	}
	for _, alias := range slices.Sorted(maps.Keys(old.Aliases)) {
		if !slices.Contains(old.marks(), alias) {
			actions = append(actions, addAlias(successor, alias, old.Aliases[alias]))
		}
	}
	return actions
}
