package live

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/kafkatest"
	"daybook/test/helpers/mysqltest"
)

// newSearchRig is a rig without Kafka.
func newSearchRig(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) *rig {
	r := newRig(t, server, broker)
	r.Configure(t, daybooktest.Config{"kafka": nil})
	return r
}

// put makes or changes a table's index, or one of its documents, as its user would.
func (r *rig) put(t *testing.T, table, rest, payload string) {
	t.Helper()
	if answer := r.requestWith(t, http.MethodPut, table, rest, payload); bytes.Contains(answer, []byte(`"error"`)) {
		t.Fatalf("PUT %s%s: %s", table, rest, answer)
	}
}

// intercept leads Daybook's requests through a function, which sees each one's body first and reports whether it
// may reach the cluster.
func (r *rig) intercept(t *testing.T, passes func(body []byte) bool) {
	node, err := url.Parse(r.search)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(node)
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil || !passes(body) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, request)
	}))
	t.Cleanup(gate.Close)
	r.Configure(t, daybooktest.Config{"elasticsearch": daybooktest.Config{"url": gate.URL}})
}

// selected spells the rows of a query in order, each with its columns' names.
func (r *rig) selected(t *testing.T, query string) (spelled []string) {
	t.Helper()
	connection, err := r.server.Open(r.database)
	require.NoError(t, err)
	defer func() { _ = connection.Close() }()
	rows, err := connection.QueryContext(t.Context(), query)
	require.NoError(t, err)
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		require.NoError(t, rows.Scan(targets...))
		fields := map[string]any{}
		for i, name := range names {
			if fields[name] = nil; values[i].Valid {
				fields[name] = values[i].String
			}
		}
		spelled = append(spelled, fmt.Sprint(fields))
	}
	require.NoError(t, rows.Err())
	slices.Sort(spelled)
	return spelled
}

// found spells the documents that a search finds, as selected does rows.
func (r *rig) found(t *testing.T, table, search string) (spelled []string) {
	t.Helper()
	r.request(t, http.MethodPost, table, "/_refresh")
	decoder := json.NewDecoder(bytes.NewReader(r.request(t, http.MethodGet, table, "/_search?size=10000&q="+url.QueryEscape(search))))
	decoder.UseNumber()
	var answer struct {
		Hits struct {
			Hits []struct {
				Source map[string]any `json:"_source"`
			}
		}
	}
	require.NoError(t, decoder.Decode(&answer))
	for _, hit := range answer.Hits.Hits {
		spelled = append(spelled, fmt.Sprint(hit.Source))
	}
	slices.Sort(spelled)
	return spelled
}

// expectFound checks that a search gives what a query gives in MySQL, which must be something.
func (r *rig) expectFound(t *testing.T, table, search, query string) {
	t.Helper()
	got, want := r.found(t, table, search), r.selected(t, query)
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Fatalf("%s finds\n%.2000q\nand %s gives\n%.2000q", search, got, query, want)
	}
}

// expectEqual checks that an index has the rows and the columns of its table.
func (r *rig) expectEqual(t *testing.T, table string) {
	t.Helper()
	r.expectFound(t, table, "*:*", "SELECT * FROM "+table)
}
