// Package capture joins first reads, re-reads and the log into the state.
//
// One lock guards the manifest, and is let go only between transactions. So whatever is seen under it, and
// every snapshot, is the source at one position of its log.
package capture

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"daybook/internal/calendar"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/source"
	"daybook/internal/state"
	"daybook/router"
)

// Options say what to capture, and within which limits.
type Options struct {
	Source   source.Options
	ServerID uint32
	// Databases are those whose grants are checked at the start.
	Databases []string
	Router    *router.Router
	// Calendar is nil where days are closed by hand.
	Calendar *calendar.Calendar
	// ReplicaIdle is how long past a cut a replica with no later transaction must stay level with its source.
	ReplicaIdle time.Duration
	// Settings are recorded in the manifest once the config is known to fit the source.
	Settings *manifest.Settings
	Files    *state.Files
	Scratch  string

	Workers, RowsPerSecond int
	// QueueBytes bounds the log that is received but not applied, and BufferBytes the journal held in memory.
	QueueBytes, BufferBytes int
	// SpoolBytes is how much of the journal may wait in scratch for the lake before the log waits too.
	SpoolBytes int64
	// RereadOnGap reads every table again where the log no longer leads on from the manifest's position.
	RereadOnGap bool
	// RereadOnOtherLog does so too where the source was restored or replaced.
	RereadOnOtherLog bool
	Tap              Tap
	Log              *zap.Logger
}

// Tap is told, under the capture's lock, what goes into the journals of the tables that have live outputs.
type Tap interface {
	Changed(table row.TableName, schema *row.Schema, journalRows *row.Batch)
	// Reached is called between transactions.
	Reached(*manifest.Manifest)
	// CaughtUp is also called the first time that the log has been read to its end.
	CaughtUp(*manifest.Manifest)
	// Between Mending and Mended, changes up to seq are added to a table's journal that Changed does not show.
	Mending(row.TableName)
	Mended(table row.TableName, seq int64)
}

// Capture holds the manifest. It is safe for concurrent use.
type Capture struct {
	options Options
	log     *zap.Logger
	// urgent asks for a checkpoint, and kick for a look at which tables need a check or a read.
	urgent, kick chan struct{}

	mu sync.Mutex
	// progress is broadcast whenever something that may be awaited has changed.
	progress *sync.Cond
	m        *manifest.Manifest
	tables   map[row.TableName]*table
	routes   map[row.TableName]*router.Route
	children map[row.TableName][]reference
	// undescribed has the tables whose foreign keys the catalogue would not tell.
	undescribed map[row.TableName]described
	link        *link
	// configured is set once the manifest has been fitted to this process's config.
	configured bool
	// caughtUp is set once the tap has been told so.
	caughtUp bool
	// broken is set where a transaction was applied in part. The manifest must then never be saved.
	broken error
	// unsaved is set by every change that a checkpoint should hold, and saving from a snapshot until Saved.
	unsaved, saving bool
	// orphans are files that the manifest has stopped naming since the last snapshot.
	orphans  []manifest.File
	stamper  state.Stamper
	buffered int
	counts   Counts
	// cutAt is the time of the cut of the day cutOf.
	cutOf string
	cutAt time.Time
	// verification is set where reads are compared with the state instead of mending it.
	verification *verification
}

// Counts are totals since the process took the lake.
type Counts struct {
	Transactions, ChangedRows, ReadRows int64
}

// New takes over a manifest, which is empty in a new lake. It touches neither the source nor the lake.
func New(options Options, m *manifest.Manifest) *Capture {
	c := &Capture{options: options, log: options.Log, m: m, urgent: make(chan struct{}, 1), kick: make(chan struct{}, 1),
		tables: map[row.TableName]*table{}, routes: map[row.TableName]*router.Route{}, undescribed: map[row.TableName]described{}}
	c.progress = sync.NewCond(&c.mu)
	for _, saved := range m.Tables {
		t := &table{Table: saved}
		if t.History != nil {
			t.journal = options.Files.NewJournal(t.Name, t.History)
		}
		if t.Read != nil {
			t.read = &read{journal: options.Files.NewJournal(t.Name, t.Read.History)}
		}
		t.MendingAfter = 0
		c.tables[t.Name] = t
	}
	return c
}

