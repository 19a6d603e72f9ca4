package hive_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
)

// feedKafka turns Kafka on, and gives a search of all of this instance's topics for secrets. Those of the outputs
// must have records.
func (s *site) feedKafka(outputs ...string) (search func()) {
	t, broker, name := s.t, os.Getenv("DAYBOOK_TEST_KAFKA"), "shaped"+strings.ToLower(rand.Text())
	if broker == "" {
		t.Fatal("DAYBOOK_TEST_KAFKA is not set; run: make services && . .services/env")
	}
	s.Configure(t, daybooktest.Config{"name": name, "kafka": daybooktest.Config{"brokers": []string{broker}, "topic": name + ".{table}"}})
	return func() {
		ctx, cancel := context.WithTimeout(t.Context(), daybooktest.Patience)
		defer cancel()
		client := &kafka.Client{Addr: kafka.TCP(broker), Transport: &kafka.Transport{}}
		cluster, err := client.Metadata(ctx, &kafka.MetadataRequest{})
		require.NoError(t, err)
		records := map[string]string{}
		for _, topic := range cluster.Topics {
			if !strings.Contains(topic.Name, name) {
				continue
			}
			for _, partition := range topic.Partitions {
				text, err := readPartition(ctx, client, topic.Name, partition.ID)
				require.NoError(t, err)
				records[topic.Name] += text
			}
			holdsNoSecret(t, topic.Name, records[topic.Name])
		}
		for _, output := range outputs {
			if records[name+"."+output] == "" {
				t.Errorf("the search sees no records of %s", output)
			}
		}
		daybooktest.Mentions(t, records[name+"."+outputs[0]], "Beijing", "Baoding")
	}
}

// readPartition gives the keys, values and headers of all records, those of aborted transactions too.
func readPartition(ctx context.Context, client *kafka.Client, topic string, partition int) (string, error) {
	var text strings.Builder
	for offset := int64(0); ; {
		fetched, err := client.Fetch(ctx, &kafka.FetchRequest{Topic: topic, Partition: partition, Offset: offset, MaxBytes: 1 << 20})
		if err != nil {
			return "", err
		} else if fetched.Error != nil {
			return "", fetched.Error
		}
		from := offset
		for {
			record, err := fetched.Records.ReadRecord()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return "", err
			}
			key, keyErr := kafka.ReadAll(record.Key)
			value, valueErr := kafka.ReadAll(record.Value)
			if err := errors.Join(keyErr, valueErr); err != nil {
				return "", err
			}
			fmt.Fprintf(&text, "%s %s %s\n", key, value, record.Headers)
			offset = max(offset, record.Offset+1)
		}
		// A transaction's marker takes an offset, and is no record.
		if offset = max(offset, from+1); offset >= fetched.HighWatermark {
			return text.String(), nil
		}
	}
}
