// Package feed drives live outputs from the journal, exactly once: each table's first rows, then its changes. They come
// from the Tail in memory while an output keeps up, and from a saved version's files when it is behind. Nothing waits
// for a feed.
package feed

import (
	"context"
	"errors"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/internal/state"
	"daybook/internal/version"
	"daybook/router"
	"daybook/writers"
)

// ErrSuperseded means that a later owner of the lake has written to an output.
var ErrSuperseded = errors.New("another process has taken over the output")

// Output is a live output that is on.
type Output struct {
	Name string
	Live writers.Live
	// Takes reports whether a table's output goes there.
	Takes func(*router.Output) bool
}

// Options say where feeds take their changes from.
type Options struct {
	Router *router.Router
	Files  *state.Files
	Epoch  int64
	// Checkpoint gives the newest saved version, which the caller releases. WantCheckpoint asks for another soon.
	Checkpoint     func() *version.Version
	WantCheckpoint func()
	Log            *zap.Logger
}

// Feeds are the feeds of all live outputs, and the tail that they share.
type Feeds struct {
	Tail *Tail
	All  []*Feed
}

// NewFeeds goes on from the newest checkpoint, with a tail of about tailBytes. It connects to nothing yet.
func NewFeeds(outputs []Output, tailBytes int, options Options) *Feeds {
	newest := options.Checkpoint()
	defer newest.Release()
	feeds := &Feeds{Tail: newTail(newest.Manifest, tailBytes)}
	for _, output := range outputs {
		feeds.All = append(feeds.All, newFeed(output, feeds.Tail, options))
	}
	return feeds
}

// Any reports whether there is a live output.
func (f *Feeds) Any() bool { return len(f.All) > 0 }

// Run delivers, in a goroutine for each feed, until ctx ends or with ErrSuperseded. It outwaits every failure of an output.
func (f *Feeds) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, feed := range f.All {
		group.Go(func() error { return feed.run(ctx) })
	}
	return group.Wait()
}
