package bench

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/kafkatest"
)

// changesLogged is what the two workloads do together.
const changesLogged = 2_300_000

func (p *peers) kafkaInstance() *daybooktest.Daybook {
	p.topic = fmt.Sprintf("bench-%d", time.Now().UnixNano())
	topic, admin := p.topic, kafkatest.Shared(p.b).Admin(p.b)
	p.b.Cleanup(func() { _, _ = admin.DeleteTopic(context.Background(), topic) }) // It holds gigabytes.
	d := instance(p.b, p.server, "bench", daybooktest.Config{"match": "order_info_cdc", "outputs": []string{"kafka"}})
	d.Configure(p.b, daybooktest.Config{"name": p.topic, "kafka": daybooktest.Config{"brokers": []string{p.brokers}, "topic": p.topic, "partitions": 1}})
	daybook(p.b, d, "sync")
	return d
}

// renewDebeziumsTopic gives Debezium an empty topic of one partition, as Daybook has.
func (p *peers) renewDebeziumsTopic() {
	const topic = "debezium.bench.order_info_cdc"
	admin := kafkatest.Shared(p.b).Admin(p.b)
	_, _ = admin.DeleteTopic(p.b.Context(), topic) // It may not be there.
	daybooktest.Await(p.b, "Debezium's topic", func() bool {
		_, err := admin.CreateTopic(p.b.Context(), 1, 1, nil, topic)
		return err == nil
	})
}

// checkTopic reads one instance's committed events, whose inserts less their deletes must be the table's rows.
func (p *peers) checkTopic() {
	client, err := kgo.NewClient(kgo.SeedBrokers(p.brokers), kgo.ConsumeTopics(p.topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	require.NoError(p.b, err)
	defer client.Close()
	events, rows, want := 0, 0, 0
	for quiet := false; !quiet; {
		ctx, cancel := context.WithTimeout(p.b.Context(), 5*time.Second)
		fetches := client.PollFetches(ctx)
		cancel()
		quiet = fetches.NumRecords() == 0
		fetches.EachRecord(func(record *kgo.Record) {
			if record.Value != nil {
				events++
				rows += bytes.Count(record.Value, []byte(`"op":"c"`)) - bytes.Count(record.Value, []byte(`"op":"d"`))
			}
		})
	}
	require.NoError(p.b, p.server.DB.QueryRow("SELECT COUNT(*) FROM bench.order_info_cdc").Scan(&want))
	if events != changesLogged || rows != want {
		p.b.Fatalf("the topic has %d events that leave %d rows; MySQL had %d changes that left %d", events, rows, changesLogged, want)
	}
}
