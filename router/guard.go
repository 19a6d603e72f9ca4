package router

import (
	"fmt"
	"slices"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// Guard finds the entries that mean to hide columns and would hide none. existing are the source's tables, and
// definitions holds at least those of them whose config is new to the lake. It also gives the manifest's Guarded.
func (r *Router) Guard(m *manifest.Manifest, existing []row.TableName, definitions map[row.TableName]*row.Table) (guarded []row.TableName, problems []error) {
	known := slices.Concat(existing, m.Guarded)
	for _, t := range m.Tables {
		if t.Source != nil {
			known = append(known, t.Name)
		}
	}
	taken := map[*Rule][]row.TableName{}
	for _, name := range known {
		if rule, _ := r.rulesOf(name, m.FoldsNames); rule != nil {
			taken[rule] = append(taken[rule], name)
		}
	}
	for i := range r.options.Rules {
		rule := &r.options.Rules[i]
		if h := rule.hiding(); h.IsEmpty() || rule.Output.Strategy == Skip {
			continue
		}
		if len(taken[rule]) > 0 {
			guarded = append(guarded, taken[rule][0])
		}
		awaitsFirstTable := rule.Match == "*" && len(taken) == 0
		switch {
		case rule.Optional, awaitsFirstTable:
		case len(taken[rule]) == 0:
			problems = append(problems, r.explainIdle(rule, known, m.FoldsNames))
		case !rule.names(taken[rule][0]) && !r.isInUse(m, taken[rule]):
			problems = append(problems, rule.absentColumns(taken[rule], definitions)...)
		}
	}
	return guarded, problems
}

func (r *Rule) String() string { return fmt.Sprintf("the entry on line %d, for %q,", r.Line, r.Match) }

func (r *Router) explainIdle(rule *Rule, known []row.TableName, foldsNames bool) error {
	for _, name := range known {
		if rule.covers(name, foldsNames) {
			earlier, _ := r.rulesOf(name, foldsNames)
			return fmt.Errorf("%s hides columns but takes no table, since %s takes %s first; move it above that entry, or join the two", rule, earlier, name)
		}
	}
	return fmt.Errorf("%s hides columns but matches no table; check its spelling, its database and the user's grants, "+
		"or add `optional: true` if the table is yet to come", rule)
}

// isInUse reports whether the lake has stored one of the tables under the config as it is.
func (r *Router) isInUse(m *manifest.Manifest, names []row.TableName) bool {
	return slices.ContainsFunc(names, func(name row.TableName) bool {
		t, route := m.Table(name), r.RouteIn(m, name)
		return t != nil && route != nil && t.Fingerprint == route.Fingerprint
	})
}

// absentColumns names the columns that a glob's entry hides and that none of its tables has.
func (r *Rule) absentColumns(tables []row.TableName, definitions map[row.TableName]*row.Table) (problems []error) {
	var columns []row.Column
	for _, name := range tables {
		if definition := definitions[name]; definition != nil {
			columns = append(columns, definition.Columns...)
		}
	}
	h := r.hiding()
	for _, name := range h.Named() {
		if len(columns) > 0 && row.Find(columns, name) < 0 && r.Shape.computed(name) < 0 {
			problems = append(problems, fmt.Errorf("%s hides the column %q, which none of its tables has; "+
				"check its spelling, or add `optional: true` if the column is yet to come", r, name))
		}
	}
	return problems
}
