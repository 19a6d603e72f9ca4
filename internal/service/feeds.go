package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/checkpoint"
	"daybook/internal/fault"
	"daybook/internal/feed"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/status"
	"daybook/router"
	"daybook/writers"
)

// outputPatience is how long `sync` waits for a live output that is out of reach.
const outputPatience = 30 * time.Second

// LiveOutput is a live output that is on.
type LiveOutput struct {
	Name   string
	Output writers.Live
	// Takes reports whether a table's output goes there.
	Takes func(*router.Output) bool
}

func (t *tenure) makeFeeds(m *manifest.Manifest) {
	t.tail, t.feeds = feed.NewTail(m, t.options.TailBytes), map[string]*feed.Feed{}
	for _, live := range t.stages.Load().Live {
		t.feeds[live.Name] = feed.New(feed.Options{Output: live.Output, Takes: live.Takes, Router: t.stages.Load().Capture.Router,
			Tail: t.tail, Files: t.files, Epoch: t.owner.Epoch(), Log: t.log.With(zap.String("output", live.Name)),
			Checkpoint:     func() *manifest.Manifest { return t.saved.Load().Manifest },
			WantCheckpoint: func() { signal(t.wanted) }})
	}
}

func (t *tenure) feedAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, f := range t.feeds {
		group.Go(func() error { return f.Run(ctx) })
	}
	err := group.Wait()
	if errors.Is(err, feed.ErrSuperseded) {
		return fmt.Errorf("%w: %w", checkpoint.ErrFenced, err)
	}
	return err
}

// awaitFeeds waits until the live outputs have all that a checkpoint holds, and lists the feeds that have
// stopped, of the named tables or of all.
func (t *tenure) awaitFeeds(ctx context.Context, m *manifest.Manifest, names []row.TableName) (stopped []string, err error) {
	var outages []error
	for _, name := range slices.Sorted(maps.Keys(t.feeds)) {
		request := t.feeds[name].RequestSync()
		standing := t.feeds[name].Standing()
		for ; standing.Seq < m.Seq || standing.Synced < request; standing = t.feeds[name].Standing() {
			if standing.Outage != nil && (fault.CodeOf(standing.Outage) == fault.Setup || time.Since(standing.OutageSince) > outputPatience) {
				outages = append(outages, fmt.Errorf("%s is behind, and will catch up at the next run: %w", name, standing.Outage))
				break
			}
			if !pause(ctx, 10*time.Millisecond) {
				return nil, context.Cause(ctx)
			}
		}
		for _, table := range slices.SortedFunc(maps.Keys(standing.Stopped), row.TableName.Compare) {
			if names == nil || slices.Contains(names, table) {
				stopped = append(stopped, fmt.Sprintf("the feed of %s to %s is stopped: %s", table, name, standing.Stopped[table]))
			}
		}
	}
	if len(outages) > 0 {
		return stopped, refusal{errors.Join(outages...)}
	}
	return stopped, nil
}

func (t *tenure) reportFeeds(report *status.Report) {
	report.Outputs = map[string]status.Output{}
	for _, name := range slices.Sorted(maps.Keys(t.feeds)) {
		standing := t.feeds[name].Standing()
		output := status.Output{LagSeconds: report.LagSeconds + standing.Behind.Seconds(), Events: standing.Events, Stopped: map[string]string{}}
		if standing.Outage != nil {
			report.Problems = append(report.Problems, outage(name, standing.Outage))
		}
		for _, table := range slices.SortedFunc(maps.Keys(standing.Stopped), row.TableName.Compare) {
			output.Stopped[table.String()] = standing.Stopped[table]
			report.Problems = append(report.Problems, status.Problem{About: table.String(),
				What: "its feed to " + name + " is stopped: " + standing.Stopped[table], Remedy: "remove the cause; Daybook tries again every minute"})
		}
		report.Outputs[name] = output
	}
}
