package feed

import (
	"maps"
	"math"
	"sort"
	"sync"
	"time"

	"daybook/internal/gtid"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
)

const (
	// columnOverhead is about what a vector costs besides its values.
	columnOverhead = 200
	// held is the floor of a table whose journal is not final.
	held = math.MaxInt64
)

// Tail is the journal's newest end, in memory, from which feeds deliver ahead of the checkpoint. When it is
// full it forgets its oldest part, which feeds then read from the journal's files.
type Tail struct {
	limit int

	// Only the capture touches these, under its own lock.
	open      []*entry
	openBytes int
	overflown bool

	mu       sync.Mutex
	segments []segment
	bytes    int
	end      stretch
	wakes    []chan struct{}
}

// entry is journal rows of one table and one schema.
type entry struct {
	table  row.TableName
	schema *row.Schema
	rows   *row.Batch
}

func (e *entry) lastSeq() int64 {
	return e.rows.Columns[len(e.schema.Columns)+state.SeqColumn].Ints[e.rows.Len()-1]
}

// segment is whole transactions, with changes numbered up to seq.
type segment struct {
	entries []*entry
	seq     int64
	bytes   int
}

// stretch is what the tail holds: every change numbered above floor, or above its table's own floor, up to seq.
type stretch struct {
	segments []segment
	floor    int64
	floors   map[row.TableName]int64
	seq      int64
	position gtid.Position
	lineage  int
	time     time.Time
	// caughtUp is set once the log has been read to its end.
	caughtUp bool
}

func (s *stretch) floorOf(table row.TableName) int64 { return max(s.floor, s.floors[table]) }

// NewTail goes on from a checkpoint, and holds about limit bytes.
func NewTail(m *manifest.Manifest, limit int) *Tail {
	return &Tail{limit: limit, end: stretch{floor: m.Seq, floors: map[row.TableName]int64{}, seq: m.Seq,
		position: m.Position.Clone(), lineage: m.Lineage, time: m.LogTime}}
}

// Changed takes a copy of rows that were appended to a table's journal. Feeds see them after Reached.
func (t *Tail) Changed(table row.TableName, schema *row.Schema, rows *row.Batch) {
	if t.openBytes += rows.Size(); t.openBytes > t.limit/2 {
		t.open, t.overflown = nil, true
		return
	}
	i := len(t.open) - 1
	for i >= 0 && t.open[i].table != table {
		i--
	}
	if i < 0 || t.open[i].schema != schema {
		i, t.open = len(t.open), append(t.open, &entry{table, schema, row.NewBatch(state.JournalColumns(schema))})
		t.openBytes += columnOverhead * len(rows.Columns)
	}
	t.open[i].rows.AppendRange(rows, 0, rows.Len())
}

// Reached says that the changes so far are whole transactions, which end at the manifest's position.
func (t *Tail) Reached(m *manifest.Manifest) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.overflown {
		t.segments, t.bytes, t.end.floor = nil, 0, m.Seq
	} else if len(t.open) > 0 {
		t.segments, t.bytes = append(t.segments, segment{t.open, m.Seq, t.openBytes}), t.bytes+t.openBytes
	}
	for t.bytes > t.limit/2 && len(t.segments) > 1 {
		t.end.floor, t.bytes = t.segments[0].seq, t.bytes-t.segments[0].bytes
		t.segments[0], t.segments = segment{}, t.segments[1:]
	}
	t.open, t.openBytes, t.overflown = nil, 0, false
	if t.end.time = m.LogTime; t.end.seq != m.Seq || t.end.lineage != m.Lineage {
		t.end.seq, t.end.position, t.end.lineage = m.Seq, m.Position.Clone(), m.Lineage
		t.wakeAll()
	}
}

// CaughtUp is Reached, and also says that the source has no transaction beyond the manifest's position.
func (t *Tail) CaughtUp(m *manifest.Manifest) {
	t.Reached(m)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end.caughtUp = true
	t.wakeAll()
}

// Mending says that changes will be spliced into a table's journal, which the tail will not see.
func (t *Tail) Mending(table row.TableName) { t.setFloor(table, held) }

// Mended ends Mending. The table's changes up to seq are only in its files.
func (t *Tail) Mended(table row.TableName, seq int64) { t.setFloor(table, seq) }

func (t *Tail) setFloor(table row.TableName, seq int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end.floors = maps.Clone(t.end.floors)
	t.end.floors[table] = seq
	t.wakeAll()
}

// Wake tells the feeds that there is a new checkpoint.
func (t *Tail) Wake() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.wakeAll()
}

func (t *Tail) wakeAll() {
	for _, wake := range t.wakes {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

func (t *Tail) subscribe() <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.wakes = append(t.wakes, make(chan struct{}, 1))
	return t.wakes[len(t.wakes)-1]
}

// after gives the stretch, with the segments that hold changes above seq.
func (t *Tail) after(seq int64) *stretch {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.end
	first := sort.Search(len(t.segments), func(i int) bool { return t.segments[i].seq > seq })
	s.segments = append([]segment(nil), t.segments[first:]...)
	return &s
}
