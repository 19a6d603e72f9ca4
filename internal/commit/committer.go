// Package commit saves the draft as checkpoints, and hands out the newest saved version.
package commit

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"daybook/checkpoint"
	"daybook/internal/manifest"
	"daybook/internal/state"
	"daybook/internal/version"
)

// readCheckpointEvery is the shortest time between the checkpoints that let a read resume.
const readCheckpointEvery = 2 * time.Second

// Committer is the only saver of a running lake's checkpoints. It is safe for concurrent use.
type Committer struct {
	// Seal is called under the draft's lock before a version is taken, and OnSaved once that is the newest. Set them
	// before any other goroutine has the committer.
	Seal    func() error
	OnSaved func()

	draft *version.Draft
	files *state.Files
	owner *checkpoint.Owner
	// turn lets one checkpoint be saved at a time.
	turn      *semaphore.Weighted
	committed chan struct{}

	mu     sync.Mutex
	newest *version.Version
	saved  checkpoint.Saved
}

// New goes on from the checkpoint that the draft was made from.
func New(draft *version.Draft, files *state.Files, owner *checkpoint.Owner, from checkpoint.Saved) *Committer {
	return &Committer{
		Seal:      func() error { return nil },
		OnSaved:   func() {},
		draft:     draft,
		files:     files,
		owner:     owner,
		turn:      semaphore.NewWeighted(1),
		committed: make(chan struct{}, 1),
		newest:    version.New(from.Manifest, files.Live()),
		saved:     checkpoint.Saved{ID: from.ID, Time: from.Time, Manifest: from.Manifest},
	}
}

// Acquire gives the newest saved version. Its files stay in the lake until the caller releases it.
func (c *Committer) Acquire() *version.Version {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.newest.Acquire()
}

// Newest describes the newest checkpoint, for a caller that reads none of its files.
func (c *Committer) Newest() checkpoint.Saved {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.saved
}

// Commit applies edits as one step, and saves a checkpoint if anything has changed. Its files are in the lake before
// it is: that order is what makes a crash at any moment harmless. After an error, the owner must start again from the
// lake's newest checkpoint.
func (c *Committer) Commit(ctx context.Context, edits ...version.Edit) error {
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.turn.Release(1)
	v, err := c.take(edits)
	if v == nil {
		return err
	}
	id, err := c.save(ctx, v)
	c.draft.Lock()
	if err != nil {
		c.draft.NotSaved()
	}
	// The log may be waiting for room in scratch.
	c.draft.Notify()
	c.draft.Unlock()
	if err != nil {
		v.Release()
		return err
	}
	c.install(v, id)
	c.OnSaved()
	return c.owner.Collect(ctx, v.KeptSince, c.files.Live().IsAlive)
}

func (c *Committer) take(edits []version.Edit) (*version.Version, error) {
	c.draft.Lock()
	defer c.draft.Unlock()
	for _, edit := range edits {
		c.draft.Apply(edit)
	}
	if err := c.Seal(); err != nil {
		return nil, err
	}
	return c.draft.TakeUnsaved()
}

func (c *Committer) save(ctx context.Context, v *version.Version) (id int64, err error) {
	if err := c.files.Upload(ctx, v.FileNames()); err != nil {
		return 0, err
	}
	return c.owner.Save(ctx, v.Manifest)
}

func (c *Committer) install(v *version.Version, id int64) {
	c.mu.Lock()
	earlier := c.newest
	c.newest = v
	c.saved = checkpoint.Saved{ID: id, Time: time.Now().UTC(), Manifest: v.Manifest}
	c.mu.Unlock()
	earlier.Release()
}

// Committed is signalled after each checkpoint that Run has tried.
func (c *Committer) Committed() <-chan struct{} { return c.committed }

// Run saves a checkpoint at each interval, and whenever one is wanted, until ctx ends. While tables are read it does
// so sooner, so that a restart loses about a tenth of the time spent at most.
func (c *Committer) Run(ctx context.Context, interval time.Duration) error {
	tick := time.NewTicker(min(readCheckpointEvery, interval))
	defer tick.Stop()
	last := time.Now()
	readingSince := last
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-c.draft.CheckpointWanted():
		case <-tick.C:
			due := interval
			if c.hasResumableRead() {
				due = min(due, time.Since(readingSince)/10)
			} else {
				readingSince = time.Now()
			}
			if time.Since(last) < due*9/10 {
				continue
			}
		}
		last = time.Now()
		if err := c.Commit(ctx); err != nil {
			return err
		}
		select {
		case c.committed <- struct{}{}:
		default:
		}
	}
}

func (c *Committer) hasResumableRead() (has bool) {
	c.draft.Inspect(func(m *manifest.Manifest) {
		has = slices.ContainsFunc(m.Tables, func(t *manifest.Table) bool { return t.Read != nil && t.Read.Through != "" })
	})
	return has
}
