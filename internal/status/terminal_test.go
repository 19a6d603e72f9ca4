package status

import (
	"strings"
	"testing"
)

func TestTerminalLosesNoLineAmongBars(t *testing.T) {
	var screen strings.Builder
	terminal := NewTerminal(&screen)
	report := &Report{Phase: CatchingUp, LagSeconds: 600, Tables: map[string]Table{"shop.orders": {State: TableReading, RowsExpected: 90000}}}
	terminal.show(tasksOf(report))
	report.LagSeconds, report.Tables["shop.orders"] = 300, Table{State: TableReading, RowsRead: 3000, RowsExpected: 90000}
	terminal.show(tasksOf(report))
	_, _ = terminal.Write([]byte("among the bars\n"))
	terminal.show(nil)
	_, _ = terminal.Write([]byte("after them\n"))
	for _, want := range []string{"0 of 1 tables", "5m0s behind", "3,000 rows", " left", "among the bars\n", "after them\n"} {
		if !strings.Contains(screen.String(), want) {
			t.Errorf("%q is missing from %q", want, screen.String())
		}
	}
}
