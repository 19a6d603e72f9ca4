package kafkatest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const patience = 2 * time.Minute

// Client connects with all rights. As a consumer it reads only what is committed, from the start.
func (b *Broker) Client(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(b.Address), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.MetadataMinAge(50 * time.Millisecond)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// Admin manages topics and ACLs.
func (b *Broker) Admin(t testing.TB) *kadm.Client { return kadm.NewClient(b.Client(t)) }

// CreateTopic makes a topic of three partitions, with one setting.
func (b *Broker) CreateTopic(t testing.TB, topic, setting, value string) {
	t.Helper()
	_, err := b.Admin(t).CreateTopic(t.Context(), 3, 1, map[string]*string{setting: &value}, topic)
	require.NoError(t, err)
}

// Read returns all that is committed in a topic, in order within each partition, or nothing if it is missing.
// It waits for the outcome of any transaction that is open.
func (b *Broker) Read(t testing.TB, topic string) (records []*kgo.Record) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	client := b.Client(t, kgo.KeepControlRecords())
	defer client.Close()
	var ends kadm.ListedOffsets
	for {
		var err error
		if ends, err = kadm.NewClient(client).ListEndOffsets(ctx, topic); err == nil {
			err = ends.Error()
		}
		if errors.Is(err, kerr.UnknownTopicOrPartition) {
			return nil
		} else if err == nil {
			break
		} else if ctx.Err() != nil {
			t.Fatalf("find the end of %s: %v", topic, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
	unread := map[int32]int64{}
	for partition, end := range ends[topic] {
		if end.Offset > 0 {
			unread[partition] = end.Offset
		}
	}
	client.AddConsumeTopics(topic)
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		if ctx.Err() != nil {
			t.Fatalf("read %s: these partitions did not reach their ends: %v", topic, unread)
		}
		for record := range fetches.RecordsAll() {
			if !record.Attrs.IsControl() {
				records = append(records, record)
			} else if record.Offset+1 >= unread[record.Partition] {
				delete(unread, record.Partition)
			}
		}
	}
	return records
}

// AllowAll lets User do anything with topics and transactions.
func (b *Broker) AllowAll(t testing.TB) {
	t.Helper()
	acl := kadm.NewACLs().Allow("User:" + User).Topics("*").TransactionalIDs("*").Operations(kadm.OpAll).ResourcePatternType(kadm.ACLPatternLiteral)
	_, err := b.Admin(t).CreateACLs(t.Context(), acl)
	require.NoError(t, err)
}
