package kafka

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/row"
	"daybook/test/helpers/kafkatest"
	"daybook/writers"
	"daybook/writers/envelope"
)

func streamOf(database, table, name string) *writers.Stream {
	return &writers.Stream{Source: row.TableName{Database: database, Table: table}, Name: name, Schema: schema, Shard: -1}
}

// sendRow admits a stream, and commits its row with the id 1.
func sendRow(t *testing.T, w *Writer, s *writers.Stream) error {
	w.Admit([]*writers.Stream{s})
	rows := row.NewBatch(s.Schema.Columns)
	rows.Columns[0].AppendInt(1)
	rows.Columns[1].AppendBytes([]byte(s.Source.String()))
	if err := w.Send(t.Context(), s, rows, []writers.Event{{Action: writers.Insert, Before: writers.NoRow, Version: 1, Time: time.Now()}}); err != nil {
		return err
	}
	return commit(t, w, writers.PositionKey(s.Source, s.Name), "1")
}

func TestTablesInOneTopicNeverShareAKey(t *testing.T) {
	broker := kafkatest.Shared(t)
	otherKey := streamOf("shop", "codes", "codes")
	otherKey.Schema = &row.Schema{Columns: schema.Columns, Key: []int{1}}
	marked := streamOf("shop", "order_2", "orders")
	marked.Shard = 1
	streams := []*writers.Stream{streamOf("shop", "order_0", "orders"), streamOf("shop", "order_1", "orders"),
		streamOf("east", "order_0", "orders"), streamOf("shop", "users", "users"), otherKey, marked}
	for format, want := range map[string]string{
		"debezium":        "shop.order_1 east.order_0 shop.users",
		"debezium-schema": "shop.order_1 east.order_0",
		"maxwell":         "",
		"canal":           "",
	} {
		t.Run(format, func(t *testing.T) {
			options := optionsFor(broker)
			options.Topic = options.Instance
			w := build(t, options)
			var err error
			w.options.Encoder, err = envelope.New(format, envelope.Options{Name: "test"})
			require.NoError(t, err)
			checked := w.Check(t.Context(), streams)
			var refused []string
			for _, s := range streams {
				// Each comes in a session of its own, which knows the others only from what is stored.
				_, err := w.Open(t.Context())
				require.NoError(t, err)
				if err := sendRow(t, w, s); err != nil {
					refused = append(refused, s.Source.String())
					if checked == nil || !strings.Contains(checked.Error(), s.Source.String()+": ") {
						t.Errorf("%v, but the check gave %v", err, checked)
					}
				}
			}
			if got := strings.Join(refused, " "); got != want || want == "" && checked != nil {
				t.Errorf("refused %q, want %q; the check gave %v", got, want, checked)
			}
			records, seen := broker.Read(t, options.Topic), map[string]bool{}
			for _, record := range records {
				if record.Key != nil && seen[string(record.Key)] {
					t.Errorf("two rows have the key %s", record.Key)
				}
				seen[string(record.Key)] = true
			}
			if len(records)+len(refused) != len(streams) {
				t.Errorf("%d records", len(records))
			}
		})
	}
}

func TestNamesThatSpellTheSameGetTopicsOfTheirOwn(t *testing.T) {
	broker := kafkatest.Shared(t)
	for _, pattern := range []string{"{database}.{table}", "{database}_{table}"} {
		options := optionsFor(broker)
		options.Topic = options.Instance + "-" + pattern
		first, second := streamOf("a", "b_c", "b_c"), streamOf("a_b", "c", "c")
		for _, order := range [][]*writers.Stream{{first, second}, {second, first}} {
			w, _ := open(t, options)
			for _, s := range order {
				require.NoError(t, sendRow(t, w, s))
			}
		}
		for topic, s := range map[string]*writers.Stream{fillPattern(options.Topic, "a", "b_c"): first, distinctTopicName(options.Topic, "a_b", "c"): second} {
			records := broker.Read(t, topic)
			if len(records) != 2 {
				t.Fatalf("%s has %d records", topic, len(records))
			}
			for _, record := range records {
				if !strings.Contains(string(record.Value), `"body":"`+s.Source.String()+`"`) {
					t.Errorf("%s has %s", topic, record.Value)
				}
			}
		}
	}
}

// The first release stored positions, and no claims.
func TestShardsThatAlreadyShareKeysStopUntilThatIsAllowed(t *testing.T) {
	options := optionsFor(kafkatest.Shared(t))
	w, _ := open(t, options)
	for _, key := range []string{`"shop"."order_0" as "orders"`, `"shop"."order_1" as "orders"`, `"shop"."users" as "users"`} {
		require.NoError(t, commit(t, w, key, `{"format":1}`))
	}
	streams := []*writers.Stream{streamOf("shop", "order_0", "orders"), streamOf("shop", "order_1", "orders"), streamOf("shop", "users", "users")}
	for range 2 {
		w, positions := open(t, options)
		refused := w.Admit(streams)
		if len(positions) != 3 || len(refused) != 2 || refused[streams[2]] != "" || !strings.Contains(refused[streams[0]], "source_column") {
			t.Fatalf("with the positions %q, it refuses %v", positions, refused)
		}
		require.NoError(t, sendRow(t, w, streams[2]))
	}

	options.SharedKeys = true
	w, _ = open(t, options)
	if refused := w.Admit(streams); len(refused) > 0 {
		t.Fatalf("it still refuses %v", refused)
	}
	require.NoError(t, w.Check(t.Context(), streams))
	require.NoError(t, sendRow(t, w, streams[0]))
	require.NoError(t, sendRow(t, w, streams[1]))
	if records := kafkatest.Shared(t).Read(t, fillPattern(options.Topic, "shop", "orders")); len(records) != 2 {
		t.Errorf("the shards' topic has %d records", len(records))
	}
}
