package track

import (
	"slices"

	"go.uber.org/zap"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/version"
)

// NoteRename has a table go on hiding under its new name what it hid under the old.
func (ts *Tables) NoteRename(from, to row.TableName) {
	ts.setHeirs(ts.options.Router.HeirsAfterRename(ts.draft.Manifest(), from, to), to)
	ts.passOnConcealed(from, to)
	if origin := ts.byName[from]; origin != nil && ts.Route(to) != nil {
		creation := ts.Track(to).Creation
		creation.Selected = origin.Selected
		ts.draft.Apply(version.SetCreation{Name: to, Creation: creation})
	}
}

// NoteCopy has a table that was made after the model of another hide what that one does.
func (ts *Tables) NoteCopy(original, duplicate row.TableName) {
	ts.setHeirs(ts.options.Router.HeirsAfterCopy(ts.draft.Manifest(), original, duplicate), duplicate)
	ts.passOnConcealed(original, duplicate)
}

// passOnConcealed gives a new heir the last known columns of its origin. A hidden one that has another name by the
// time that the heir is described then stops it.
func (ts *Tables) passOnConcealed(from, to row.TableName) {
	origin := ts.byName[from]
	hasSecrets := origin != nil && origin.Source != nil && len(origin.Concealed) > 0
	if !hasSecrets || ts.Route(to) == nil || len(ts.options.Router.Inherits(ts.draft.Manifest(), to)) == 0 {
		return
	}
	if heir := ts.Track(to); heir.Source == nil {
		definition := origin.Definition
		definition.Source = &row.Table{Name: to, Columns: origin.Source.Columns}
		ts.SetDefinition(heir, definition)
	}
}

// FindCopies has those of these new definitions that are copies hide what their originals do. It comes before any
// plan is made of them.
func (ts *Tables) FindCopies(definitions []*row.Table) {
	m := ts.draft.Manifest()
	hidesAny := len(m.Heirs) > 0 || ts.options.Router.HidingDigest() != ""
	if len(definitions) == 0 || !hidesAny {
		return
	}
	originals := slices.Clone(definitions)
	for _, t := range ts.All() {
		if t.Source != nil && t.Route != nil && t.Route.NamesColumns() {
			originals = append(originals, t.Source)
		}
	}
	if heirs, found := ts.options.Router.FindCopies(m, definitions, originals); len(found) > 0 {
		ts.setHeirs(heirs, found...)
	}
}

// setHeirs stores the heirs, and acts on what these tables now inherit.
func (ts *Tables) setHeirs(heirs []manifest.Heir, changed ...row.TableName) {
	ts.draft.Apply(version.SetHeirs{Heirs: heirs})
	for _, name := range changed {
		ts.reroute(name)
	}
}

func (ts *Tables) reroute(name row.TableName) {
	origins := ts.options.Router.Inherits(ts.draft.Manifest(), name)
	if len(origins) == 0 {
		return
	}
	// The copies that migration tools make of the table are affected too.
	ts.routes.clear()
	route := ts.Route(name)
	t := ts.byName[name]
	if route == nil || t != nil && t.Fingerprint == route.Fingerprint {
		return
	}
	ts.options.Log.Warn("a table hides what those hide whose rows it holds",
		zap.Stringer("table", name), zap.Stringers("renamed_or_copied_from", origins))
	if t != nil && t.Route != nil {
		t.Route = route
		ts.reconfigure(t)
	}
}

// ForgetOrigins drops what a table that is gone, and of which nothing is kept, has inherited.
func (ts *Tables) ForgetOrigins(name row.TableName) {
	m := ts.draft.Manifest()
	if ts.byName[name] == nil && len(m.OriginsOf(name)) > 0 {
		ts.draft.Apply(version.SetHeirs{Heirs: m.HeirsWith(name, nil)})
		delete(ts.routes.routes, name)
	}
}
