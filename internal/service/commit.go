package service

import (
	"context"
	"slices"
	"time"

	"daybook/checkpoint"
	"daybook/internal/capture"
	"daybook/internal/manifest"
)

// readCheckpointEvery is the shortest time between the checkpoints that let a read resume.
const readCheckpointEvery = 2 * time.Second

// commit saves a checkpoint, if anything has changed, and gives the newest. Its files are in the lake before it
// is: that order is what makes a crash at any moment harmless. An error must end the tenure.
func (t *tenure) commit(ctx context.Context) (*manifest.Manifest, error) {
	t.committing.Lock()
	defer t.committing.Unlock()
	snapshot, err := t.capture.Snapshot()
	if err != nil {
		return nil, err
	}
	if !snapshot.Unsaved {
		return t.saved.Load().Manifest, nil
	}
	if err := t.save(ctx, snapshot.Manifest); err != nil {
		return nil, err
	}
	t.capture.Saved(snapshot)
	t.tail.Wake()
	return snapshot.Manifest, t.collect(ctx, snapshot.Manifest)
}

func (t *tenure) save(ctx context.Context, m *manifest.Manifest) error {
	if err := t.files.Upload(ctx, m.Files()); err != nil {
		return err
	}
	id, err := t.owner.Save(ctx, m)
	if err == nil {
		t.saved.Store(&checkpoint.Saved{ID: id, Time: time.Now().UTC(), Manifest: m})
	}
	return err
}

// collect removes the checkpoints and files that the newest checkpoint has made needless.
func (t *tenure) collect(ctx context.Context, newest *manifest.Manifest) error {
	var keepSince time.Time
	if len(newest.Cuts) > 0 {
		keepSince = newest.Cuts[0].Recorded
	}
	return t.owner.Collect(ctx, keepSince, t.files.InUse)
}

// commitOften saves a checkpoint at each interval, and when one is urgent. While tables are read it does so
// sooner, so that a restart loses about a tenth of the time spent at most.
func (t *tenure) commitOften(ctx context.Context) error {
	tick := time.NewTicker(min(readCheckpointEvery, t.options.CheckpointInterval))
	defer tick.Stop()
	last, readingSince := time.Now(), time.Now()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-t.capture.Urgent():
		case <-t.wanted:
		case <-tick.C:
			interval := t.options.CheckpointInterval
			if t.isReading() {
				interval = min(interval, time.Since(readingSince)/10)
			} else {
				readingSince = time.Now()
			}
			if time.Since(last) < interval*9/10 {
				continue
			}
		}
		last = time.Now()
		if _, err := t.commit(ctx); err != nil {
			return err
		}
		signal(t.committed)
	}
}

func (t *tenure) isReading() (reading bool) {
	t.capture.Inspect(func(m *manifest.Manifest, _ capture.Condition) {
		reading = slices.ContainsFunc(m.Tables, func(t *manifest.Table) bool { return t.Read != nil && t.Read.Through != "" })
	})
	return reading
}
