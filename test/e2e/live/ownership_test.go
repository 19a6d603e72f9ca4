package live

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/kafkatest"
	"daybook/test/helpers/mysqltest"
)

// expectRefused checks that check and sync both name a cause.
func (r *rig) expectRefused(t *testing.T, phrases ...string) {
	t.Helper()
	daybooktest.Mentions(t, r.Expect(t, 2, "check").Stdout, phrases...)
	daybooktest.Mentions(t, r.Expect(t, 3, "sync").Stderr, phrases...)
}

// wholeIndex gives an index's aliases, mapping, settings and documents.
func (r *rig) wholeIndex(t *testing.T, table string) string {
	return fmt.Sprintf("%s %q", r.request(t, http.MethodGet, table, ""), r.found(t, table, "*:*"))
}

func anIndexOfOthersIsRefusedUntilItIsAdopted(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newSearchRig(t, server, broker)
	for _, table := range []string{"theirs", "remade", "aliased"} {
		r.create(t, table, 3)
	}
	r.put(t, "theirs", "/_doc/1", `{"title":"not ours"}`)
	before := r.wholeIndex(t, "theirs")
	r.expectRefused(t, r.prefix+".theirs", "elasticsearch.adopt")
	r.expectEqual(t, "remade")

	// The new index is a copy of ours in all but its documents.
	var described map[string]struct {
		Aliases  json.RawMessage `json:"aliases"`
		Mappings json.RawMessage `json:"mappings"`
	}
	require.NoError(t, json.Unmarshal(r.request(t, http.MethodGet, "remade", ""), &described))
	definition, err := json.Marshal(described[r.prefix+".remade"])
	require.NoError(t, err)
	r.request(t, http.MethodDelete, "remade", "")
	r.put(t, "remade", "", string(definition))
	r.put(t, "remade", "/_doc/77", `{"id":77}`)
	r.request(t, http.MethodDelete, "aliased", "")
	for _, part := range []string{"part1", "part2"} {
		r.put(t, part, "", fmt.Sprintf(`{"aliases":{"%s.aliased":{}}}`, r.prefix))
	}
	r.exec(t, "UPDATE remade SET n = 1; TRUNCATE theirs; INSERT INTO theirs VALUES (5, 5, 'new')")
	r.expectRefused(t, r.prefix+".theirs", r.prefix+".remade", "alias of several indexes")
	r.expectIDs(t, "remade", "77")
	r.expectIDs(t, "aliased")
	if after := r.wholeIndex(t, "theirs"); after != before {
		t.Errorf("the index was\n%s\nand is\n%s", before, after)
	}

	r.request(t, http.MethodDelete, "part2", "")
	r.ConfigureYAML(t, "elasticsearch: {adopt: true}")
	r.Run(t, "sync")
	r.ConfigureYAML(t, "elasticsearch: {adopt: false}")
	r.Run(t, "check")
	for _, table := range []string{"theirs", "remade", "aliased"} {
		r.expectEqual(t, table)
	}
}

func twoInstancesNeverShareAnIndex(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	first, second := newSearchRig(t, server, broker), newSearchRig(t, server, broker)
	second.prefix = first.prefix
	second.Configure(t, daybooktest.Config{"elasticsearch": daybooktest.Config{"index": first.prefix + ".{table}"}})
	first.exec(t, "CREATE TABLE a "+itemColumns)
	second.create(t, "a", 3)
	first.Run(t, "sync")
	second.expectRefused(t, "belongs to the instance")
	first.expectIDs(t, "a")

	first.exec(t, "INSERT INTO a VALUES (1, 1, 'mine'), (9, 9, 'mine')")
	first.Run(t, "sync")
	for _, r := range []*rig{first, second} {
		r.ConfigureYAML(t, "elasticsearch: {adopt: true}")
	}
	second.Run(t, "sync")
	first.expectRefused(t, "has been taken over")
	second.expectEqual(t, "a")
}

func aNamesakeOnAnotherServerTakesNothingOver(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	first := newRig(t, server, broker)
	first.create(t, "a", 3)
	first.Run(t, "sync")
	second := *first
	second.server = startServer(t)
	second.server.Exec(t, "", "CREATE DATABASE "+first.database)
	second.create(t, "a", 1)
	second.Daybook = daybooktest.New(t, daybooktest.Local, second.server.URL(first.database))
	second.configureOutputs(t)
	daybooktest.Mentions(t, second.Expect(t, 3, "sync").Stderr, "to kafka is stopped", "to elasticsearch is stopped", "`name`")
	first.exec(t, "UPDATE a SET n = 1")
	first.Run(t, "sync")
	expectOps(t, first.expectCurrent(t, "a"), "r:3 u:3")
}

func shardsShareATopicOnlyWithASourceColumn(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.Configure(t, daybooktest.Config{"elasticsearch": nil})
	r.create(t, "a2", 2)
	r.ConfigureYAML(t, "tables: [{match: 'a*', as: a}]")
	r.Run(t, "sync")
	r.create(t, "a1", 3)
	r.exec(t, "UPDATE a2 SET n = 1")
	r.expectRefused(t, "source_column", r.prefix+".a")
	_, ops := r.inKafka(t, "a")
	expectOps(t, ops, "r:2 u:2")

	r.ConfigureYAML(t, "tables: [{match: 'a*', as: a, source_column: shard}]")
	r.Run(t, "sync")
	r.exec(t, "DELETE FROM a1 WHERE id = 2")
	r.Run(t, "sync")
	// This is what compaction would leave of the keys that have the column.
	kept := map[string]bool{}
	for _, record := range broker.Read(t, r.prefix+".a") {
		var key struct{ Shard string }
		if record.Key != nil {
			require.NoError(t, json.Unmarshal(record.Key, &key))
		}
		if key.Shard != "" {
			kept[string(record.Key)] = record.Value != nil
		}
	}
	for _, table := range []string{"a1", "a2"} {
		for id := range r.inMySQL(t, table) {
			if key := fmt.Sprintf(`{"id":%d,"shard":"%s.%s"}`, id, r.database, table); !kept[key] {
				t.Errorf("%s is not among %v", key, kept)
			}
		}
	}
}
