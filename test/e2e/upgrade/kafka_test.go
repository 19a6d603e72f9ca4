package upgrade

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"daybook/test/helpers/kafkatest"
	"daybook/test/helpers/oracle"
)

// topics names the tables that go to Kafka.
var topics = []string{"customers", "orders", "cards", "visits", "sales"}

const partitions = 3

// positions stands for the topic or the index in which the output keeps them.
const positions = "positions"

// message is a record as the fixture stores it.
type message struct {
	Partition  int32
	Key, Value []byte
	Headers    []kgo.RecordHeader
}

func (l *lake) topic(name string) string {
	if name == positions {
		return "_" + l.instance()
	}
	return l.destination(name)
}

func (l *lake) saveTopics(t *testing.T) {
	saved := map[string][]message{}
	for _, name := range append([]string{positions}, topics...) {
		for _, r := range kafkatest.Shared(t).Read(t, l.topic(name)) {
			saved[name] = append(saved[name], message{Partition: r.Partition, Key: r.Key, Value: r.Value, Headers: r.Headers})
		}
		if len(saved[name]) == 0 {
			t.Fatalf("the topic %s is empty", l.topic(name))
		}
	}
	writeGzip(t, l.file("kafka.json.gz"), toJSON(t, saved))
}

func (l *lake) savedTopics(t *testing.T) (saved map[string][]message) {
	require.NoError(t, json.Unmarshal(readGzip(t, l.file("kafka.json.gz")), &saved))
	return saved
}

// putBackTopics commits what the release had delivered, with its positions and under its transactional id.
func (l *lake) putBackTopics(t *testing.T) {
	broker := kafkatest.Shared(t)
	admin := broker.Admin(t)
	var records []*kgo.Record
	for name, messages := range l.savedTopics(t) {
		count := int32(partitions)
		policy := "delete"
		if name == positions {
			count = 1
			policy = "compact"
		}
		_, err := admin.CreateTopic(t.Context(), count, 1, map[string]*string{"cleanup.policy": &policy}, l.topic(name))
		require.NoError(t, err)
		for _, m := range messages {
			records = append(records, &kgo.Record{Topic: l.topic(name), Partition: m.Partition, Key: m.Key, Value: m.Value, Headers: m.Headers})
		}
	}
	producer := broker.Client(t, kgo.TransactionalID(l.instance()), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1))
	require.NoError(t, producer.BeginTransaction())
	require.NoError(t, producer.ProduceSync(t.Context(), records...).FirstErr())
	require.NoError(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
}

// event is a record's value.
type event struct {
	Op            string
	Before, After object
}

// expectTopics checks that what has been added to each topic is MySQL's changes since the upgrade, once each, and that
// a row's events keep their key and partition, and follow on from one another.
func (l *lake) expectTopics(t *testing.T, s *source) {
	t.Helper()
	saved := l.savedTopics(t)
	for _, name := range topics {
		columns := s.expected.open[name].end.columns
		earlier := map[int32]int{}
		for _, m := range saved[name] {
			earlier[m.Partition]++
		}
		got := oracle.Table{Columns: slices.Concat(columns, columns)}
		last := map[string]oracle.Row{}
		for _, r := range kafkatest.Shared(t).Read(t, l.topic(name)) {
			earlier[r.Partition]--
			isNew := earlier[r.Partition] < 0
			if r.Value == nil {
				continue
			}
			var e event
			require.NoError(t, json.Unmarshal(r.Value, &e))
			place := fmt.Sprintf("%s in partition %d", r.Key, r.Partition)
			before, after := e.Before.row(columns), e.After.row(columns)
			if isNew {
				got.Rows = append(got.Rows, slices.Concat(before, after))
				if r.Key != nil && e.Before != nil && !slices.Equal(before, last[place]) {
					t.Errorf("%s: %s was %v, and then comes %s", name, place, last[place], r.Value)
				}
			}
			last[place] = after
		}
		want := oracle.Table{Columns: got.Columns}
		for _, c := range s.expected.changes[name] {
			want.Rows = append(want.Rows, slices.Concat(c.before.row(columns), c.after.row(columns)))
		}
		oracle.Same(t, "the events of "+name, respell(want, asDebezium), got)
	}
}
