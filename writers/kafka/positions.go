package kafka

import (
	"context"
	"errors"
	"io"
	"maps"
	"strings"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/createtopics"
	"github.com/segmentio/kafka-go/protocol/fetch"
	"github.com/segmentio/kafka-go/protocol/listoffsets"

	"daybook/internal/fault"
)

// An instance keeps its positions in partition 0 of a compacted topic of its own, so that no other's open
// transaction can hide them. Now and then a commit writes fullKey and then every position. Reading can
// therefore start at the last fullKey, however far behind the broker's cleaner is.
const (
	positionPrefix = "position/"
	fullKey        = "full"
	// fullEvery is how many records are written between two fullKeys, at the least.
	fullEvery = 2000
)

var stateSettings = []createtopics.RequestConfig{
	{Name: "cleanup.policy", Value: "compact"},
	{Name: "segment.bytes", Value: "67108864"},
	// This is also how long the markers of transactions outlive their records.
	{Name: "delete.retention.ms", Value: "3600000"},
}

// readPositions gives the positions that are committed. The caller has fenced all earlier writers.
func (c *cluster) readPositions(ctx context.Context, p *partition) (map[string][]byte, error) {
	start, err := c.offset(ctx, p, kafkago.FirstOffset)
	if err != nil {
		return nil, err
	}
	end, err := c.offset(ctx, p, kafkago.LastOffset)
	if err != nil {
		return nil, err
	}
	for window := int64(2 * fullEvery); ; window *= 4 {
		log := stateLog{next: max(start, end-window), committed: map[string][]byte{}, open: map[int64]map[string][]byte{}}
		whole := log.next == start
		for log.next < end {
			if err := c.askLeader(ctx, p, func(leader string) error { return c.fetch(ctx, leader, p, &log, end) }); err != nil {
				return nil, err
			}
		}
		if _, full := log.committed[fullKey]; full || whole {
			positions := map[string][]byte{}
			for key, value := range log.committed {
				if name, ok := strings.CutPrefix(key, positionPrefix); ok && value != nil {
					positions[name] = value
				}
			}
			return positions, nil
		}
	}
}

func (c *cluster) askLeader(ctx context.Context, p *partition, attempt func(leader string) error) error {
	err := whilePassing(ctx, func() error {
		leader, err := c.leaderOf(ctx, p)
		if err == nil {
			err = attempt(leader)
		}
		if err != nil {
			p.leader = ""
		}
		return err
	})
	if errors.Is(err, kafkago.TopicAuthorizationFailed) {
		return fault.Setupf("the topic %s, which holds Daybook's positions, may not be read: allow Read on it in Kafka's ACLs", p.topic.name)
	}
	return err
}

func (c *cluster) offset(ctx context.Context, p *partition, which int64) (offset int64, err error) {
	request := &listoffsets.Request{ReplicaID: -1, Topics: []listoffsets.RequestTopic{{
		Topic: p.topic.name, Partitions: []listoffsets.RequestPartition{{Partition: p.number, CurrentLeaderEpoch: -1, Timestamp: which}},
	}}}
	err = c.askLeader(ctx, p, func(leader string) error {
		response, err := call[*listoffsets.Response](ctx, c, leader, request)
		if err != nil {
			return err
		}
		if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
			return errConnection
		}
		offset = response.Topics[0].Partitions[0].Offset
		return errorOf(response.Topics[0].Partitions[0].ErrorCode)
	})
	return offset, err
}

// fetch reads on in the log. kafka-go's own readers cannot be used, as they give aborted records too.
func (c *cluster) fetch(ctx context.Context, leader string, p *partition, log *stateLog, end int64) error {
	const size = 1 << 20
	response, err := call[*fetch.Response](ctx, c, leader, &fetch.Request{
		ReplicaID: -1, MaxBytes: size, IsolationLevel: int8(kafkago.ReadCommitted), SessionEpoch: -1,
		Topics: []fetch.RequestTopic{{Topic: p.topic.name, Partitions: []fetch.RequestPartition{{
			Partition: p.number, CurrentLeaderEpoch: -1, FetchOffset: log.next, LogStartOffset: -1, PartitionMaxBytes: size,
		}}}},
	})
	if err != nil {
		return err
	}
	if response.ErrorCode != 0 {
		return errorOf(response.ErrorCode)
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return errConnection
	}
	result := response.Topics[0].Partitions[0]
	if result.ErrorCode != 0 {
		return errorOf(result.ErrorCode)
	}
	if result.LastStableOffset < end {
		return errorOf(int16(kafkago.OffsetNotAvailable))
	}
	from := log.next
	if stream, ok := result.RecordSet.Records.(*protocol.RecordStream); ok {
		for _, batch := range stream.Records {
			if err := log.read(batch); err != nil {
				return err
			}
		}
	}
	log.next = max(log.next, from+1) // compaction leaves offsets that hold nothing
	return nil
}

// stateLog replays the state topic. A transaction's records count once its commit marker has been read.
type stateLog struct {
	next      int64
	committed map[string][]byte
	open      map[int64]map[string][]byte // by producer
}

func (l *stateLog) read(batch protocol.RecordReader) error {
	for {
		record, err := batch.ReadRecord()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		key, keyErr := readField(record.Key)
		value, valueErr := readField(record.Value)
		if err := errors.Join(keyErr, valueErr); err != nil {
			return err
		}
		if record.Offset < l.next {
			continue
		}
		l.next = record.Offset + 1
		switch batch := batch.(type) {
		case *protocol.ControlBatch:
			// A marker's key is a version and a type, of 16 bits each. Type 1 is a commit.
			if len(key) >= 4 && key[2] == 0 && key[3] == 1 {
				maps.Copy(l.committed, l.open[batch.ProducerID])
			}
			delete(l.open, batch.ProducerID)
		case *protocol.RecordBatch:
			if !batch.Attributes.Transactional() {
				l.committed[string(key)] = value
				continue
			}
			if l.open[batch.ProducerID] == nil {
				l.open[batch.ProducerID] = map[string][]byte{}
			}
			l.open[batch.ProducerID][string(key)] = value
		}
	}
}

func readField(field protocol.Bytes) ([]byte, error) {
	if field == nil {
		return nil, nil
	}
	defer func() { _ = field.Close() }()
	return protocol.ReadAll(field)
}
