package dayclose

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"daybook/internal/calendar"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
)

// Tidy compacts a closed day's journal and rolls bases forward, from a copy of the manifest. It gives the change
// to make to the manifest itself, which also forgets what lies more than KeepDays before that day.
func (c *Closer) Tidy(ctx context.Context, m *manifest.Manifest, cut *manifest.Cut) (func(*manifest.Manifest), error) {
	// Days count by their names, since days that are closed by hand may pass faster than the clock's.
	last, err := time.Parse(time.DateOnly, calendar.Day(cut.Day).Date())
	if err != nil {
		return nil, err
	}
	oldest := last.AddDate(0, 0, -c.KeepDays).Format(time.DateOnly)
	expired := func(cut *manifest.Cut) bool { return cut.Closed && cut.Announced && cut.Day < oldest }
	needed := needs(slices.DeleteFunc(slices.Clone(m.Cuts), expired))

	upkeep := map[row.TableName]*state.Upkeep{}
	for _, share := range cut.Tables {
		table := m.Table(share.Name)
		if table == nil || share.Missing != "" {
			continue
		}
		upkeep[share.Name], err = c.executor.Files.Tidy(ctx, table.History, share, cut.Seq, needed[share.Name].After)
		if isFatal(ctx, err) {
			return nil, err
		} else if err != nil {
			c.Log.Error("state not compacted", zap.Stringer("table", share.Name), zap.String("reason", withRemedy(err)))
		}
	}
	return func(m *manifest.Manifest) {
		m.Cuts = slices.DeleteFunc(m.Cuts, expired)
		needed := needs(m.Cuts)
		for _, table := range m.Tables {
			if table.History == nil {
				continue
			}
			if work := upkeep[table.Name]; work != nil {
				work.Apply(table.History)
			}
			if need, found := needed[table.Name]; found {
				state.Forget(table.History, need.After, need.Schema)
			}
		}
	}, nil
}

// needs gives each table's share of the oldest of the cuts that has one.
func needs(cuts []*manifest.Cut) map[row.TableName]manifest.CutTable {
	oldest := map[row.TableName]manifest.CutTable{}
	for _, cut := range slices.Backward(cuts) {
		for _, share := range cut.Tables {
			if share.Missing == "" {
				oldest[share.Name] = share
			}
		}
	}
	return oldest
}
