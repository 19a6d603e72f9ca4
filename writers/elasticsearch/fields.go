package elasticsearch

import (
	"maps"
	"slices"
	"strings"

	"daybook/internal/row"
)

// maxDepth is the default of index.mapping.depth.limit.
const maxDepth = 20

// reserved are the names that Elasticsearch or OpenSearch keeps for its own fields.
var reserved = []string{"_data_stream_timestamp", "_doc_count", "_feature", "_field_names", "_id", "_ignored", "_ignored_source",
	"_index", "_index_mode", "_inference_fields", "_nested_path", "_primary_term", "_routing", "_seq_no", "_source", "_tier",
	"_tsid", "_type", "_version"}

// fieldTypes gives the type of each field, by name.
type fieldTypes map[string]string

// published gives the positions of the columns that documents hold.
func published(schema *row.Schema) (columns []int) {
	for i, column := range schema.Columns {
		if !column.Invisible || slices.Contains(schema.Key, i) {
			columns = append(columns, i)
		}
	}
	return columns
}

// parentsOf gives the objects that the dots in a field's name put it in: "a" and "a.b" for "a.b.c".
func parentsOf(name string) (parents []string) {
	for i := range len(name) {
		if name[i] == '.' {
			parents = append(parents, name[:i])
		}
	}
	return parents
}

// fieldNames names the field of each published column, by the column's position. It is the column's name,
// unless the cluster would reject that. Dots then become underscores, and more are added until the name is free.
func fieldNames(schema *row.Schema, mapped properties) map[int]string {
	taken := map[string]bool{}
	for _, i := range published(schema) {
		taken[schema.Columns[i].Name] = true
	}
	isRejected := func(name string) bool {
		path := strings.Split(name, ".")
		hasBlank := slices.ContainsFunc(path, func(step string) bool { return strings.TrimSpace(step) == "" })
		isInsideColumn := slices.ContainsFunc(parentsOf(name), func(parent string) bool { return taken[parent] })
		return slices.Contains(reserved, path[0]) || hasBlank || isInsideColumn || len(path) > maxDepth
	}
	names := map[int]string{}
	used := maps.Clone(taken)
	for _, i := range published(schema) {
		name := schema.Columns[i].Name
		if mapped[name] == nil && isRejected(name) {
			name = strings.ReplaceAll(name, ".", "_")
			for used[name] || isRejected(name) {
				name += "_"
			}
			used[name] = true
		}
		names[i] = name
	}
	return names
}

// fieldTypeOf is the type that Daybook maps a column as.
func fieldTypeOf(t *row.Type) string {
	switch t.Kind {
	case row.Int, row.Year, row.Bit:
		hasAllBits := t.Kind == row.Bit && t.Length == 64 || t.Kind == row.Int && t.Unsigned && t.IntBytes() == 8
		switch {
		case t.Kind == row.Bit && t.Length == 1:
			return "boolean"
		case hasAllBits:
			return "unsigned_long"
		}
		return "long"
	case row.Decimal, row.Float, row.Double:
		return "double"
	case row.Date, row.DateTime, row.Timestamp:
		return "date"
	case row.Binary:
		return "binary"
	case row.Text, row.JSON:
		return "text"
	}
	return "keyword"
}

func hasFractions(t *row.Type) bool {
	return t.Kind == row.Float || t.Kind == row.Double || t.Kind == row.Decimal && t.Scale > 0
}

func fieldTypesOf(schema *row.Schema, mapped properties) fieldTypes {
	types := fieldTypes{}
	for i, name := range fieldNames(schema, mapped) {
		types[name] = fieldTypeOf(&schema.Columns[i].Type)
	}
	return types
}

// join adds the fields of another table in the same index. A field that both have gets a type that holds the
// values of either.
func (types fieldTypes) join(other fieldTypes) {
	numeric := []string{"long", "unsigned_long", "double"}
	for name, theirs := range other {
		switch ours := types[name]; {
		case ours == "" || ours == theirs:
			types[name] = theirs
		case slices.Contains(numeric, ours) && slices.Contains(numeric, theirs):
			types[name] = "double"
		default:
			types[name] = "text"
		}
	}
}
