package service

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"daybook/checkpoint"
	"daybook/internal/capture"
	"daybook/internal/manifest"
)

const (
	// readCheckpointEvery is the shortest time between the checkpoints that let a read resume.
	readCheckpointEvery = 2 * time.Second
	renamesAtOnce       = 4
)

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
	if err := t.files.Upload(ctx, snapshot.Files()); err != nil {
		return nil, err
	}
	id, err := t.owner.Save(ctx, snapshot.Manifest)
	if err != nil {
		return nil, err
	}
	t.saved.Store(&checkpoint.Saved{ID: id, Time: time.Now().UTC(), Manifest: snapshot.Manifest})
	t.capture.Saved(snapshot)
	t.tail.Wake()
	var keepSince time.Time
	if len(snapshot.Cuts) > 0 {
		keepSince = snapshot.Cuts[0].Recorded
	}
	return snapshot.Manifest, t.owner.Collect(ctx, keepSince, t.files.InUse)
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

// commitAndPublish makes a change to the manifest together with the intent to publish, and then publishes.
func (t *tenure) commitAndPublish(ctx context.Context, publications []manifest.Publication, change func(*manifest.Manifest)) error {
	t.capture.Update(func(m *manifest.Manifest) {
		m.Publications = publications
		change(m)
	})
	if _, err := t.commit(ctx); err != nil {
		return err
	}
	return t.publish(ctx, publications)
}

// publish carries out committed publications. The last, which for a closed day is its receipt, goes after all others.
func (t *tenure) publish(ctx context.Context, publications []manifest.Publication) error {
	if len(publications) == 0 {
		return nil
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(renamesAtOnce)
	for _, publication := range publications[:len(publications)-1] {
		group.Go(func() error { return t.owner.Publish(groupCtx, publication) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := t.owner.Publish(ctx, publications[len(publications)-1]); err != nil {
		return err
	}
	t.capture.Update(func(m *manifest.Manifest) { m.Publications = nil })
	return nil
}
