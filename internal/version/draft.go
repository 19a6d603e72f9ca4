// Package version owns the manifest. Nothing else changes it.
//
// A Draft is the manifest as it stands in memory. Every change to it is an Edit. A Version is a copy that never
// changes, which a checkpoint saves and which closes and feeds read at their own pace. These rules hold:
//
//  1. One lock guards the draft, and is let go only between two transactions of the source. So whatever is seen under
//     it, and every version, is the source at one position of its log.
//  2. Nobody waits for the lake or the source while holding that lock.
//  3. A file is alive while something holds it: its writer, the draft, or a version that has not been released.
//     Files keeps that count, and is the only judge. A file that is dead never comes alive again.
//  4. A draft that has failed half way through a transaction gives no more versions.
package version

import (
	"context"
	"sync"

	"daybook/internal/manifest"
)

// Edit is one change to the manifest. An edit holds the files that it adds, so their writer still releases its own hold.
type Edit interface{ apply(*Draft) }

// Draft is the manifest in memory. Lock it around every use, except where a method says otherwise.
type Draft struct {
	files *Files
	// urgent asks for a checkpoint.
	urgent chan struct{}

	mu sync.Mutex
	// progress wakes those in Await.
	progress *sync.Cond
	m        *manifest.Manifest
	// unsaved is set by an edit that a checkpoint should hold, and unannounced by any that Await has yet to be told of.
	unsaved, unannounced bool
	failure              error
}

// NewDraft starts from a copy of a manifest, and holds its files until Close.
func NewDraft(m *manifest.Manifest, files *Files) *Draft {
	d := &Draft{files: files, urgent: make(chan struct{}, 1), m: m.Clone()}
	d.progress = sync.NewCond(&d.mu)
	files.Hold(m.FileNames()...)
	return d
}

// Close lets go of the draft's files. It takes the lock itself.
func (d *Draft) Close() {
	d.Lock()
	defer d.Unlock()
	d.files.Release(d.m.FileNames()...)
}

// Lock takes the lock.
func (d *Draft) Lock() { d.mu.Lock() }

// Unlock lets go of the lock, and has those in Await look again if anything has changed.
func (d *Draft) Unlock() {
	d.announce()
	d.mu.Unlock()
}

// Manifest is for reading, under the lock. The pointer stays the same, and so do those to its tables.
func (d *Draft) Manifest() *manifest.Manifest { return d.m }

// Apply makes a change that the next checkpoint must hold.
func (d *Draft) Apply(edit Edit) {
	d.unsaved = true
	d.unannounced = true
	edit.apply(d)
}

// Note makes a change that is worth keeping, but is no reason for a checkpoint, such as the passing of time.
func (d *Draft) Note(edit Edit) {
	d.unannounced = true
	edit.apply(d)
}

// Update applies edits as one step. It takes the lock itself.
func (d *Draft) Update(edits ...Edit) {
	d.Lock()
	defer d.Unlock()
	for _, edit := range edits {
		d.Apply(edit)
	}
}

// Inspect shows the manifest to look, which must neither keep nor change it. It takes the lock itself.
func (d *Draft) Inspect(look func(*manifest.Manifest)) {
	d.Lock()
	defer d.Unlock()
	look(d.m)
}

// TakeNumbers sets aside the next numbers of changes, and gives the first. Numbers rise in log order over all tables.
func (d *Draft) TakeNumbers(count int64) int64 {
	d.unsaved = true
	d.unannounced = true
	d.m.Seq += count
	return d.m.Seq - count + 1
}

// Notify has those in Await look again, after a change to something else that the lock guards.
func (d *Draft) Notify() { d.unannounced = true }

func (d *Draft) announce() {
	if d.unannounced {
		d.unannounced = false
		d.progress.Broadcast()
	}
}

// Await lets go of the lock until done, which is called under it, is true.
func (d *Draft) Await(ctx context.Context, done func() bool) error {
	if done() {
		return nil
	}
	stop := context.AfterFunc(ctx, func() {
		d.Lock()
		defer d.Unlock()
		d.Notify()
	})
	defer stop()
	for !done() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		d.announce()
		d.progress.Wait()
	}
	return nil
}

// Unlocked lets go of the lock while slow work runs. Call it only between two transactions.
func (d *Draft) Unlocked(work func() error) error {
	d.Unlock()
	defer d.Lock()
	return work()
}

// Fail marks the draft as unfit to be saved, if err is not nil. It gives err.
func (d *Draft) Fail(err error) error {
	if d.failure == nil {
		d.failure = err
	}
	return err
}

// Failure is what has left the draft unfit to go on with, or nil.
func (d *Draft) Failure() error { return d.failure }

// WantCheckpoint asks for a checkpoint before its interval has passed. It needs no lock.
func (d *Draft) WantCheckpoint() {
	select {
	case d.urgent <- struct{}{}:
	default:
	}
}

// CheckpointWanted is signalled by WantCheckpoint. It needs no lock.
func (d *Draft) CheckpointWanted() <-chan struct{} { return d.urgent }

// TakeUnsaved gives a version to save, or nil where nothing has been applied since the last. The journals must be sealed.
func (d *Draft) TakeUnsaved() (*Version, error) {
	if d.failure != nil || !d.unsaved {
		return nil, d.failure
	}
	d.unsaved = false
	return New(d.m.Clone(), d.files), nil
}

// NotSaved says that the version from TakeUnsaved did not reach the lake, so that the next checkpoint is still due.
func (d *Draft) NotSaved() { d.unsaved = true }

// CopyHistory gives a copy of one of the draft's histories, whose files stay alive until release is called.
func (d *Draft) CopyHistory(history *manifest.History) (_ *manifest.History, release func()) {
	names := manifest.Names(history.Files())
	d.files.Hold(names...)
	return history.Clone(), func() { d.files.Release(names...) }
}

func (d *Draft) hold(files []manifest.File)    { d.files.Hold(manifest.Names(files)...) }
func (d *Draft) release(files []manifest.File) { d.files.Release(manifest.Names(files)...) }
