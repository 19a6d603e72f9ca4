package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/status"
)

// outputPatience is how long `sync` waits for a live output that is out of reach.
const outputPatience = 30 * time.Second

// awaitFeeds waits until the live outputs have all that a checkpoint holds, and lists the feeds that have
// stopped, of the named tables or of all.
func (o *ownership) awaitFeeds(ctx context.Context, m *manifest.Manifest, names []row.TableName) (stopped []string, err error) {
	var outages []error
	for _, f := range o.feeds.All {
		now, err := f.Sync(ctx, m.Seq, outputPatience)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			outages = append(outages, fmt.Errorf("%s is behind, and will catch up at the next run: %w", f.Name, err))
		}
		for _, table := range slices.SortedFunc(maps.Keys(now.Stopped), row.TableName.Compare) {
			if names == nil || slices.Contains(names, table) {
				stopped = append(stopped, fmt.Sprintf("the feed of %s to %s is stopped: %s", table, f.Name, now.Stopped[table]))
			}
		}
	}
	if len(outages) > 0 {
		return stopped, requestError{errors.Join(outages...)}
	}
	return stopped, nil
}

func (o *ownership) reportFeeds(report *status.Report) {
	report.Outputs = map[string]status.Output{}
	for _, f := range o.feeds.All {
		now := f.Status()
		output := status.Output{LagSeconds: report.LagSeconds + now.Behind.Seconds(), Events: now.Events, Stopped: map[string]string{}}
		if now.Outage != nil {
			report.Problems = append(report.Problems, outage(f.Name, now.Outage))
		}
		for _, table := range slices.SortedFunc(maps.Keys(now.Stopped), row.TableName.Compare) {
			output.Stopped[table.String()] = now.Stopped[table]
			report.Problems = append(report.Problems, status.Problem{
				About:  table.String(),
				What:   "its feed to " + f.Name + " is stopped: " + now.Stopped[table],
				Remedy: "remove the cause; Daybook tries again every minute",
			})
		}
		report.Outputs[f.Name] = output
	}
}
