// Package live checks the Kafka and Elasticsearch outputs through the binary, against MySQL.
package live

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/kafkatest"
	"daybook/test/helpers/mysqltest"
)

// item is a row of any table here.
type item struct {
	ID   int64
	N    int64
	Note string
}

const itemColumns = "(id INT PRIMARY KEY, n INT NOT NULL, note MEDIUMTEXT NOT NULL)"

// rig is one database, fed to topics and indexes of its own.
type rig struct {
	*daybooktest.Daybook
	server           *mysqltest.Server
	broker           *kafkatest.Broker
	database, prefix string
	search           string
}

func TestMain(m *testing.M) { mysqltest.Main(m) }

func lastVersion() string {
	versions := mysqltest.Versions()
	return versions[len(versions)-1]
}

func sharedServer(t *testing.T) *mysqltest.Server { return mysqltest.Shared(t, lastVersion()) }

// startServer is for the tests that break their server, or need a second one.
func startServer(t *testing.T) *mysqltest.Server { return mysqltest.Start(t, lastVersion()) }

func newRig(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) *rig {
	r := &rig{server: server, broker: broker, database: server.NewDatabase(t), prefix: kafkatest.Unique(), search: os.Getenv("DAYBOOK_TEST_SEARCH")}
	if r.search == "" {
		t.Fatal("DAYBOOK_TEST_SEARCH is not set: run `make services` and source .services/env")
	}
	r.Daybook = daybooktest.New(t, daybooktest.Local, server.URL(r.database))
	r.configureOutputs(t)
	return r
}

func (r *rig) configureOutputs(t *testing.T) {
	r.Configure(t, daybooktest.Config{
		"kafka":         daybooktest.Config{"brokers": []string{r.broker.Address}, "topic": r.prefix + ".{table}"},
		"elasticsearch": daybooktest.Config{"url": r.search, "index": r.prefix + ".{table}"},
	})
}

func (r *rig) exec(t *testing.T, script string) {
	t.Helper()
	r.server.Exec(t, r.database, script)
}

// create makes a table with the ids from 1 to rows.
func (r *rig) create(t *testing.T, table string, rows int) {
	values := make([]string, rows)
	for i := range values {
		values[i] = fmt.Sprintf("(%d,0,'first')", i+1)
	}
	r.exec(t, fmt.Sprintf("CREATE TABLE %s %s; INSERT INTO %[1]s VALUES %[3]s", table, itemColumns, strings.Join(values, ",")))
}

func (r *rig) inMySQL(t *testing.T, table string) map[int64]item {
	rows, err := r.server.DB.QueryContext(t.Context(), fmt.Sprintf("SELECT id, n, note FROM `%s`.%s", r.database, table))
	require.NoError(t, err)
	defer func() { _ = rows.Close() }()
	items := map[int64]item{}
	for rows.Next() {
		var i item
		require.NoError(t, rows.Scan(&i.ID, &i.N, &i.Note))
		items[i.ID] = i
	}
	require.NoError(t, rows.Err())
	return items
}

// inKafka replays each partition of a topic, and counts the events by op. Each event's before must be the last after
// of its key there, and no row may end up in two partitions.
func (r *rig) inKafka(t *testing.T, table string) (map[int64]item, map[string]int) {
	t.Helper()
	partitions, ops := map[int32]map[int64]item{}, map[string]int{}
	for _, record := range r.broker.Read(t, r.prefix+"."+table) {
		if record.Value == nil {
			continue
		}
		var event struct {
			Op            string
			Before, After *item
		}
		require.NoError(t, json.Unmarshal(record.Value, &event))
		if partitions[record.Partition] == nil {
			partitions[record.Partition] = map[int64]item{}
		}
		items := partitions[record.Partition]
		if ops[event.Op]++; event.Op == "t" {
			clear(items)
			continue
		}
		id := cmp.Or(event.After, event.Before).ID
		if last, exists := items[id]; exists != (event.Before != nil) || exists && last != *event.Before {
			t.Fatalf("%s: after %+v (present: %t) comes %.400s", table, last, exists, record.Value)
		}
		if delete(items, id); event.After != nil {
			items[id] = *event.After
		}
	}
	all := map[int64]item{}
	for _, items := range partitions {
		before := len(all)
		if maps.Copy(all, items); len(all) != before+len(items) {
			t.Fatalf("%s has a row in two partitions", table)
		}
	}
	return all, ops
}

func (r *rig) request(t *testing.T, method, table, rest string) []byte {
	t.Helper()
	return r.requestWith(t, method, table, rest, "")
}

func (r *rig) requestWith(t *testing.T, method, table, rest, payload string) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, r.search+"/"+r.prefix+"."+table+rest, strings.NewReader(payload))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return body
}

type document struct {
	ID     string `json:"_id"`
	Source item   `json:"_source"`
}

func (r *rig) documents(t *testing.T, table string) []document {
	t.Helper()
	r.request(t, http.MethodPost, table, "/_refresh")
	var found struct{ Hits struct{ Hits []document } }
	require.NoError(t, json.Unmarshal(r.request(t, http.MethodGet, table, "/_search?size=10000"), &found))
	return found.Hits.Hits
}

func (r *rig) expectIDs(t *testing.T, table string, want ...string) {
	t.Helper()
	var got []string
	for _, hit := range r.documents(t, table) {
		got = append(got, hit.ID)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the index has the ids %q, want %q", got, want)
	}
}

func (r *rig) inIndex(t *testing.T, table string) map[int64]item {
	t.Helper()
	items := map[int64]item{}
	for _, hit := range r.documents(t, table) {
		if items[hit.Source.ID] = hit.Source; hit.ID != fmt.Sprint(hit.Source.ID) {
			t.Fatalf("the document %s holds %+v", hit.ID, hit.Source)
		}
	}
	return items
}

func (r *rig) kafkaIsCurrent(t *testing.T, table string) func() bool {
	return func() bool { items, _ := r.inKafka(t, table); return maps.Equal(items, r.inMySQL(t, table)) }
}

func (r *rig) indexIsCurrent(t *testing.T, table string) func() bool {
	return func() bool { return maps.Equal(r.inIndex(t, table), r.inMySQL(t, table)) }
}

// expectCurrent checks both outputs against MySQL, and gives the topic's count of events by op.
func (r *rig) expectCurrent(t *testing.T, table string) map[string]int {
	t.Helper()
	want := r.inMySQL(t, table)
	inKafka, ops := r.inKafka(t, table)
	for output, got := range map[string]map[int64]item{"Kafka": inKafka, "the index": r.inIndex(t, table)} {
		for id := range want {
			if got[id] != want[id] {
				t.Fatalf("%s: %s has %+v, and MySQL %+v", table, output, got[id], want[id])
			}
		}
		if len(got) != len(want) {
			t.Fatalf("%s: %s has %d rows, and MySQL %d", table, output, len(got), len(want))
		}
	}
	return ops
}
