package envelope

import (
	"encoding/json"
	"strconv"
	"strings"

	"daybook/internal/row"
)

// schema is a schema of Kafka Connect. Its members are in the order in which Connect writes them.
type schema struct {
	Type       string      `json:"type"`
	Fields     []schema    `json:"fields,omitempty"`
	Items      *schema     `json:"items,omitempty"`
	Keys       *schema     `json:"keys,omitempty"`
	Values     *schema     `json:"values,omitempty"`
	Optional   bool        `json:"optional"`
	Name       string      `json:"name,omitempty"`
	Version    int         `json:"version,omitempty"`
	Doc        string      `json:"doc,omitempty"`
	Parameters *parameters `json:"parameters,omitempty"`
	Default    string      `json:"default,omitempty"`
	Field      string      `json:"field,omitempty"`
}

type parameters struct {
	Scale     string  `json:"scale,omitempty"`
	Precision string  `json:"connect.decimal.precision,omitempty"`
	Length    string  `json:"length,omitempty"`
	Allowed   *string `json:"allowed,omitempty"`
}

func (s schema) String() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a schema holds nothing that JSON cannot
	return strings.TrimSuffix(text.String(), "\n")
}

func (s schema) as(field string, optional bool) schema {
	s.Field, s.Optional = field, optional
	return s
}

func required(field, kind string) schema { return schema{Type: kind, Field: field} }

func optional(field, kind string) schema { return schema{Type: kind, Field: field, Optional: true} }

func logical(kind, name string, p *parameters) schema {
	return schema{Type: kind, Name: name, Version: 1, Parameters: p}
}

func labelled(name string, labels ...string) schema {
	escaped := make([]string, len(labels))
	for i, label := range labels {
		escaped[i] = strings.ReplaceAll(label, ",", `\,`)
	}
	return logical("string", name, &parameters{Allowed: new(strings.Join(escaped, ","))})
}

func structOf(name string, list fields) schema {
	s := schema{Type: "struct", Name: name}
	for _, f := range list {
		s.Fields = append(s.Fields, typeSchema(&f.column.Type).as(f.column.Name, f.column.Nullable))
	}
	return s
}

func keySchema(prefix string, list fields) string { return structOf(prefix+".Key", list).String() }

func envelopeSchema(prefix string, list fields) string {
	value := structOf(prefix+".Value", list)
	marker := labelled("io.debezium.data.Enum",
		"true", "first", "first_in_data_collection", "last_in_data_collection", "last", "false", "incremental")
	marker.Default = "false"
	source := schema{Type: "struct", Name: "io.debezium.connector.mysql.Source", Version: 1, Fields: []schema{
		required("version", "string"), required("connector", "string"), required("name", "string"),
		required("ts_ms", "int64"), marker.as("snapshot", true), required("db", "string"), optional("sequence", "string"),
		optional("ts_us", "int64"), optional("ts_ns", "int64"), optional("table", "string"), required("server_id", "int64"),
		optional("gtid", "string"), required("file", "string"), required("pos", "int64"), required("row", "int32"),
		optional("thread", "int64"), optional("query", "string"),
	}}
	transaction := schema{Type: "struct", Name: "event.block", Version: 1, Fields: []schema{
		required("id", "string"), required("total_order", "int64"), required("data_collection_order", "int64"),
	}}
	return schema{Type: "struct", Name: prefix + ".Envelope", Version: 2, Fields: []schema{
		value.as("before", true), value.as("after", true), source.as("source", false), transaction.as("transaction", true),
		required("op", "string"), optional("ts_ms", "int64"), optional("ts_us", "int64"), optional("ts_ns", "int64"),
	}}.String()
}

func typeSchema(t *row.Type) schema {
	switch t.Kind {
	case row.Int:
		return integerSchema(t)
	case row.Year:
		return logical("int32", "io.debezium.time.Year", nil)
	case row.Bit:
		if t.Length == 1 {
			return schema{Type: "boolean"}
		}
		return logical("bytes", "io.debezium.data.Bits", &parameters{Length: strconv.Itoa(t.Length)})
	case row.Float, row.Double:
		if t.Kind == row.Float && t.Length == 0 {
			return schema{Type: "float"}
		}
		return schema{Type: "double"}
	case row.Date:
		return logical("int32", "io.debezium.time.Date", nil)
	case row.DateTime:
		if inMicros(t) {
			return logical("int64", "io.debezium.time.MicroTimestamp", nil)
		}
		return logical("int64", "io.debezium.time.Timestamp", nil)
	case row.Timestamp:
		return logical("string", "io.debezium.time.ZonedTimestamp", nil)
	case row.Time:
		return logical("int64", "io.debezium.time.MicroTime", nil)
	case row.Decimal:
		return logical("bytes", "org.apache.kafka.connect.data.Decimal",
			&parameters{Scale: strconv.Itoa(t.Scale), Precision: strconv.Itoa(t.Length)})
	case row.Binary:
		return binarySchema(t)
	case row.Enum:
		return labelled("io.debezium.data.Enum", t.Labels...)
	case row.Set:
		return labelled("io.debezium.data.EnumSet", t.Labels...)
	case row.JSON:
		return logical("string", "io.debezium.data.Json", nil)
	}
	return schema{Type: "string"}
}

func integerSchema(t *row.Type) schema {
	width := t.IntBytes()
	if t.Unsigned {
		width++
	}
	switch {
	case width == 1:
		return schema{Type: "int8"}
	case width == 2:
		return schema{Type: "int16"}
	case width <= 4:
		return schema{Type: "int32"}
	}
	return schema{Type: "int64"}
}

func binarySchema(t *row.Type) schema {
	switch {
	case t.Name == "point":
		return schema{Type: "struct", Name: "io.debezium.data.geometry.Point", Version: 1, Doc: "Geometry (POINT)", Fields: []schema{
			required("x", "double"), required("y", "double"), optional("wkb", "bytes"), optional("srid", "int32"),
		}}
	case isGeometry(t):
		extensions := schema{Type: "map", Keys: &schema{Type: "string"}, Values: &schema{Type: "string"}}
		return schema{Type: "struct", Name: "io.debezium.data.geometry.Geometry", Version: 2, Doc: "Geometry", Fields: []schema{
			required("wkb", "bytes"), optional("srid", "int32"), extensions.as("extensions", true),
		}}
	case t.Name == "vector":
		return schema{Type: "array", Items: &schema{Type: "float"}, Name: "io.debezium.data.FloatVector", Version: 1}
	}
	return schema{Type: "bytes"}
}
