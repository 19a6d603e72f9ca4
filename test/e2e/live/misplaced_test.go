package live

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/kafkatest"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/relay"
)

// runAhead starts a service, and has the outputs take changes that no checkpoint holds.
func (r *rig) runAhead(t *testing.T, changes string) *daybooktest.Process {
	r.Run(t, "sync")
	run := r.Start(t, "run")
	run.AwaitLog(t, "reading the binlog")
	r.Run(t, "sync")
	r.exec(t, changes)
	run.Await(t, "Kafka", r.kafkaIsCurrent(t, "a"))
	run.Await(t, "the index", r.indexIsCurrent(t, "a"))
	return run
}

func aRereadAfterAKillRepeatsNothing(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.create(t, "a", 10)
	r.create(t, "quiet", 10)
	r.runAhead(t, "INSERT INTO a VALUES (11, 0, 'stays'), (12, 0, 'goes')").Kill()
	r.exec(t, "DELETE FROM a WHERE id = 12; UPDATE quiet SET n = 1 WHERE id = 1")
	r.ConfigureYAML(t, "tables: [{match: '*', where: id > 0}]")
	r.Run(t, "sync")
	r.expectCurrent(t, "a")
	expectOps(t, r.expectCurrent(t, "quiet"), "r:10 u:1")
}

func firstRowsStartAgainUnderANewConfig(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.create(t, "a", 10)
	r.exec(t, "ALTER TABLE a ADD secret MEDIUMTEXT; UPDATE a SET secret = IF(id = 5, REPEAT('x', 1500000), 'hush') WHERE id >= 5")
	r.Expect(t, 3, "sync")
	r.ConfigureYAML(t, "{kafka: {compression: zstd}, tables: [{match: a, exclude_columns: [secret]}]}")
	r.Run(t, "sync")
	r.expectCurrent(t, "a")
	for _, record := range r.broker.Read(t, r.prefix+".a") {
		if bytes.Contains(record.Value, []byte("hush")) {
			t.Fatalf("the topic has %s", record.Value)
		}
	}
}

func hidingHoldsForTheBacklog(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	tables := []string{"masked", "excluded", "dropped"}
	for _, table := range tables {
		r.create(t, table, 3)
	}
	r.Run(t, "sync")
	// A record that is too large holds the later changes back from Kafka, while the index takes them.
	sent := map[string]int{}
	for _, table := range tables {
		r.exec(t, fmt.Sprintf("INSERT INTO %s VALUES (4, 0, REPEAT('hush ', 250000)); UPDATE %[1]s SET note = 'hush' WHERE id < 3", table))
	}
	r.Expect(t, 3, "sync")
	for _, table := range tables {
		sent[table] = len(broker.Read(t, r.prefix+"."+table))
	}
	r.exec(t, "UPDATE masked SET n = 1; DELETE FROM excluded WHERE id = 1; DROP TABLE dropped")
	r.ConfigureYAML(t, `tables: [{match: masked, mask: {note: redact}}, {match: excluded, exclude_columns: [note]},
		{match: dropped, mask: {note: redact}, optional: true}]`)
	r.Run(t, "sync")
	for _, table := range tables {
		records := broker.Read(t, r.prefix+"."+table)
		if len(records) == sent[table] {
			t.Errorf("the backlog of %s has not been sent", table)
		}
		// The topic's old records are the only ones that may have a clear value.
		clearValues := 0
		for _, record := range records {
			daybooktest.Omits(t, string(record.Value), "hush")
			clearValues += bytes.Count(record.Value, []byte(`"note":"first"`))
		}
		if clearValues != sent[table] {
			t.Errorf("%s has %d clear values, of which %d were there before", table, clearValues, sent[table])
		}
		daybooktest.Omits(t, fmt.Sprint(r.found(t, table, "*:*")), "hush", "first")
	}
	r.expectFound(t, "masked", "*:*", "SELECT id, n, '***' note FROM masked")
	r.expectFound(t, "excluded", "*:*", "SELECT id, n FROM excluded")
}

func aNewTableMayBeEmptiedBeforeItIsFed(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.create(t, "a", 1)
	r.Run(t, "sync")
	r.create(t, "created", 3)
	r.exec(t, "TRUNCATE created; INSERT INTO created VALUES (9, 9, 'again')")
	r.Run(t, "sync")
	r.expectCurrent(t, "created")
}

