package envelope

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	reference "daybook/test/helpers/debezium"
	"daybook/test/helpers/tools"
	"daybook/writers"
)

// valueDifference is a value that Debezium gives for a column of testdata/tables.sql, and what we give instead.
type valueDifference struct{ column, theirs, ours string }

// valueDifferences are the only ones allowed, and each must occur. docs/kafka-formats.md has the reasons.
var valueDifferences = []valueDifference{
	{"big_u", "-1", "18446744073709551615"},
	{"stock", "7", "null"},
	{"annum", "2000", "0"},
	{"annum", "1900", "0"},
	{"day", "11323", "-719162"},
	{"wall", "978307200000", "-62135596800000"},
	{"wall3", "-12218860800000", "-12219724800000"},
	{"single", "1.23457", "1.2345678"},
	{"twice_md", "-0.001", "-0.0010000000000000009"},
	{"twice", "4.9E-324", "5.0E-324"},
	{"instant3", `"2020-06-14T08:00:00.12Z"`, `"2020-06-14T08:00:00.120Z"`},
	{"instant6", `"2020-06-14T08:00:00.12Z"`, `"2020-06-14T08:00:00.120000Z"`},
	{"instant3", `"1970-01-01T00:00:01Z"`, `"1970-01-01T00:00:01.000Z"`},
	{"instant6", `"1970-01-01T00:00:01Z"`, `"1970-01-01T00:00:01.000000Z"`},
	{"document", `"{\"a\":[1,2.5,null,true],\"b\":\"x, y: \\\"z\\\"\"}"`, `"{\"a\": [1, 2.5, null, true], \"b\": \"x, y: \\\"z\\\"\"}"`},
}

// TestAgainstDebezium has both capture the same database, and compares the bytes of every key, schema and value.
func TestAgainstDebezium(t *testing.T) {
	tools.Slow(t)
	r := newRig(t, cmp.Or(os.Getenv("DAYBOOK_TEST_DEBEZIUM_SERVER"), "8.4"))
	runners := map[string]*reference.Runner{}
	for _, format := range []string{"debezium", "debezium-schema"} {
		runners[format] = reference.Start(t, reference.Options{
			Server: r.server, Database: r.database, Name: "shop", Schemas: format == "debezium-schema", Keep: true,
			Properties: map[string]string{"skipped.operations": "none"},
			JavaFlags:  []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"},
		})
	}
	for _, runner := range runners {
		runner.WaitStreaming(t)
	}
	r.change(t)

	for format, runner := range runners {
		t.Run(format, func(t *testing.T) {
			prefix := "shop." + r.database + "."
			theirs := map[string][]reference.Record{}
			for _, record := range runner.Records(t, prefix+endTable) {
				if record.Key != nil || record.Value != nil { // we write no tombstone without a key
					theirs[record.Topic] = append(theirs[record.Topic], record)
				}
			}
			encoder, err := New(format, Options{Name: "shop", Version: "3.7.1.Final"})
			require.NoError(t, err)
			c := comparison{t: t, met: map[valueDifference]bool{}}
			for _, change := range r.changes {
				topic := prefix + change.stream.Name
				for _, ours := range encodeAll(t, encoder, change) {
					if len(theirs[topic]) == 0 {
						t.Fatalf("%s: Debezium has no record to match %s", topic, ours.Value)
					}
					c.action, c.where = change.event.Action, topic+" "+DescribeKey(change.stream, change.rows, &change.event)
					c.records(ours, theirs[topic][0])
					theirs[topic] = theirs[topic][1:]
				}
			}
			for topic, rest := range theirs {
				if len(rest) > 0 {
					t.Errorf("%s: Debezium has %d more records", topic, len(rest))
				}
			}
			for _, difference := range valueDifferences {
				if !c.met[difference] {
					t.Errorf("this difference did not occur: %v", difference)
				}
			}
		})
	}
}

type comparison struct {
	t      *testing.T
	action writers.Action
	where  string
	met    map[valueDifference]bool
}

func (c *comparison) records(ours Record, theirs reference.Record) {
	c.same("key", string(ours.Key), string(theirs.Key))
	c.same("route", string(ours.Route), string(theirs.Key))
	headers := map[string][]byte{}
	for _, header := range ours.Headers {
		headers[header.Key] = header.Value
	}
	delete(headers, datesHeader)
	maps.DeleteFunc(theirs.Headers, func(key string, _ []byte) bool { return strings.HasPrefix(key, "__debezium.context.") })
	if !maps.EqualFunc(headers, theirs.Headers, bytes.Equal) {
		c.t.Errorf("%s: the headers are %s, and Debezium's %s", c.where, headers, theirs.Headers)
	}
	c.values("", string(ours.Value), string(theirs.Value))
}

func (c *comparison) same(path, ours, theirs string) {
	if ours != theirs {
		c.t.Errorf("%s: %s is\n%s, and Debezium's\n%s", c.where, path, ours, theirs)
	}
}

func (c *comparison) members(object string) (names, values []string) {
	decoder := json.NewDecoder(strings.NewReader(object))
	_, err := decoder.Token()
	require.NoError(c.t, err)
	for decoder.More() {
		name, err := decoder.Token()
		require.NoError(c.t, err)
		var value json.RawMessage
		require.NoError(c.t, decoder.Decode(&value))
		names, values = append(names, name.(string)), append(values, string(value))
	}
	return names, values
}

func (c *comparison) values(path, ours, theirs string) {
	switch {
	case path == "schema.":
		c.same(path, ours, strings.ReplaceAll(theirs, `"default":7,`, ""))
	case strings.HasPrefix(ours, "{") && strings.HasPrefix(theirs, "{"):
		ourNames, ourValues := c.members(ours)
		theirNames, theirValues := c.members(theirs)
		c.same(path+"*", strings.Join(ourNames, " "), strings.Join(theirNames, " "))
		for i := range min(len(ourNames), len(theirNames)) {
			c.values(strings.TrimPrefix(path+ourNames[i]+".", "payload."), ourValues[i], theirValues[i])
		}
	case ours != theirs && !c.mayDiffer(strings.TrimSuffix(path, "."), ours, theirs):
		c.same(path, ours, theirs)
	}
}

func (c *comparison) mayDiffer(path, ours, theirs string) bool {
	ourNumber, _ := strconv.ParseInt(ours, 10, 64)
	theirNumber, _ := strconv.ParseInt(theirs, 10, 64)
	switch path {
	case "ts_ms", "ts_us", "ts_ns":
		return len(ours) == len(theirs)
	case "source.ts_ms", "source.ts_us", "source.ts_ns":
		return (c.action == writers.Snapshot || c.action == writers.Truncate) && len(ours) == len(theirs)
	case "source.thread":
		return ours == "null"
	case "source.file":
		return c.action == writers.Snapshot && ours == `""`
	case "source.pos":
		return c.action == writers.Snapshot && ours == "0" || ourNumber > 0 && ourNumber < theirNumber
	case "source.row": // we count within the transaction, and Debezium within one event of the log
		return strings.Contains(c.where, `code="d"`) && ours == "1"
	case "source.snapshot":
		return ours == strings.TrimSuffix(theirs, `"`)+`_in_data_collection"`
	}
	_, column, _ := strings.Cut(path, ".")
	difference := valueDifference{column, theirs, ours}
	c.met[difference] = true
	return slices.Contains(valueDifferences, difference)
}
