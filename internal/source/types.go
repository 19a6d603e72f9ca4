package source

import (
	"fmt"
	"strings"

	"daybook/internal/row"
)

var kinds = map[string]row.Kind{
	"tinyint": row.Int, "smallint": row.Int, "mediumint": row.Int, "int": row.Int, "bigint": row.Int,
	"year": row.Year, "bit": row.Bit, "float": row.Float, "double": row.Double, "decimal": row.Decimal,
	"date": row.Date, "datetime": row.DateTime, "timestamp": row.Timestamp, "time": row.Time,
	"char": row.Text, "varchar": row.Text, "tinytext": row.Text, "text": row.Text, "mediumtext": row.Text,
	"longtext": row.Text, "uuid": row.Text, "inet4": row.Text, "inet6": row.Text,
	"binary": row.Binary, "varbinary": row.Binary, "tinyblob": row.Binary, "blob": row.Binary,
	"mediumblob": row.Binary, "longblob": row.Binary, "vector": row.Binary,
	"geometry": row.Binary, "point": row.Binary, "linestring": row.Binary, "polygon": row.Binary,
	"multipoint": row.Binary, "multilinestring": row.Binary, "multipolygon": row.Binary,
	"geometrycollection": row.Binary, "geomcollection": row.Binary,
	"enum": row.Enum, "set": row.Set, "json": row.JSON,
}

// parseType reads information_schema's DATA_TYPE and COLUMN_TYPE.
func parseType(name, declared, charset, collation string) (row.Type, error) {
	t := row.Type{Kind: kinds[name], Name: name}
	_, arguments, _ := strings.Cut(declared, "(")
	var first, second int
	_, _ = fmt.Sscanf(arguments, "%d,%d", &first, &second) // either may be absent
	switch t.Kind {
	case 0:
		return t, fmt.Errorf("%w: type %s is unknown; change its type, or leave the table out", ErrUnsupported, name)
	case row.Int:
		t.Unsigned = strings.Contains(declared, " unsigned")
		if name == "tinyint" && first == 1 {
			t.Length = 1
		}
	case row.Decimal, row.Float, row.Double:
		t.Unsigned, t.Length, t.Scale = strings.Contains(declared, " unsigned"), first, second
	case row.DateTime, row.Timestamp, row.Time:
		t.Scale = first
	case row.Bit, row.Binary:
		t.Length = first
	case row.Text:
		t.Length, t.Charset, t.Collation = first, charset, collation
		if name == "uuid" || name == "inet4" || name == "inet6" {
			t.Charset, t.Collation = "ascii", "ascii_general_ci"
		}
	case row.Enum, row.Set:
		if t.Charset, t.Collation = charset, collation; charset == "" {
			t.Charset, t.Collation = "binary", "binary"
		}
		var ok bool
		if t.Labels, ok = parseLabels(arguments); !ok {
			return t, fmt.Errorf("%w: the catalogue garbles its labels; leave the table out", ErrUnsupported)
		}
		t.UnsureLabels = unsureLabels(&t)
	}
	if t.Charset != "" && t.Charset != "binary" && !row.KnownCharset(t.Charset) {
		return t, fmt.Errorf("%w: character set %s cannot be read; convert the column to utf8mb4, or leave the table out",
			ErrUnsupported, t.Charset)
	}
	return t, nil
}