func aNewKeyLeavesNoOldDocument(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.create(t, "a", 3)
	r.Run(t, "sync")
	r.exec(t, "UPDATE a SET n = 1 WHERE id = 1; ALTER TABLE a DROP PRIMARY KEY, ADD PRIMARY KEY (id, n)")
	r.Run(t, "sync")
	r.exec(t, "UPDATE a SET note = 'later'; DELETE FROM a WHERE id = 3")
	r.Run(t, "sync")
	r.expectIDs(t, "a", "1:1", "2:0")
	if items, ops := r.inKafka(t, "a"); !maps.Equal(items, r.inMySQL(t, "a")) || ops["u"] != 4 {
		t.Errorf("Kafka has %v after %v", items, ops)
	}
}

func aRenamedKeyLeavesNoRowUnderItsOldName(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.Configure(t, daybooktest.Config{"elasticsearch": nil, "kafka": daybooktest.Config{"partitions": 1}})
	r.create(t, "a", 3)
	r.Run(t, "sync")
	r.exec(t, "UPDATE a SET n = 1 WHERE id = 1; ALTER TABLE a CHANGE id code INT; DELETE FROM a WHERE code = 3")
	r.Run(t, "sync")
	keys, updates := map[string]bool{}, 0
	for _, record := range broker.Read(t, r.prefix+".a") {
		switch {
		case record.Value == nil:
			delete(keys, string(record.Key))
		case bytes.Contains(record.Value, []byte(`"op":"t"`)):
			clear(keys)
		default:
			keys[string(record.Key)] = true
		}
		updates += bytes.Count(record.Value, []byte(`"op":"u"`))
	}
	if want := map[string]bool{`{"code":1}`: true, `{"code":2}`: true}; !maps.Equal(keys, want) || updates != 1 {
		t.Errorf("a consumer is left with %v after %d updates", keys, updates)
	}
}

func aLostKeyStopsOneFeedUntilItIsBack(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	for _, meanwhile := range []string{"DO 0", "UPDATE a SET n = 1"} {
		r := newRig(t, server, broker)
		r.ConfigureYAML(t, "kafka: {partitions: 1}") // Only one partition keeps an order across a change of key.
		r.create(t, "a", 3)
		r.create(t, "b", 3)
		r.Run(t, "sync")
		r.exec(t, "ALTER TABLE a DROP PRIMARY KEY; UPDATE b SET n = 1; "+meanwhile)
		daybooktest.Mentions(t, r.Expect(t, 3, "sync").Stderr, "give it a primary key")
		r.expectCurrent(t, "b")
		r.exec(t, "ALTER TABLE a ADD PRIMARY KEY (id); DELETE FROM a WHERE id = 1")
		r.Run(t, "sync")
		r.expectCurrent(t, "a")
	}
}

func shardsShareAnIndexOnlyWithASourceColumn(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.create(t, "a1", 2)
	r.create(t, "a2", 1)
	r.ConfigureYAML(t, "tables: [{match: 'a*', as: a, outputs: [elasticsearch]}]")
	daybooktest.Mentions(t, r.Expect(t, 3, "sync").Stderr, "source_column")
	r.ConfigureYAML(t, "tables: [{match: 'a*', as: a, outputs: [elasticsearch], source_column: shard}]")
	r.Run(t, "sync")
	r.expectIDs(t, "a", r.database+".a1:1", r.database+".a1:2", r.database+".a2:1")
}

func aDroppedTableLeavesTheIndex(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	for _, table := range []string{"a1", "a2", "a3", "alone"} {
		r.create(t, table, 2)
	}
	r.ConfigureYAML(t, "tables: [{match: 'a[0-9]', as: a, source_column: shard}, {match: alone}]")
	shard := func(table string) string {
		return fmt.Sprintf("SELECT *, '%s.%s' shard FROM %[2]s", r.database, table)
	}
	r.Run(t, "sync")
	r.exec(t, "UPDATE a2 SET n = 1; DROP TABLE a2; RENAME TABLE a3 TO a4; RENAME TABLE alone TO away")
	r.Run(t, "sync")
	r.expectFound(t, "a", "*:*", shard("a1")+" UNION ALL "+shard("a4"))
	if left := r.found(t, "alone", "*:*"); len(left) > 0 {
		t.Errorf("the index of a table that is gone has %q", left)
	}

	// The state still has this table's rows, so reading it again finds no difference to send.
	r.exec(t, "RENAME TABLE away TO alone")
	r.Run(t, "sync", day)
	r.expectCurrent(t, "alone")
	truncated := map[string]bool{}
	for _, record := range broker.Read(t, r.prefix+".a") {
		for _, table := range []string{"a1", "a2", "a3", "a4"} {
			if bytes.Contains(record.Value, []byte(`"op":"t"`)) && bytes.Contains(record.Value, []byte(`"table":"`+table+`"`)) {
				truncated[table] = true
			}
		}
	}
	if !maps.Equal(truncated, map[string]bool{"a2": true, "a3": true}) {
		t.Errorf("after the day's cut, Kafka has a truncate of %v", truncated)
	}

	r.create(t, "a2", 1)
	r.Run(t, "sync")
	r.expectFound(t, "a", "*:*", shard("a1")+" UNION ALL "+shard("a2")+" UNION ALL "+shard("a4"))
}

