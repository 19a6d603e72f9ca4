package elasticsearch

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"daybook/internal/row"
)

const maxIndexName = 255

// index is what the cluster says of an index.
type index struct {
	Mappings mapping
	Settings struct{ Index struct{ UUID string } }
}

type properties map[string]*mapping

type mapping struct {
	Type        string     `json:"type,omitempty"`
	Format      string     `json:"format,omitempty"`
	IgnoreAbove int        `json:"ignore_above,omitempty"`
	Fields      properties `json:"fields,omitempty"`
	Properties  properties `json:"properties,omitempty"`
	// Dynamic is a string or a boolean.
	Dynamic json.RawMessage `json:"dynamic,omitempty"`
}

// find follows the dots in a name, which the cluster takes as a path.
func (p properties) find(name string) *mapping {
	first, rest, nested := strings.Cut(name, ".")
	if p[name] != nil || !nested || p[first] == nil {
		return p[name]
	}
	return p[first].Properties.find(rest)
}

func mappingOf(t *row.Type) *mapping {
	name := "keyword"
	switch t.Kind {
	case row.Int, row.Year, row.Bit:
		if name = "long"; t.Kind == row.Bit && t.Length == 1 {
			name = "boolean"
		} else if t.Kind == row.Bit && t.Length == 64 || t.Kind == row.Int && t.Unsigned && t.IntBytes() == 8 {
			name = "unsigned_long"
		}
	case row.Decimal, row.Float, row.Double:
		name = "double"
	case row.Date, row.DateTime, row.Timestamp:
		name = "date"
	case row.Binary:
		name = "binary"
	case row.Text, row.JSON:
		return &mapping{Type: "text", Fields: properties{"keyword": {Type: "keyword", IgnoreAbove: 256}}}
	}
	return &mapping{Type: name}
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
		m = mappingOf(t)
	}
	switch {
	case m.Type == "boolean":
		return asBoolean
	case t.Kind == row.JSON && slices.Contains([]string{"", "object", "nested", "flattened", "flat_object"}, m.Type):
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

var illegalInIndex = regexp.MustCompile(`[\\/*?"<>|,#:\s\x00-\x1f]|^[-_+.]`)

// indexName fills in a pattern. A name that has to be changed to be legal ends in a digest of what it was.
func indexName(pattern, database, table string) string {
	fill := func(database, table string) string {
		return strings.NewReplacer("{database}", database, "{table}", table).Replace(pattern)
	}
	name := strings.TrimLeft(illegalInIndex.ReplaceAllString(strings.Map(unicode.ToLower, fill(database, table)), "_"), "-_+.")
	if name == fill(database, table) && len(name) <= maxIndexName {
		return name
	}
	digest := sha256.Sum256([]byte(fill(strconv.Quote(database), strconv.Quote(table))))
	name = strings.ToValidUTF8(name[:min(len(name), maxIndexName-9)], "")
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", name, digest[:4]), "-")
}

// describe gives nil for an index that is missing. For an alias it gives the mapping of an index behind it, but
// no UUID, since those may change.
func (c *client) describe(ctx context.Context, name string) (*index, error) {
	found, err := ask[map[string]*index](ctx, c, http.MethodGet, indexPath(name, ""), "")
	if hasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	for concrete, description := range found {
		if concrete != name {
			description.Settings.Index.UUID = ""
		}
		return description, nil
	}
	return nil, err
}

// create makes an index, unless another writer just has.
func (c *client) create(ctx context.Context, name, body string) (*index, error) {
	_, err := ask[struct{}](ctx, c, http.MethodPut, indexPath(name, ""), body)
	if failure, ok := errors.AsType[*serverError](err); err != nil && (!ok || failure.Type != "resource_already_exists_exception") {
		return nil, err
	}
	description, err := c.describe(ctx, name)
	if err == nil && description == nil {
		err = fmt.Errorf("the index %s vanished as it was made", name)
	}
	return description, err
}

// extend maps the columns that an index does not know yet, unless its owner has turned dynamic mapping off.
func (c *client) extend(ctx context.Context, name string, description *index, schema *row.Schema) error {
	missing := properties{}
	for _, i := range published(schema) {
		if column := &schema.Columns[i]; description.Mappings.Properties.find(column.Name) == nil {
			missing[column.Name] = mappingOf(&column.Type)
		}
	}
	if dynamic := strings.Trim(string(description.Mappings.Dynamic), `"`); len(missing) == 0 || dynamic == "false" || dynamic == "strict" {
		return nil
	}
	body, err := json.Marshal(mapping{Properties: missing})
	if err == nil {
		_, err = ask[struct{}](ctx, c, http.MethodPut, indexPath(name, "/_mapping"), string(body))
	}
	return err
}
