// Package latency measures the time from a commit in MySQL to a read_committed consumer of Kafka.
package latency

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/debezium"
	"daybook/test/helpers/kafkatest"
	"daybook/test/helpers/mysqltest"
)

const (
	perSecond = 1000
	sessions  = 8
)

// BenchmarkLatency has each tool in turn follow the same workload, so that neither takes the other's cores.
func BenchmarkLatency(b *testing.B) {
	broker, server := kafkatest.Shared(b), mysqltest.Start(b, "8.4")
	prepare := func(b *testing.B) (database, name, topic string) {
		database, name = server.NewDatabase(b), fmt.Sprint("latency", time.Now().UnixNano())
		server.Exec(b, database, "CREATE TABLE t (id INT PRIMARY KEY, sent BIGINT NOT NULL, note VARCHAR(200)); INSERT INTO t VALUES (-1, 0, '')")
		topic = name + "." + database + ".t"
		broker.CreateTopic(b, topic, "cleanup.policy", "delete")
		return database, name, topic
	}
	b.Run("daybook", func(b *testing.B) {
		database, _, topic := prepare(b)
		server.Exec(b, database, `SET sql_log_bin = 0; CREATE TABLE large (id INT PRIMARY KEY, note VARCHAR(64));
			INSERT INTO large WITH RECURSIVE k(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM k WHERE i < 999)
			SELECT half * 1000000 + a.i * 1000 + b.i, SHA2(a.i * 1000 + b.i, 256) FROM (SELECT 0 half UNION SELECT 1) h, k a, k b ORDER BY 1`)
		d := daybooktest.New(b, daybooktest.Local, server.URL(database))
		d.Configure(b, daybooktest.Config{"kafka": daybooktest.Config{"brokers": []string{broker.Address}, "topic": topic}})
		d.ConfigureYAML(b, "tables: [{match: t}, {match: large, outputs: [lake]}]")
		d.Run(b, "sync")
		d.Start(b, "run").Await(b, "first rows", func() bool { return len(broker.Read(b, topic)) > 0 })
		measure(b, server, database, broker.Client(b, kgo.ConsumeTopics(topic)), func() { d.Run(b, "sync", "2025-01-01") })
	})
	b.Run("debezium", func(b *testing.B) {
		database, name, topic := prepare(b)
		// Debezium waits for poll.interval.ms, by default 500, whenever it finds nothing.
		debezium.Start(b, debezium.Options{Server: server, Database: database, Name: name, Brokers: broker.Address,
			Properties: map[string]string{"poll.interval.ms": cmp.Or(os.Getenv("DAYBOOK_BENCH_POLL_MS"), "10")}}).WaitStreaming(b)
		measure(b, server, database, broker.Client(b, kgo.ConsumeTopics(topic)), func() {})
	})
}

// measure inserts rows for DAYBOOK_BENCH_SECONDS. Times start just before a statement is sent, so they include
// MySQL's commit. The first third warms up, and the second gives the percentiles. The last begins with disturb,
// and only its worst time is given.
func measure(b *testing.B, server *mysqltest.Server, database string, consumer *kgo.Client, disturb func()) {
	seconds, err := strconv.Atoi(cmp.Or(os.Getenv("DAYBOOK_BENCH_SECONDS"), "120"))
	require.NoError(b, err)
	total := seconds * perSecond
	ctx, cancel := context.WithTimeout(b.Context(), time.Duration(seconds)*time.Second+5*time.Minute)
	defer cancel()
	var reader, writers errgroup.Group
	var delays []time.Duration
	reader.Go(func() (err error) { delays, err = consume(ctx, consumer, total); return err })
	server.DB.SetMaxIdleConns(sessions)
	start := time.Now()
	for session := range sessions {
		writers.Go(func() error {
			for id := session; id < total; id += sessions {
				time.Sleep(time.Until(start.Add(time.Duration(id) * time.Second / perSecond)))
				insert := fmt.Sprintf("INSERT INTO `%s`.t VALUES (%d, %d, REPEAT('x', 100))", database, id, time.Now().UnixMicro())
				if _, err := server.DB.ExecContext(ctx, insert); err != nil {
					return err
				}
			}
			return nil
		})
	}
	time.Sleep(time.Until(start.Add(time.Duration(seconds) * time.Second * 2 / 3)))
	disturb()
	require.NoError(b, writers.Wait())
	b.ReportMetric(float64(total)/time.Since(start).Seconds(), "transactions/s")
	require.NoError(b, reader.Wait())
	b.ReportMetric(0, "ns/op")
	steady := slices.Sorted(slices.Values(delays[total/3 : total*2/3]))
	for name, delay := range map[string]time.Duration{"p50": steady[len(steady)/2], "p99": steady[len(steady)*99/100],
		"worst-of-last-third": slices.Max(delays[total*2/3:])} {
		b.ReportMetric(delay.Seconds()*1000, name+"-ms")
	}
}

// consume gives the delays by id.
func consume(ctx context.Context, client *kgo.Client, total int) (delays []time.Duration, err error) {
	delays = make([]time.Duration, total)
	for seen := 0; seen < total; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("after %d records: %w", seen, err)
		}
		now := time.Now()
		for record := range fetches.RecordsAll() {
			var event struct{ After struct{ ID, Sent int64 } }
			if err := json.Unmarshal(record.Value, &event); err != nil {
				return nil, err
			}
			if event.After.ID >= 0 {
				delays[event.After.ID] = now.Sub(time.UnixMicro(event.After.Sent))
				seen++
			}
		}
	}
	return delays, nil
}
