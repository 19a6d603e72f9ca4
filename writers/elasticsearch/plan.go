package elasticsearch

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"daybook/internal/row"
)

const (
	fieldLimitSetting = "index.mapping.total_fields.limit"
	defaultFieldLimit = 1000
	// raisedFieldLimit holds MySQL's widest table, of 4096 columns, with a keyword field for each.
	raisedFieldLimit = 10_000
	// spareFields leaves room for the cluster's own fields, which some versions count.
	spareFields = 50
)

var wholeNumberTypes = []string{"byte", "short", "integer", "long", "unsigned_long"}

// plan says how an index must be mapped to hold its tables. Daybook changes only the fields that it mapped itself.
type plan struct {
	index *index
	// wanted are the fields of all the index's tables.
	wanted fieldTypes
	// own are the fields that Daybook mapped, and that nobody has changed since.
	own map[string]bool
}

// newPlan makes the plan for the fillings that will share an index.
func newPlan(description *index, fillings []*filling) *plan {
	p := &plan{index: description, wanted: fieldTypes{}, own: map[string]bool{}}
	for _, f := range fillings {
		p.wanted.join(f.Types)
		for _, name := range f.Mapped {
			if m := description.Mappings.Properties.find(name); m != nil && m.isPlain() {
				p.own[name] = true
			}
		}
	}
	return p
}

// recognize lists the fields of a table that look as if Daybook had mapped them, for an index of Daybook's of
// which that was not recorded. In an index that it also created, that includes those of a former integer column.
func recognize(schema *row.Schema, mapped properties, isCreated bool) (own []string) {
	for i, name := range fieldNames(schema, mapped) {
		m, t := mapped.find(name), &schema.Columns[i].Type
		if m == nil || !m.isPlain() {
			continue
		}
		wasInteger := isCreated && m.Type == "long" && (hasFractions(t) || t.Kind == row.Text)
		if m.Type == fieldTypeOf(t) || wasInteger {
			own = append(own, name)
		}
	}
	return own
}

// dynamic is the index's setting for fields that its mapping lacks.
func (p *plan) dynamic() string { return p.index.Mappings.parameters.text("dynamic") }

// needsNewIndex reports whether a field of Daybook's is in the way. No field of an index can be changed or removed.
func (p *plan) needsNewIndex() bool {
	for name := range p.own {
		wanted := p.wanted[name]
		isRetyped := wanted != "" && wanted != p.index.Mappings.Properties.find(name).Type
		isInsideWanted := slices.ContainsFunc(parentsOf(name), func(parent string) bool { return p.wanted[parent] != "" })
		if isRetyped || isInsideWanted {
			return true
		}
	}
	for name := range p.wanted {
		if slices.ContainsFunc(parentsOf(name), func(parent string) bool { return p.own[parent] }) {
			return true
		}
	}
	return false
}

// base is the part of the present mapping that stays.
func (p *plan) base() properties {
	if p.needsNewIndex() {
		return p.index.Mappings.Properties.without(p.own, "")
	}
	return p.index.Mappings.Properties
}

// additions are the fields to map beside base. Where the index's owner has turned dynamic mapping off, they are
// only those that Daybook had mapped before.
func (p *plan) additions() properties {
	base, added := p.base(), properties{}
	isClosed := p.dynamic() == "false" || p.dynamic() == "strict"
	for name, fieldType := range p.wanted {
		if base.find(name) == nil && (!isClosed || p.own[name]) {
			added[name] = plainMapping(fieldType)
		}
	}
	return added
}

func (p *plan) fieldCount() int { return p.base().count() + p.additions().count() }

// settings are those that must change for the additions. A limit that the index's owner has set is left alone.
func (p *plan) settings() members {
	if p.index.Settings[fieldLimitSetting] != nil || p.fieldCount()+spareFields <= defaultFieldLimit {
		return nil
	}
	return members{fieldLimitSetting: quoted(strconv.Itoa(max(raisedFieldLimit, 2*p.fieldCount())))}
}

// check fails where the index would not hold a table's rows as they are, even with the plan carried out.
func (p *plan) check(name string, schema *row.Schema) error {
	base, added := p.base(), p.additions()
	names := fieldNames(schema, p.index.Mappings.Properties)
	for _, i := range published(schema) {
		field, column := names[i], &schema.Columns[i]
		m := base.find(field)
		isValue := func(parent string) bool {
			outer := base.find(parent)
			return added[parent] != nil || outer != nil && !slices.Contains(objectTypes, outer.Type)
		}
		switch {
		case m != nil && slices.Contains(wholeNumberTypes, m.Type) && hasFractions(&column.Type):
			return unusablef("the index %s has its own mapping of %q as %s, so searches would not see the column's fractions: "+
				"delete the index, or make it anew with another mapping", name, field, m.Type)
		case m == nil && added[field] == nil && p.dynamic() == "strict":
			return unusablef("the index %s has a strict mapping that lacks %q: map that field, or leave the column out", name, field)
		case added[field] != nil && slices.ContainsFunc(parentsOf(field), isValue):
			return unusablef("the column %q would be inside another field of the index %s: give the table an index of its own, or leave the column out",
				column.Name, name)
		}
	}
	limit, err := strconv.Atoi(p.index.Settings.text(fieldLimitSetting))
	if err == nil && len(added) > 0 && p.fieldCount() > limit {
		return unusablef("the index %s needs %d fields: raise its %s, which is %d", name, p.fieldCount(), fieldLimitSetting, limit)
	}
	return nil
}

// mapped lists the fields that are Daybook's, before or after the plan is carried out.
func (p *plan) mapped() []string {
	names := slices.Collect(maps.Keys(p.additions()))
	names = slices.AppendSeq(names, maps.Keys(p.own))
	slices.Sort(names)
	return slices.Compact(names)
}

// extend carries out a plan that needs no new index.
func (c *client) extend(ctx context.Context, p *plan) error {
	added := p.additions()
	if len(added) == 0 {
		return nil
	}
	if settings := p.settings(); settings != nil {
		if err := c.put(ctx, p.index.name, "/_settings", settings); err != nil {
			return err
		}
	}
	text, err := json.Marshal(added)
	if err != nil {
		return err
	}
	return c.put(ctx, p.index.name, "/_mapping", members{"properties": text})
}
