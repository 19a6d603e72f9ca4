package status

import (
	"slices"
	"testing"
	"time"

	"daybook/internal/calendar"
	"daybook/internal/manifest"
)

func TestVerdictOnYesterday(t *testing.T) {
	days, err := calendar.New(calendar.Options{Grace: 5 * time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	const before, yesterday, today = "2020-06-13", "2020-06-14", "2020-06-15"
	receipt := func(day string, exact bool) []*manifest.Receipt {
		return []*manifest.Receipt{{Day: day, Tables: map[string]manifest.Partition{"orders": {Exact: exact}}}}
	}
	for _, c := range []struct {
		minutes  int // since midnight
		report   Report
		receipts []*manifest.Receipt
		want     string
	}{
		{600, Report{Phase: FirstRead}, nil, "No day is published yet"},
		{600, Report{OpenDay: today}, nil, "No day is published yet"},
		{2, Report{OpenDay: yesterday, LastClosedDay: before}, receipt(before, true), "Yesterday is not due yet"},
		{2, Report{OpenDay: before}, nil, "Yesterday is not ready"},
		{6, Report{OpenDay: today, ClosingDay: yesterday}, nil, "Yesterday is being published"},
		{60, Report{OpenDay: today, ClosingDay: yesterday}, nil, "Yesterday is not ready"},
		{60, Report{Phase: Standby, LastClosedDay: before}, receipt(before, true), "Yesterday is not ready"},
		{60, Report{OpenDay: today, LastClosedDay: yesterday}, receipt(yesterday, false), "Yesterday has 1 inexact table"},
		{60, Report{OpenDay: today, LastClosedDay: yesterday}, receipt(yesterday, true), "Yesterday is ready"},
	} {
		now := days.Start(today).Add(time.Duration(c.minutes) * time.Minute)
		got := NewMonitor(Options{Calendar: func() *calendar.Calendar { return days }}).verdict(&view{Report: &c.report, now: now, receipts: c.receipts, listed: true})
		if got.Headline != c.want {
			t.Errorf("at %s with %+v: %q, want %q", now, c.report, got.Headline, c.want)
		}
	}
}

func TestThePageKeepsTheBackticksOfSQL(t *testing.T) {
	got := pieces("GRANT SELECT ON `my shop`.* TO x; then `daybook reread 'a b'` fixes it")
	want := []piece{{Text: "GRANT SELECT ON `my shop`.* TO x; then "}, {Text: "daybook reread 'a b'", IsCommand: true}, {Text: " fixes it"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