func leavingAColumnOutReleasesAFeed(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.create(t, "a", 3)
	r.Run(t, "sync")
	r.exec(t, "ALTER TABLE a ADD large MEDIUMTEXT; INSERT INTO a VALUES (4, 0, '', REPEAT('x', 1500000))")
	r.Expect(t, 3, "sync")
	r.ConfigureYAML(t, "tables: [{match: a, exclude_columns: [large]}]")
	r.Run(t, "sync")
	r.expectCurrent(t, "a")
}

func aTableThatWasNotLiveForAWhileStartsAgain(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	for _, meanwhile := range []string{"{match: '*', outputs: [lake]}", "{match: other}"} {
		r := newRig(t, server, broker)
		r.create(t, "a", 3)
		r.create(t, "other", 1)
		r.Run(t, "sync", day)
		r.runAhead(t, "INSERT INTO a VALUES (11, 0, 'stays'), (12, 0, 'goes')").Kill()
		r.ConfigureYAML(t, "tables: ["+meanwhile+"]")
		r.exec(t, "UPDATE a SET n = 1; DELETE FROM a WHERE id = 12")
		r.Run(t, "sync")
		r.ConfigureYAML(t, "tables: [{match: '*'}]")
		r.Run(t, "sync")
		r.expectCurrent(t, "a")
	}
}

func aRestoreRepeatsNoDifference(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r := newRig(t, server, broker)
	r.create(t, "parent", 3)
	r.create(t, "a", 3)
	r.exec(t, "ALTER TABLE a ADD FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE")
	r.Run(t, "sync")
	var checkpoints []struct{ ID int64 }
	require.NoError(t, json.Unmarshal([]byte(r.Run(t, "checkpoints", "--json").Stdout), &checkpoints))
	r.exec(t, "DELETE FROM parent WHERE id = 1")
	r.Run(t, "sync")
	r.Run(t, "restore", fmt.Sprint(checkpoints[len(checkpoints)-1].ID))
	r.Run(t, "sync")
	r.expectCurrent(t, "a")
	expectOps(t, r.expectCurrent(t, "parent"), "d:1 r:3")
}

func TestChangesThatAFailoverLosesLeaveTheOutputs(t *testing.T) {
	broker := kafkatest.Shared(t)
	for _, fate := range []string{"killed", "running"} {
		t.Run(fate, func(t *testing.T) {
			primary := startServer(t)
			replica, r, proxy := primary.StartReplica(t), newRig(t, primary, broker), relay.Start(t, primary.Address())
			r.Configure(t, daybooktest.Config{"source": daybooktest.Config{"url": proxy.URL(primary.URL(r.database))}})
			r.create(t, "a", 10)
			replica.CatchUp(t, primary)
			replica.Promote(t)
			run := r.runAhead(t, "INSERT INTO a VALUES (11, 0, 'lost'); DELETE FROM a WHERE id = 1")
			r.server = replica
			if fate == "killed" {
				run.Kill()
				proxy.LeadTo(replica.Address())
				r.Run(t, "sync")
				r.expectCurrent(t, "a")
				return
			}
			proxy.LeadTo(replica.Address())
			run.Expect(t, 2)
			daybooktest.Mentions(t, r.Expect(t, 2, "sync").Stderr, "lacks transactions")
			r.Run(t, "reread", "--all")
			r.Run(t, "sync")
			expectOps(t, r.expectCurrent(t, "a"), "c:2 d:2 r:10")
		})
	}
}
