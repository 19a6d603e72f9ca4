package live

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/kafkatest"
	"daybook/test/helpers/mysqltest"
)

func theIndexFollowsEveryChangeOfColumns(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.create(t, "a", 5)
	r.Run(t, "sync")
	r.exec(t, "ALTER TABLE a ADD price INT NOT NULL DEFAULT 9, ADD zip INT NOT NULL DEFAULT 10115, ADD card VARCHAR(9)")
	r.Run(t, "sync")
	r.expectEqual(t, "a")

	run := r.Start(t, "run")
	run.AwaitLog(t, "reading the binlog")
	for _, change := range []string{
		"ALTER TABLE a CHANGE card pan VARCHAR(9)",
		"UPDATE a SET pan = '4111' WHERE id = 1; ALTER TABLE a DROP pan; UPDATE a SET n = 1 WHERE id = 2",
		"ALTER TABLE a ADD brief INT; UPDATE a SET brief = 1 WHERE id = 3; ALTER TABLE a DROP brief",
		"ALTER TABLE a MODIFY price DECIMAL(12,2) NOT NULL; UPDATE a SET price = 9.99 WHERE id = 4",
	} {
		r.exec(t, change)
		r.Run(t, "sync")
		r.expectEqual(t, "a")
	}
	r.expectFound(t, "a", "price:>9.5", "SELECT * FROM a WHERE price > 9.5")
	expectOps(t, r.expectCurrent(t, "a"), "r:5 u:4")

	// No sync asks for this one.
	r.exec(t, "ALTER TABLE a MODIFY zip VARCHAR(12) NOT NULL; UPDATE a SET zip = 'AB1 2CD' WHERE id = 5")
	run.Await(t, "the new type", func() bool { return len(r.found(t, "a", "zip:ab1")) == 1 })
	r.Run(t, "sync")
	r.expectEqual(t, "a")

	// Each write would raise the document's version.
	before := r.request(t, http.MethodGet, "a", "/_doc/1")
	r.exec(t, "ALTER TABLE a MODIFY zip VARCHAR(20) NOT NULL, MODIFY n BIGINT NOT NULL")
	r.Run(t, "sync")
	if after := r.request(t, http.MethodGet, "a", "/_doc/1"); !bytes.Equal(before, after) {
		t.Errorf("wider columns turned\n%s\ninto\n%s", before, after)
	}

	r.exec(t, "DROP TABLE a; CREATE TABLE a (id INT PRIMARY KEY, zip DATE); INSERT INTO a VALUES (9, '2020-06-14')")
	r.Run(t, "sync")
	r.expectEqual(t, "a")
	run.Stop(t)
}

func aNewTypeKeepsTheIndexOwnersMapping(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newSearchRig(t, server, broker)
	r.create(t, "a", 20)
	r.exec(t, "ALTER TABLE a ADD stock INT NOT NULL DEFAULT 1, ADD gone INT")
	r.put(t, "a", "", `{"settings":{"number_of_shards":2,"analysis":{"analyzer":{"words":{"tokenizer":"standard"}}}},
		"aliases":{"`+r.prefix+`.low":{"filter":{"range":{"id":{"lt":3}}}}},
		"mappings":{"_meta":{"team":"search"},"properties":{"note":{"type":"text","analyzer":"words"},"stock":{"type":"long"}}}}`)
	r.Run(t, "sync")
	r.expectEqual(t, "a")

	// Searches run between every two of Daybook's requests.
	var gaps atomic.Int32
	r.intercept(t, func([]byte) bool {
		var answer struct{ Count int }
		if json.Unmarshal(r.request(t, http.MethodGet, "a", "/_count"), &answer) != nil || answer.Count != 20 {
			gaps.Add(1)
		}
		return true
	})
	r.exec(t, "ALTER TABLE a MODIFY n DECIMAL(12,2) NOT NULL, DROP gone; UPDATE a SET n = 0.5 WHERE id = 1")
	r.Run(t, "sync")
	if gaps.Load() > 0 {
		t.Errorf("%d searches missed documents", gaps.Load())
	}
	r.expectEqual(t, "a")
	r.expectFound(t, "a", "n:>0.25", "SELECT * FROM a WHERE n > 0.25")
	r.expectFound(t, "low", "*:*", "SELECT * FROM a WHERE id < 3")
	daybooktest.Mentions(t, string(r.request(t, http.MethodGet, "a", "")),
		`"number_of_shards":"2"`, `"tokenizer":"standard"`, `"note":{"type":"text","analyzer":"words"}`, `"_meta":{"team":"search"}`)

	r.exec(t, "ALTER TABLE a MODIFY stock DECIMAL(12,2) NOT NULL")
	r.expectRefused(t, `"stock" as long`)
}

func aRetypedShardKeepsTheOtherShardsDocuments(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newSearchRig(t, server, broker)
	r.create(t, "a1", 3)
	r.create(t, "a2", 2)
	r.ConfigureYAML(t, "tables: [{match: 'a*', as: a, source_column: shard}]")
	both := fmt.Sprintf("SELECT * FROM (SELECT id, CONCAT(n) n, note, '%s.a1' shard FROM a1 UNION ALL SELECT id, CONCAT(n), note, '%[1]s.a2' FROM a2) a", r.database)
	r.Run(t, "sync")
	for _, change := range []string{
		"ALTER TABLE a1 MODIFY n DECIMAL(12,2) NOT NULL; UPDATE a1 SET n = 0.5 WHERE id = 1",
		"UPDATE a2 SET n = 7 WHERE id = 1; DELETE FROM a2 WHERE id = 2; ALTER TABLE a2 MODIFY n BIGINT NOT NULL",
	} {
		r.exec(t, change)
		r.Run(t, "sync")
		r.expectFound(t, "a", "*:*", both)
		r.expectFound(t, "a", "n:>0.25", both+" WHERE n > 0.25")
	}
}

