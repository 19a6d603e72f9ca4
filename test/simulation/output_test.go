package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"daybook/internal/retry"
	"daybook/internal/row"
	"daybook/writers"
)

// topic stands for Kafka and a consumer that keeps each table up to date from it. It is safe for concurrent use.
type topic struct {
	mu     sync.Mutex
	isDown bool
	// writer is the one that opened it last. Any other is fenced.
	writer    *producer
	positions map[string][]byte
	tables    map[string]table
	// breaks has, by table, the first change whose earlier values were not what the consumer held.
	breaks map[string]string
}

func newTopic() *topic {
	return &topic{positions: map[string][]byte{}, tables: map[string]table{}, breaks: map[string]string{}}
}

func (t *topic) setDown(isDown bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.isDown = isDown
}

// message is one event. An image that it lacks is nil.
type message struct {
	table         string
	columns       []string
	action        writers.Action
	before, after record
}

func (t *topic) consumeLocked(m message) {
	held := t.tables[m.table]
	held.columns = m.columns
	if m.action == writers.Truncate {
		held.rows = nil
	}
	if !follows(held, m) && t.breaks[m.table] == "" {
		t.breaks[m.table] = fmt.Sprintf("%+v came after %v", m, held.lines())
	}
	if m.before != nil {
		held.remove(m.before)
	}
	if m.after != nil {
		held.put(m.after)
	}
	t.tables[m.table] = held
}

// follows reports whether a change starts from what the consumer holds. One that is lost or doubled does not.
func follows(held table, m message) bool {
	if m.before == nil {
		return m.after == nil || !held.hasKey() || held.find(m.after) < 0
	}
	i := held.find(m.before)
	return i >= 0 && agrees(held.rows[i], m.before)
}

// agrees reports whether a consumer's row has the values of the source's. A schema change sends no event, so the row
// lacks the columns that have been added since its last change.
func agrees(held, source record) bool {
	for column, value := range source {
		if own, isHeld := held[column]; isHeld && own != value {
			return false
		}
	}
	return true
}

// producer is one process's writers.Live. What it sends is consumed at Commit, as one step with the positions.
type producer struct {
	topic   *topic
	delays  *delays
	isDead  func() bool
	pending []message
}

var errOutputDown = errors.New("the output is down")

// reach calls do under the topic's lock, unless the topic cannot be reached.
func (p *producer) reach(ctx context.Context, do func() error) error {
	if err := retry.Sleep(ctx, p.delays.upTo(50*time.Millisecond)); err != nil {
		return err
	}
	p.topic.mu.Lock()
	defer p.topic.mu.Unlock()
	if p.topic.isDown || p.isDead() {
		return errOutputDown
	}
	return do()
}

func (p *producer) Open(ctx context.Context) (positions map[string][]byte, err error) {
	p.pending = nil
	err = p.reach(ctx, func() error {
		p.topic.writer = p
		positions = maps.Clone(p.topic.positions)
		return nil
	})
	return positions, err
}

func (p *producer) Send(_ context.Context, stream *writers.Stream, rows *row.Batch, events []writers.Event) error {
	var columns []string
	for _, column := range stream.Schema.Columns {
		columns = append(columns, column.Name)
	}
	image := func(i int) record {
		if i == writers.NoRow {
			return nil
		}
		r := record{}
		for position, column := range columns {
			if !rows.Columns[position].Nulls[i] {
				r[column] = rows.Columns[position].Ints[i]
			}
		}
		return r
	}
	for _, e := range events {
		if !slices.Contains([]writers.Action{writers.SnapshotBegin, writers.SnapshotEnd}, e.Action) {
			p.pending = append(p.pending, message{stream.Source.Table, columns, e.Action, image(e.Before), image(e.After)})
		}
	}
	return nil
}

func (p *producer) Commit(ctx context.Context, positions map[string][]byte) error {
	return p.reach(ctx, func() error {
		if p.topic.writer != p {
			return errors.New("a later writer has opened the output")
		}
		for _, m := range p.pending {
			p.topic.consumeLocked(m)
		}
		p.pending = nil
		maps.Copy(p.topic.positions, positions)
		return nil
	})
}

func (*producer) Check(context.Context, []*writers.Stream) error     { return nil }
func (*producer) Admit([]*writers.Stream) map[*writers.Stream]string { return nil }
func (*producer) KeySpelling(*writers.Stream) string                 { return "" }
func (*producer) Close() error                                       { return nil }