// Close frees the scratch space of journals that were not sealed.
func (c *Capture) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for journal := range c.journals {
		journal.Discard()
	}
}

// Urgent is signalled when a checkpoint should not wait for its interval.
func (c *Capture) Urgent() <-chan struct{} { return c.urgent }

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// Snapshot is a copy of the manifest that names every change so far.
type Snapshot struct {
	*manifest.Manifest
	// Unsaved reports whether anything has changed since the last snapshot that was saved. If not, Manifest is nil.
	Unsaved bool
	orphans []manifest.File
}

// Snapshot seals the journals and copies the manifest. Snapshots must be taken and saved one at a time,
// each followed by Saved.
func (c *Capture) Snapshot() (*Snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.seal(); err != nil {
		return nil, err
	}
	c.saving = c.saving || c.unsaved
	if !c.saving {
		return &Snapshot{}, nil
	}
	snapshot := &Snapshot{Manifest: c.m.Clone(), Unsaved: true, orphans: c.orphans}
	c.orphans, c.unsaved = nil, false
	return snapshot, nil
}

// Broken reports whether a failure has left the manifest unfit to go on with.
func (c *Capture) Broken() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.broken != nil
}

// Saved frees the scratch space and the files that the time before a checkpoint needed.
func (c *Capture) Saved(snapshot *Snapshot) {
	c.options.Files.Release(snapshot.Files())
	c.options.Files.Release(slices.Values(snapshot.orphans))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.saving = false
	c.progress.Broadcast()
}

// Update changes the manifest's cuts, publications and stored files. It must leave every table's state as it is.
func (c *Capture) Update(change func(*manifest.Manifest)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(c.m)
	c.unsaved = true
}

// Condition is how the following of the log stands.
type Condition struct {
	// Following is set while there is a source to follow, even during an outage.
	Following bool
	Outage    error
	Lag       time.Duration
	// Retention is how long the source keeps its log, or 0 for no limit.
	Retention time.Duration
	Counts
}

// Inspect shows the manifest to look, which must neither keep nor change it.
func (c *Capture) Inspect(look func(*manifest.Manifest, Condition)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	condition := Condition{Counts: c.counts}
	if l := c.link; l != nil {
		condition.Following, condition.Outage, condition.Retention = true, l.outage(), l.retention
		if !c.m.LogTime.IsZero() && (condition.Outage != nil || !c.reached(l.lastHead) || c.mayLag(l.lastHead)) {
			condition.Lag = max(0, l.now().Sub(c.m.LogTime))
		}
	}
	look(c.m, condition)
}

// await lets go of the lock, which the caller holds, until done is true.
func (c *Capture) await(ctx context.Context, done func() bool) error {
	if done() {
		return nil
	}
	defer context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.progress.Broadcast()
	})()
	for !done() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		c.progress.Wait()
	}
	return nil
}

// changed notes a change to the tables that is not just rows from the log.
func (c *Capture) changed() {
	c.unsaved = true
	c.progress.Broadcast()
	signal(c.kick)
}

func (c *Capture) tapReached() {
	if c.options.Tap != nil && c.broken == nil {
		c.options.Tap.Reached(c.m)
	}
}

// tapCaughtUp takes a number, so that whoever waits for the outputs also waits until they have acted on this.
func (c *Capture) tapCaughtUp() {
	if c.options.Tap != nil && c.broken == nil && !c.caughtUp {
		c.m.Seq++
		c.caughtUp, c.unsaved = true, true
		c.options.Tap.CaughtUp(c.m)
	}
}

// setMending starts or, with 0, ends the time in which a table's journal is final only up to a number.
func (c *Capture) setMending(t *table, after int64) {
	switch tap := c.options.Tap; {
	case tap == nil:
	case after != 0:
		tap.Mending(t.Name)
	case t.MendingAfter != 0:
		tap.Mended(t.Name, c.m.Seq)
	}
	t.MendingAfter = after
}

// fail marks the manifest as unfit for saving if err is not nil.
func (c *Capture) fail(err error) error {
	if c.broken == nil {
		c.broken = err
	}
	return err
}
