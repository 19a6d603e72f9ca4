package upgrade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/oracle"
)

// indexes names the tables that go to Elasticsearch.
var indexes = []string{"customers", "cards", "sales", "products"}

func searchURL(t *testing.T) string {
	url := os.Getenv("DAYBOOK_TEST_SEARCH")
	if url == "" {
		t.Fatal("DAYBOOK_TEST_SEARCH is not set: run `make services` and source .services/env")
	}
	return url
}

func ask(t *testing.T, method, path string, body []byte) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, searchURL(t)+"/"+path, bytes.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	if response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s", method, path, answer)
	}
	return answer
}

// savedIndex is an index as the fixture stores it.
type savedIndex struct {
	Name, UUID string
	Mappings   json.RawMessage
	Documents  []document
}

type document struct {
	ID      string          `json:"_id"`
	Version int64           `json:"_version"`
	Source  json.RawMessage `json:"_source"`
}

func documents(t *testing.T, index string) []document {
	t.Helper()
	ask(t, http.MethodPost, index+"/_refresh", nil)
	var found struct{ Hits struct{ Hits []document } }
	require.NoError(t, json.Unmarshal(ask(t, http.MethodGet, index+"/_search?size=1000&version=true", nil), &found))
	return found.Hits.Hits
}

func describe(t *testing.T, index string) savedIndex {
	var described map[string]struct {
		Mappings json.RawMessage
		Settings struct{ Index struct{ UUID string } }
	}
	require.NoError(t, json.Unmarshal(ask(t, http.MethodGet, index, nil), &described))
	return savedIndex{Name: index, UUID: described[index].Settings.Index.UUID, Mappings: described[index].Mappings}
}

func (l *lake) index(name string) string {
	if name == positions {
		return l.instance()
	}
	return l.destination(name)
}

func (l *lake) saveIndexes(t *testing.T) {
	saved := map[string]savedIndex{}
	for _, name := range append([]string{positions}, indexes...) {
		index := describe(t, l.index(name))
		index.Documents = documents(t, l.index(name))
		saved[name] = index
	}
	writeGzip(t, l.file("elasticsearch.json.gz"), toJSON(t, saved))
}

// putBackIndexes makes each index as the release had made it. The positions name each index and the UUID that the
// cluster gave it, so they get the new ones.
func (l *lake) putBackIndexes(t *testing.T) {
	var saved map[string]savedIndex
	require.NoError(t, json.Unmarshal(readGzip(t, l.file("elasticsearch.json.gz")), &saved))
	var renames []string
	for _, name := range indexes {
		putBack(t, l.index(name), `{"gc_deletes":"10m"}`, saved[name])
		renames = append(renames, saved[name].Name, l.index(name), saved[name].UUID, describe(t, l.index(name)).UUID)
	}
	state := saved[positions]
	for i, d := range state.Documents {
		state.Documents[i].Source = []byte(strings.NewReplacer(renames...).Replace(string(d.Source)))
	}
	putBack(t, l.index(positions), `{"number_of_shards":1,"auto_expand_replicas":"0-1","hidden":true}`, state)
}

func putBack(t *testing.T, index, settings string, saved savedIndex) {
	ask(t, http.MethodPut, index, fmt.Appendf(nil, `{"settings":%s,"mappings":%s}`, settings, saved.Mappings))
	var bulk []byte
	for _, d := range saved.Documents {
		bulk = fmt.Appendf(bulk, `{"index":{"_id":%s,"version":%d,"version_type":"external"}}`+"\n%s\n", toJSON(t, d.ID), d.Version, d.Source)
	}
	answer := ask(t, http.MethodPost, index+"/_bulk", bulk)
	var outcome struct{ Errors bool }
	require.NoError(t, json.Unmarshal(answer, &outcome))
	if outcome.Errors {
		t.Fatalf("fill %s: %s", index, answer)
	}
}

// expectIndexes compares each index with its table. The release changes a document only when its row changes, so it
// leaves those of products with the columns that they had.
func (l *lake) expectIndexes(t *testing.T, s *source) {
	t.Helper()
	for _, name := range indexes {
		table := s.expected.open[name].end
		columns := table.columns
		mayBeStale := name == "products" && testingTheRelease()
		if mayBeStale {
			columns = []string{"id", "stock", "listed"}
		}
		got := oracle.Table{Columns: columns}
		for _, d := range documents(t, l.index(name)) {
			var fields object
			require.NoError(t, json.Unmarshal(d.Source, &fields))
			got.Rows = append(got.Rows, fields.row(columns))
			delete(fields, "_daybook_key")
			if len(fields) != len(columns) && !mayBeStale {
				t.Errorf("the index of %s has %s, want the fields %q", name, d.Source, columns)
			}
		}
		oracle.Same(t, "the index of "+name, respell(tableOf(columns, table.records()), asDocument), got)
	}
}
