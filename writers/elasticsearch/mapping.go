package elasticsearch

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"daybook/internal/row"
)

// keywordField lets a text field be sorted, aggregated and matched whole.
const keywordField = `{"keyword":{"type":"keyword","ignore_above":256}}`

// objectTypes are the types of the fields that hold others. An object usually has none.
var objectTypes = []string{"", "object", "nested", "flattened", "flat_object"}

type properties map[string]*mapping

// mapping is that of an index, an object or a field. It keeps all that the cluster said of it.
type mapping struct {
	Type       string
	Format     string
	Properties properties
	// Fields are the further ways in which a field is indexed.
	Fields properties
	// parameters are all its members but "properties".
	parameters members
}

// plainMapping is how Daybook maps a field of a type.
func plainMapping(fieldType string) *mapping {
	m := &mapping{Type: fieldType, parameters: members{"type": quoted(fieldType)}}
	if fieldType == "text" {
		m.parameters["fields"] = []byte(keywordField)
		m.Fields = properties{"keyword": {Type: "keyword"}}
	}
	return m
}

// isPlain reports whether a field is mapped just as Daybook would map its type.
func (m *mapping) isPlain() bool {
	if m.Type != "text" {
		return m.Type != "" && len(m.parameters) == 1 && m.Properties == nil
	}
	keyword := m.Fields["keyword"]
	return len(m.parameters) == 2 && len(m.Fields) == 1 && keyword != nil &&
		keyword.Type == "keyword" && len(keyword.parameters) == 2 && keyword.parameters.text("ignore_above") == "256"
}

func (m *mapping) UnmarshalJSON(text []byte) error {
	var known struct {
		Type, Format       string
		Properties, Fields properties
	}
	if err := json.Unmarshal(text, &known); err != nil {
		return err
	}
	*m = mapping{Type: known.Type, Format: known.Format, Properties: known.Properties, Fields: known.Fields}
	err := json.Unmarshal(text, &m.parameters)
	delete(m.parameters, "properties")
	return err
}

func (m mapping) MarshalJSON() ([]byte, error) {
	all := members{}
	maps.Copy(all, m.parameters)
	if len(m.Properties) > 0 {
		var err error
		if all["properties"], err = json.Marshal(m.Properties); err != nil {
			return nil, err
		}
	}
	return json.Marshal(all)
}

// find follows the dots in a name, which the cluster takes as a path.
func (p properties) find(name string) *mapping {
	first, rest, nested := strings.Cut(name, ".")
	if p[name] != nil || !nested || p[first] == nil {
		return p[name]
	}
	return p[first].Properties.find(rest)
}

// without gives a copy that lacks the named fields, and the objects that held nothing else.
func (p properties) without(names map[string]bool, parent string) properties {
	kept := properties{}
	for name, m := range p {
		if names[parent+name] {
			continue
		}
		child := *m
		child.Properties = m.Properties.without(names, parent+name+".")
		if len(child.Properties)+len(child.parameters) > 0 {
			kept[name] = &child
		}
	}
	return kept
}

// count is no less than what the cluster counts against index.mapping.total_fields.limit.
func (p properties) count() (fields int) {
	for name, m := range p {
		fields += 1 + strings.Count(name, ".") + m.Properties.count() + m.Fields.count()
	}
	return fields
}

// form is a spelling that a field's mapping calls for.
type form uint8

const (
	asUsual form = iota
	asBoolean
	asObject
	asSpacedMillis
	asSpacedSeconds
	asMillis
	asSeconds
	asDay
)

// dateForms are the formats that a date can be spelled in, from the one that keeps most.
var dateForms = []struct {
	format string
	form   form
}{
	{"strict_date_optional_time", asUsual}, {"date_optional_time", asUsual}, {"strict_date_optional_time_nanos", asUsual},
	{"epoch_millis", asMillis}, {"yyyy-MM-dd HH:mm:ss.SSS", asSpacedMillis}, {"yyyy-MM-dd HH:mm:ss", asSpacedSeconds}, {"epoch_second", asSeconds},
}

func formOf(t *row.Type, m *mapping) form {
	if m == nil {
		m = plainMapping(fieldTypeOf(t))
	}
	switch {
	case m.Type == "boolean":
		return asBoolean
	case t.Kind == row.JSON && slices.Contains(objectTypes, m.Type):
		return asObject
	case !t.IsDated():
		return asUsual
	}
	formats := strings.Split(m.Format, "||")
	if t.Kind == row.Date && slices.Contains(formats, "yyyy-MM-dd") {
		return asDay
	}
	// An index that takes MySQL's own spelling holds wall clocks, which an instant would disagree with.
	spaced := strings.Contains(m.Format, "yyyy-MM-dd HH:mm:ss")
	for _, known := range dateForms {
		if slices.Contains(formats, known.format) && (!spaced || known.form == asSpacedMillis || known.form == asSpacedSeconds) {
			return known.form
		}
	}
	return asUsual
}
