package feed

import (
	"testing"

	"daybook/internal/gtid"
	"daybook/internal/lifecycle"
	"daybook/internal/manifest"
	"daybook/internal/row"
)

func checkpointOf(schema *row.Schema) (*manifest.Manifest, *manifest.Table) {
	table := &manifest.Table{History: manifest.NewHistory(schema)}
	table.History.Bases = []manifest.Base{{Seq: 1}}
	at := gtid.Position{Coordinate: gtid.Coordinate{File: "binlog.000001", Offset: 900}, Server: "one"}
	return &manifest.Manifest{Seq: 50, Position: at, Tables: []*manifest.Table{table}}, table
}

func TestFirstRowsFromBeforeADifferenceCoverNoLaterTransaction(t *testing.T) {
	m, table := checkpointOf(&row.Schema{})
	table.State.Phase = lifecycle.Comparing
	table.Read = &manifest.Read{DifferenceAfter: 10}
	earlier := m.Position
	earlier.Offset = 500
	var d delivery
	if d.start(m, table); d.Seq != 10 || d.passes(earlier, m.Lineage) {
		t.Errorf("the delivery starts at %d, and counts all up to %s as delivered", d.Seq, d.Through)
	}
}

func TestARolledBaseRestartsOnlyTheFirstRowsOfAKeylessTable(t *testing.T) {
	for restarts, schema := range map[bool]*row.Schema{true: {}, false: {Columns: []row.Column{{ID: 1}}, Key: []int{0}}} {
		m, table := checkpointOf(schema)
		var d delivery
		if d.start(m, table); whyNotResumable(&d, m, table, &window{}) != "" {
			t.Error("a delivery cannot be resumed as soon as it starts")
		}
		table.History.Bases = append(table.History.Bases, manifest.Base{Seq: 40, ReplayAfter: 40})
		if reason := whyNotResumable(&d, m, table, &window{}); (reason != "") != restarts {
			t.Errorf("with the key %v, the reason to restart is %q", schema.Key, reason)
		}
	}
}
