// Package router decides which tables, columns and rows go where. It does no I/O.
package router

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// Computed is a column that an SQL expression adds.
type Computed struct {
	Name, Expression string
}

// Mask hides a column's values. Its method is "hash" or "redact".
type Mask struct {
	Column, Method string
}

// Shape says what of a source table is stored.
type Shape struct {
	Columns, ExcludeColumns []string
	Where                   string
	Computed                []Computed
	Masks                   []Mask
	SourceColumn            string
}

// Output is one name under which a table lands.
type Output struct {
	// Name may hold {database} and {table} in a Rule, and is filled in in a Route.
	Name                       string
	Strategy                   Strategy
	DayColumns                 []string
	MarkDeletes                bool
	Lake, Kafka, Elasticsearch bool
}

// Rule is one entry of the config's tables. Database and Match are globs.
type Rule struct {
	Database, Match string
	Also            bool
	Shape           Shape
	Output          Output
}

// Options are the rules, in order, and what they need.
type Options struct {
	Rules []Rule
	// MaskKey is needed only to make plans.
	MaskKey []byte
	Zone    *time.Location
}

// Router is safe for concurrent use.
type Router struct {
	options Options
}

// New keeps the options.
func New(options Options) *Router { return &Router{options} }

// Route is what the rules say of one captured table.
type Route struct {
	Outputs []Output
	// Fingerprint changes when the rows that would be stored do.
	Fingerprint string
	// Live is set where an output needs each update's earlier values.
	Live bool

	options    *Options
	shape      Shape
	dayColumns []string
	// named is set where the rule names this one table, so that a column it lacks is a mistake.
	named bool
}

var systemDatabases = []string{"mysql", "sys", "information_schema", "performance_schema"}

// Route gives nil for a table that is not captured. foldsNames says that the source ignores the case of names.
func (r *Router) Route(name row.TableName, foldsNames bool) *Route {
	var main *Rule
	var also []*Rule
	for i := range r.options.Rules {
		switch rule := &r.options.Rules[i]; {
		case !rule.coversDatabase(name.Database, foldsNames) || !matches(strings.ToLower(rule.Match), strings.ToLower(name.Table)):
		case rule.Also:
			also = append(also, rule)
		case main == nil, main.Match != name.Table && rule.Match == name.Table && strings.EqualFold(main.Match, rule.Match):
			main = rule
		}
	}
	if main == nil || main.Output.Strategy == Skip {
		return nil
	}
	if !strings.EqualFold(main.Match, name.Table) && r.shadowsSecrets(name, foldsNames) {
		return nil
	}
	route := &Route{options: &r.options, shape: main.Shape, named: strings.EqualFold(main.Match, name.Table)}
	for _, rule := range append([]*Rule{main}, also...) {
		output := rule.Output
		output.Name = strings.NewReplacer("{database}", name.Database, "{table}", name.Table).Replace(output.Name)
		route.Outputs = append(route.Outputs, output)
		route.Live = route.Live || output.Kafka || output.Elasticsearch
		route.dayColumns = append(route.dayColumns, output.DayColumns...)
	}
	route.Fingerprint = route.fingerprint()
	return route
}

// RouteIn is Route for a table of a lake.
func (r *Router) RouteIn(m *manifest.Manifest, name row.TableName) *Route {
	return r.Route(name, m.FoldsNames)
}

// shadowName matches the copies that gh-ost and pt-online-schema-change make of a table.
var shadowName = regexp.MustCompile(`^_+(.+?)(?:_\d{14})?_(?:gho|del|new|old)$`)

// shadowsSecrets reports whether a table is such a copy of one that the config captures only in part, or not at all.
func (r *Router) shadowsSecrets(name row.TableName, foldsNames bool) bool {
	match := shadowName.FindStringSubmatch(name.Table)
	if match == nil {
		return false
	}
	original := r.Route(row.TableName{Database: name.Database, Table: match[1]}, foldsNames)
	return original == nil || original.NamesColumns()
}

// LakeOutputs names the outputs that get partitions.
func (r *Route) LakeOutputs() (names []string) {
	for _, output := range r.Outputs {
		if output.Lake {
			names = append(names, output.Name)
		}
	}
	return names
}

// SourceColumn is the name of the added column that tells merged shards apart, or "".
func (r *Route) SourceColumn() string { return r.shape.SourceColumn }

// Hides reports whether the route masks, or leaves out, a column that stored rows show.
func (r *Route) Hides(stored *row.Schema) bool {
	s := &r.shape
	return slices.ContainsFunc(stored.Columns, func(column row.Column) bool {
		isMasked := slices.ContainsFunc(s.Masks, func(mask Mask) bool { return strings.EqualFold(mask.Column, column.Name) })
		isUnlisted := len(s.Columns) > 0 && !hasName(s.Columns, column.Name) && s.computed(column.Name) < 0 && column.ID != sourceID
		return !column.Invisible && (isMasked || isUnlisted || hasName(s.ExcludeColumns, column.Name))
	})
}

// NamesColumns reports whether the route can fail to fit a table.
func (r *Route) NamesColumns() bool {
	s := &r.shape
	return len(s.Columns)+len(s.ExcludeColumns)+len(s.Where)+len(s.Computed)+len(s.Masks)+len(s.SourceColumn)+len(r.dayColumns) > 0
}

func (r *Rule) coversDatabase(database string, foldsNames bool) bool {
	if slices.Contains(systemDatabases, database) {
		return false
	}
	if foldsNames {
		return matches(strings.ToLower(r.Database), strings.ToLower(database))
	}
	return matches(r.Database, database)
}

// matches is path.Match for names, in which a slash is a character like any other.
func matches(pattern, name string) bool {
	found, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return found
}

// fingerprint is stored in checkpoints: a change to what it covers makes every table be read again.
func (r *Route) fingerprint() string {
	sum, s := sha256.New(), &r.shape
	_, _ = fmt.Fprintf(sum, "%q %q %q %q %q %q", s.Columns, s.ExcludeColumns, s.Where, s.Computed, s.Masks, s.SourceColumn)
	if len(s.Columns)+len(s.ExcludeColumns) > 0 {
		_, _ = fmt.Fprintf(sum, " %q", slices.Compact(slices.Sorted(slices.Values(r.dayColumns))))
	}
	if s.Where != "" || len(s.Computed) > 0 {
		_, _ = fmt.Fprint(sum, " ", r.options.Zone)
	}
	if len(s.Columns)+len(s.ExcludeColumns)+len(s.Masks) > 0 {
		_, _ = sum.Write(r.options.MaskKey)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}
