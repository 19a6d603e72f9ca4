package feed

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"go.uber.org/zap"

	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
	"daybook/router"
	"daybook/writers"
)

// admit gives lanes to the tables of a checkpoint that have none, and takes those of tables that are gone.
func (f *Feed) admit(m *manifest.Manifest) error {
	earlier, tail := f.lanes, f.options.Tail.after(math.MaxInt64)
	f.m, f.lanes, f.caughtUp = m, map[row.TableName][]*lane{}, tail.caughtUp
	for _, t := range m.Tables {
		route := f.options.Router.RouteIn(m, t.Name)
		if route == nil || t.History == nil {
			continue
		}
		f.lanes[t.Name] = nil
		for _, output := range route.Outputs {
			if !f.options.Takes(&output) {
				continue
			}
			l, err := f.laneOf(t.Name, output.Name, earlier[t.Name])
			if err != nil {
				return err
			}
			if f.admitLane(l, t, route, tail) {
				f.lanes[t.Name] = append(f.lanes[t.Name], l)
			}
		}
	}
	f.announce()
	return nil
}

// admitLane fits a lane to the checkpoint. It reports false where the lane must wait for a later one.
func (f *Feed) admitLane(l *lane, t *manifest.Table, route *router.Route, tail *stretch) bool {
	l.barred = ""
	if l.History != t.History.ID && l.isOfAnotherSource(f.m) {
		l.barred = fmt.Sprintf("%s: the output has this table from another lake and another server, under the same `name`: "+
			"give this instance a `name` of its own, and other topics and indexes if that instance is still in use", t.Name)
		return true
	}
	reason := ""
	if l.History == t.History.ID {
		reason = astray(l, f.m, t, tail)
	}
	// First rows wait for a state that is exact, and was stored under the present config.
	isConfigured := t.Fingerprint == route.Fingerprint && t.LiveFrom != manifest.Never
	l.mayStart = isConfigured && !t.Dropped && (t.Doubt == nil || t.Doubt.Recurring)
	l.shardColumn = route.SourceColumn()
	l.newestKey = l.keyOf(t.History.Newest())
	l.newestSpelling = f.options.Output.KeySpelling(l.streamOf(t.History.Newest()))
	l.compareLayouts(f.m, t, isConfigured)
	isNew := l.History != t.History.ID
	if isNew || reason != "" {
		mayRefill := !isNew && l.outdated && l.mayRefill
		if !l.mayStart && !mayRefill {
			return false
		}
		f.start(l, t, reason)
		l.compareLayouts(f.m, t, isConfigured)
	}
	if l.Spelling == "" && l.newestSpelling != "" {
		l.Spelling = l.newestSpelling
		l.dirty = true
	}
	return l.FirstRows == nil || isConfigured
}

// announce tells the output of the lanes, in the order of their tables, and bars those that it will not take.
func (f *Feed) announce() {
	var streams []*writers.Stream
	lanes := map[*writers.Stream]*lane{}
	for _, t := range f.m.Tables {
		for _, l := range f.lanes[t.Name] {
			if l.barred == "" {
				stream := l.streamOf(t.History.Newest())
				streams = append(streams, stream)
				lanes[stream] = l
			}
		}
	}
	for stream, reason := range f.options.Output.Admit(streams) {
		lanes[stream].barred = reason
	}
}

func (f *Feed) laneOf(table row.TableName, name string, earlier []*lane) (*lane, error) {
	if i := slices.IndexFunc(earlier, func(l *lane) bool { return l.name == name }); i >= 0 {
		return earlier[i], nil
	}
	l := &lane{key: writers.PositionKey(table, name), table: table, name: name}
	l.mirror = f.mirror
	if text := f.positions[l.key]; text != nil {
		if err := json.Unmarshal(text, &l.position); err != nil || l.Format > positionFormat {
			return nil, fault.Setupf("the output's position for %s is damaged, or is of a newer Daybook; upgrade, or give this instance another `name`", table)
		}
	}
	if t := f.m.Table(table); l.Epoch > f.options.Epoch && l.History == t.History.ID {
		return nil, ErrSuperseded
	}
	l.cursor, l.saved = l.Seq, l.Seq
	return l, nil
}