func hidingLeavesNothingInTheIndex(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newSearchRig(t, server, broker)
	for _, table := range []string{"excluded", "masked", "keyed"} {
		r.exec(t, fmt.Sprintf("CREATE TABLE %s (mail VARCHAR(20) PRIMARY KEY, pin INT); INSERT INTO %[1]s VALUES ('ann@x', 4711), ('bob@x', 4712)", table))
	}
	r.Run(t, "sync")
	r.ConfigureYAML(t, `{mask_key: a-key-of-more-than-thirty-two-characters, tables: [{match: excluded, exclude_columns: [pin]},
		{match: masked, mask: {pin: redact}}, {match: keyed, exclude_columns: [mail]}]}`)
	r.Run(t, "sync")
	r.expectFound(t, "excluded", "*:*", "SELECT mail FROM excluded")
	r.expectFound(t, "masked", "*:*", "SELECT mail, '***' pin FROM masked")
	if found := r.found(t, "keyed", "pin:>4710"); len(found) != 2 {
		t.Errorf("the index holds %q", found)
	}
	daybooktest.Omits(t, string(r.request(t, http.MethodGet, "keyed", "/_search")), "@x")
}

func aKillBeforeThePositionLeavesNoStaleDocument(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newSearchRig(t, server, broker)
	r.create(t, "a", 3)
	r.Run(t, "sync")
	var isCut atomic.Bool
	r.intercept(t, func(body []byte) bool {
		if bytes.Contains(body, []byte("passing")) {
			return !isCut.Swap(true)
		}
		return !isCut.Load()
	})
	run := r.Start(t, "run")
	run.AwaitLog(t, "reading the binlog")
	r.Run(t, "sync")
	r.exec(t, "BEGIN; UPDATE a SET note = 'passing' WHERE id = 1; INSERT INTO a VALUES (4, 0, ''); DELETE FROM a WHERE id = 2; COMMIT")
	run.Await(t, "the documents", r.indexIsCurrent(t, "a"))
	run.Kill()
	isCut.Store(false)

	// The table is as it was, so the re-read that a new config causes finds no difference.
	r.exec(t, "UPDATE a SET note = 'first'; DELETE FROM a WHERE id = 4; INSERT INTO a VALUES (2, 0, 'first')")
	r.ConfigureYAML(t, "tables: [{match: a, where: id > 0}]")
	r.Run(t, "sync")
	r.expectEqual(t, "a")
}

func anIndexThatIsDeletedUnderLoadIsMadeAgainWithItsMapping(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newSearchRig(t, server, broker)
	r.exec(t, "CREATE TABLE a (id INT PRIMARY KEY, price DECIMAL(16,2)); INSERT INTO a VALUES (1, 1), (2, 2), (3, 3)")
	var isArmed atomic.Bool
	r.intercept(t, func(body []byte) bool {
		isOfRows := bytes.Contains(body, []byte(`"price":1`)) || bytes.Contains(body, []byte(`{"delete"`))
		if isOfRows && isArmed.Swap(false) {
			r.request(t, http.MethodDelete, "a", "")
		}
		return true
	})
	run := r.Start(t, "run")
	run.AwaitLog(t, "reading the binlog")
	r.Run(t, "sync")
	for _, change := range []string{"UPDATE a SET price = 123456789 + id / 100", "DELETE FROM a WHERE id = 3"} {
		isArmed.Store(true)
		r.exec(t, change)
		r.Run(t, "sync")
		if isArmed.Load() {
			t.Fatal("the index was not deleted")
		}
		r.expectEqual(t, "a")
		r.expectFound(t, "a", "price:123456789.02", "SELECT * FROM a WHERE price = 123456789.02")
	}
	r.request(t, http.MethodDelete, "a", "")
	r.Run(t, "sync")
	r.expectEqual(t, "a")
	run.Stop(t)
}

func oddColumnsAreIndexed(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newSearchRig(t, server, broker)
	columns := make([]string, 510)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d VARCHAR(4) CHARSET latin1 DEFAULT 'x'", i)
	}
	r.exec(t, "CREATE TABLE wide (id INT PRIMARY KEY, "+strings.Join(columns, ", ")+"); INSERT INTO wide (id) VALUES (1);"+
		"CREATE TABLE odd (_id INT PRIMARY KEY, _id_ INT, _source INT, price INT, `price.net` INT, `size.cm` INT, `no.` INT);"+
		"INSERT INTO odd VALUES (1, 2, 3, 4, 5, 6, 7)")
	r.Run(t, "check")
	r.Run(t, "sync")
	r.expectFound(t, "wide", "c509:x", "SELECT * FROM wide")
	r.expectFound(t, "odd", "price_net:5 AND size.cm:6", "SELECT _id _id__, _id_, _source _source_, price, `price.net` price_net, `size.cm`, `no.` no_ FROM odd")

	// A value takes the place of an object in the mapping, and the other way round.
	r.exec(t, "ALTER TABLE odd DROP price, ADD size INT DEFAULT 8")
	r.Run(t, "sync")
	r.expectFound(t, "odd", "price.net:5 AND size:8", "SELECT _id _id__, _id_, _source _source_, `price.net`, `size.cm` size_cm, `no.` no_, size FROM odd")

	r.exec(t, "CREATE TABLE capped LIKE wide")
	r.put(t, "capped", "", `{"settings":{"index.mapping.total_fields.limit":600}}`)
	r.expectRefused(t, r.prefix+".capped", "total_fields.limit")
}
