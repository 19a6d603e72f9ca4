package feed

import (
	"testing"

	"daybook/internal/gtid"
	"daybook/internal/manifest"
	"daybook/internal/row"
)

func checkpointOf(schema *row.Schema) (*manifest.Manifest, *manifest.Table) {
	table := &manifest.Table{History: manifest.NewHistory(schema)}
	table.History.Bases = []manifest.Base{{Seq: 1}}
	at := gtid.Position{Coordinate: gtid.Coordinate{File: "binlog.000001", Offset: 900}, Server: "one"}
	return &manifest.Manifest{Seq: 50, Position: at, Tables: []*manifest.Table{table}}, table
}

func TestFirstRowsFromBeforeAMendCoverNoLaterTransaction(t *testing.T) {
	m, table := checkpointOf(&row.Schema{})
	table.MendingAfter = 10
	earlier := m.Position
	earlier.Offset = 500
	var l lane
	if l.start(m, table); l.Seq != 10 || l.passes(earlier, m.Lineage) {
		t.Errorf("the lane starts at %d, and counts all up to %s as delivered", l.Seq, l.Through)
	}
}

func TestARolledBaseRestartsOnlyTheFirstRowsOfAKeylessTable(t *testing.T) {
	for restarts, schema := range map[bool]*row.Schema{true: {}, false: {Columns: []row.Column{{ID: 1}}, Key: []int{0}}} {
		m, table := checkpointOf(schema)
		var l lane
		if l.start(m, table); astray(&l, m, table, &stretch{}) != "" {
			t.Error("a lane is astray as soon as it starts")
		}
		table.History.Bases = append(table.History.Bases, manifest.Base{Seq: 40, ReplayAfter: 40})
		if reason := astray(&l, m, table, &stretch{}); (reason != "") != restarts {
			t.Errorf("with the key %v, the reason to restart is %q", schema.Key, reason)
		}
	}
}