// astray says why the journal does not lead on from what a lane has delivered, or is "".
func astray(l *lane, m *manifest.Manifest, t *manifest.Table, tail *stretch) string {
	skipped := func(stall manifest.Stall) bool {
		return l.cursor < stall.Seq && l.passes(stall.Position, stall.Lineage)
	}
	hasDifference := func(f manifest.File) bool { return f.FirstSeq <= l.DifferenceSeq && l.DifferenceSeq <= f.LastSeq }
	switch isAhead := l.passes(m.Position, m.Lineage); {
	case isAhead && tail.caughtUp && l.passes(tail.position, tail.lineage):
		return "the output has transactions that the source lacks"
	case slices.ContainsFunc(t.History.Stalls, skipped):
		return "the output has changes that a re-read would bring again"
	case l.DifferenceSeq > t.History.Forgotten && l.DifferenceSeq <= m.Seq && !slices.ContainsFunc(t.History.Journal, hasDifference):
		return "the output has a re-read's difference that a restore has undone"
	case l.SentSeq > m.Seq:
		return "the output has changes that a restore has undone"
	case l.cursor < t.LiveFrom:
		return "it had no live output for a while"
	case l.FirstRows == nil:
		return ""
	case isAhead:
		return "the state was restored while its first rows were sent"
	case l.Seq < t.Reconfigured:
		return "its config changed while its first rows were sent"
	case l.Base != state.BaseSeqAt(t.History, l.Seq) && len(t.History.Newest().Key) == 0:
		return "its rows changed their order while they were sent"
	}
	return ""
}

// obstacle says why a lane that has delivered all it can must now start again, or is "".
func (f *Feed) obstacle(l *lane, t *manifest.Table) string {
	_, isRefused := f.refusals[l.table]
	isRekeyed := func(file manifest.File) bool {
		return file.LastSeq > l.cursor && l.keyOf(t.History.Schemas[file.Schema]) != l.newestKey
	}
	switch {
	case l.outdated && l.mayRefill && t.Dropped:
		return "it was dropped or renamed, so it has no rows"
	case l.outdated && l.mayRefill && l.Layout == "":
		return "an earlier release filled the output, and did not record with which columns"
	case l.outdated && l.mayRefill:
		return "its columns changed"
	case !l.mayStart:
		return ""
	case isRefused && l.cursor < t.Reconfigured:
		return "its config changed after a change was refused"
	case isRefused && l.cursor < finalSeq(f.m, t) && slices.ContainsFunc(t.History.Journal, isRekeyed):
		return "its key changed after a change was refused"
	case (l.FirstRows != nil || l.cursor >= finalSeq(f.m, t)) && l.hasOldKeys():
		return "its key changed"
	}
	return ""
}

// hasOldKeys reports whether the output knows rows by other keys than the checkpoint's newest schema gives them.
func (l *lane) hasOldKeys() bool { return l.Key != l.newestKey || l.Spelling != l.newestSpelling }

// keyOf changes where a row's key, or its document's id, may be spelled otherwise.
func (l *lane) keyOf(schema *row.Schema) string {
	key := fmt.Sprint(l.shardColumn != "" && row.Find(schema.Columns, l.shardColumn) >= 0)
	for _, i := range schema.Key {
		column := &schema.Columns[i]
		key += fmt.Sprintf(" %d:%s:%d", column.ID, column.Type.Kind, column.Type.Scale)
	}
	return key
}

// start logs the reason of a lane that has delivered before.
func (f *Feed) start(l *lane, t *manifest.Table, reason string) {
	if reason != "" {
		f.log.Warn("a table starts again with its first rows", zap.Stringer("table", t.Name), zap.String("reason", reason))
	}
	l.start(f.m, t)
	l.Spelling = f.options.Output.KeySpelling(l.streamOf(state.SchemaAt(t.History, l.Seq)))
}

// start has a lane begin with a table's first rows. A table that the log has followed since its creation has
// none: all its rows arrive as changes, unless the output is a mirror.
func (l *lane) start(m *manifest.Manifest, t *manifest.Table) {
	l.position = position{History: t.History.ID, Seq: finalSeq(m, t), FirstRows: new(int64), Anew: l.History != "", Version: l.Version, Lineage: m.Lineage}
	if l.Anew {
		l.Version += versionLeap
	}
	first := t.History.Bases[0]
	hasAllChanges := t.Created && !t.HadFirstDay && !first.Superseded && first.Seq >= max(t.Reconfigured, t.LiveFrom)
	switch {
	case hasAllChanges && !l.Anew && l.mirror == nil:
		l.Seq = first.Seq
	case t.MendingAfter == 0:
		l.extend(m.Position, m.Lineage)
	}
	l.Base, l.Key = state.BaseSeqAt(t.History, l.Seq), l.keyOf(state.SchemaAt(t.History, l.Seq))
	l.cursor, l.lastChange, l.originText = l.Seq, 0, nil
	l.startMirror(t, state.SchemaAt(t.History, l.Seq))
}
