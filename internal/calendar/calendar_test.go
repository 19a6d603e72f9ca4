package calendar

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"daybook/internal/row"
	"daybook/test/helpers/seed"
)

func calendarOf(t *testing.T, zone string, o Options) *Calendar {
	t.Helper()
	var err error
	if o.Zone, err = LoadZone(zone); err != nil {
		t.Fatal(err)
	}
	c, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDaysAroundChangesOfTheClocks(t *testing.T) {
	const halfPastTwo, halfPastOne, quarter = 150 * time.Minute, 90 * time.Minute, 15 * time.Minute
	for _, c := range []struct {
		zone              string
		dayStarts, period time.Duration
		day, next         Day
		start             string
		length            time.Duration
	}{
		{"Asia/Shanghai", 0, 0, "2020-06-14", "2020-06-15", "2020-06-13 16:00:00", 24 * time.Hour},
		{"America/New_York", 0, 0, "2021-03-14", "2021-03-15", "2021-03-14 05:00:00", 23 * time.Hour},
		{"America/New_York", 0, 0, "2021-11-07", "2021-11-08", "2021-11-07 04:00:00", 25 * time.Hour},
		{"America/New_York", halfPastTwo, 0, "2021-03-14", "2021-03-15", "2021-03-14 07:00:00", 23*time.Hour + 30*time.Minute},
		{"America/New_York", halfPastOne, 0, "2021-11-07", "2021-11-08", "2021-11-07 05:30:00", 25 * time.Hour},
		{"America/New_York", 0, quarter, "2021-03-14T0145", "2021-03-14T0300", "2021-03-14 06:45:00", quarter},
		{"America/New_York", 0, quarter, "2021-11-07T0145", "2021-11-07T0200", "2021-11-07 05:45:00", time.Hour + quarter},
		{"America/New_York", 0, 0, "2040-12-31", "2041-01-01", "2040-12-31 05:00:00", 24 * time.Hour},
		{"America/Sao_Paulo", 0, 0, "2018-11-04", "2018-11-05", "2018-11-04 03:00:00", 23 * time.Hour},
		{"Pacific/Apia", 0, 0, "2011-12-29", "2011-12-31", "2011-12-29 10:00:00", 24 * time.Hour},
		{"UTC", 4*time.Hour + 30*time.Second, 6 * time.Hour, "2020-06-14T2200", "2020-06-15T0400", "2020-06-14 22:00:30", 6 * time.Hour},
	} {
		days := calendarOf(t, c.zone, Options{DayStarts: c.dayStarts, Period: c.period})
		start := days.Start(c.day)
		got := fmt.Sprint(start.UTC().Format(time.DateTime), days.End(c.day).Sub(start), days.Next(c.day))
		if want := fmt.Sprint(c.start, c.length, c.next); got != want {
			t.Errorf("%s %s: got %s, want %s", c.zone, c.day, got, want)
		}
	}
}

func TestDaysTileTime(t *testing.T) {
	rng := seed.Rand(t)
	periods := []time.Duration{time.Minute, 15 * time.Minute, 45 * time.Minute, time.Hour, 8 * time.Hour, wholeDay, wholeDay}
	for _, zone := range []string{"Europe/London", "America/Havana", "America/Sao_Paulo", "America/St_Johns",
		"Australia/Lord_Howe", "Pacific/Apia", "Pacific/Kwajalein", "Africa/Casablanca", "Antarctica/Troll", "STD6DST,M3.2.0,M11.1.0"} {
		location, _ := LoadZone(zone)
		for change := time.Date(1990, 1, 1, 0, 0, 0, 0, location); change.Year() < 2046; {
			if _, change = change.Add(2 * wholeDay).ZoneBounds(); change.IsZero() {
				break
			}
			c := calendarOf(t, zone, Options{
				DayStarts: time.Duration(rng.IntN(2)*rng.IntN(96)*900+rng.IntN(2)*rng.IntN(900)) * time.Second,
				Period:    periods[rng.IntN(len(periods))],
				Grace:     time.Duration(rng.IntN(7200)) * time.Second,
			})
			reach := max(2*c.period, 70*time.Minute)
			for day := c.At(change.Add(-reach)); c.Start(day).Before(change.Add(reach)); day = c.Next(day) {
				if wrong := checkDay(c, day, rng); wrong != "" {
					t.Fatalf("%s from %v by %v: %s: %s", zone, c.dayStarts, c.period, day, wrong)
				}
			}
		}
	}
}

func checkDay(c *Calendar, day Day, rng *rand.Rand) string {
	start, end, next := c.Start(day), c.End(day), c.Next(day)
	switch parsed, err := c.Parse(string(day)); {
	case err != nil || parsed != day:
		return fmt.Sprint("does not parse: ", err)
	case !start.Before(end) || !c.Start(next).Equal(end):
		return "is empty or does not meet the next"
	case next <= day || c.Previous(next) != day:
		return "is out of order"
	case c.At(start) != day || c.At(end.Add(-1)) != day || c.At(start.Add(time.Duration(rng.Int64N(int64(end.Sub(start)))))) != day:
		return "does not hold its own instants"
	case c.OpenAt(c.Cut(day).Add(-1)) != day || c.OpenAt(c.Cut(day)) != next:
		return "is not open until its cut"
	}
	for _, kind := range []row.Kind{row.Date, row.DateTime, row.Timestamp} {
		first, end := c.Span(day, kind)
		if following, _ := c.Span(next, kind); first > end || following != end {
			return "has a span that does not meet the next, for " + kind.String()
		}
	}
	return ""
}

func TestSpan(t *testing.T) {
	pack := func(day, hour int) int64 { return row.Civil{Year: 2020, Month: 6, Day: day, Hour: hour}.Pack() }
	daily := calendarOf(t, "+08:00", Options{DayStarts: 4 * time.Hour})
	hourly := calendarOf(t, "UTC", Options{Period: time.Hour})
	for _, c := range []struct {
		calendar   *Calendar
		day        Day
		kind       row.Kind
		first, end int64
	}{
		{daily, "2020-06-14", row.Date, pack(14, 0), pack(15, 0)},
		{daily, "2020-06-14", row.DateTime, pack(14, 4), pack(15, 4)},
		{daily, "2020-06-14", row.Timestamp, 1592078400e6, 1592164800e6},
		{hourly, "2020-06-14T0000", row.Date, pack(14, 0), pack(15, 0)},
		{hourly, "2020-06-14T0100", row.Date, pack(15, 0), pack(15, 0)},
		{hourly, "1970-01-01T0000", row.Timestamp, 1, 3600e6},
	} {
		if first, end := c.calendar.Span(c.day, c.kind); first != c.first || end != c.end {
			t.Errorf("%s of %s: got %d to %d, want %d to %d", c.kind, c.day, first, end, c.first, c.end)
		}
	}
}

func TestParseExplainsRefusals(t *testing.T) {
	daily, hourly := calendarOf(t, "Pacific/Apia", Options{}), calendarOf(t, "America/New_York", Options{Period: time.Hour})
	for _, c := range []struct {
		calendar   *Calendar
		text, want string
	}{
		{daily, "2020-6-14", "like 2020-06-14"},
		{daily, "2021-02-29", "not a day"},
		{daily, "2020-06-14T0900", "not a day"},
		{daily, "2011-12-30", "the next is 2011-12-31"},
		{hourly, "2020-06-14", "like 2020-06-14T0900"},
		{hourly, "2020-06-14T0915", "is in 2020-06-14T0900"},
		{hourly, "2021-03-14T0200", "the next is 2021-03-14T0300"},
	} {
		if _, err := c.calendar.Parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestNewRefusesOptions(t *testing.T) {
	for _, o := range []Options{{Period: 7 * time.Hour}, {Period: 30 * time.Second}, {Period: 48 * time.Hour},
		{Period: -time.Hour}, {DayStarts: wholeDay}, {Grace: -1}} {
		if _, err := New(o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}

func TestLoadZone(t *testing.T) {
	for name, hours := range map[string]float64{"Asia/Shanghai": 8, "america/new_york": -5, "utc": 0, "Z": 0, "PRC": 8,
		"+08:00": 8, "GMT+8": 8, "utc-3:30": -3.5, "+0545": 5.75, "Etc/GMT-8": 8,
		"right/Asia/Tokyo": 9, "CST6CDT,M3.2.0,M11.1.0": -6, "ACST-9:30ACDT,M10.1.0,M4.1.0/3": 10.5} {
		zone, err := LoadZone(name)
		if err != nil {
			t.Fatal(name, err)
		}
		if _, offset := time.Date(2020, 1, 1, 0, 0, 0, 0, zone).Zone(); float64(offset) != hours*3600 {
			t.Errorf("%s is %d seconds east", name, offset)
		}
		if again, err := LoadZone(zone.String()); err != nil || again.String() != zone.String() {
			t.Errorf("%s does not load again as %s: %v", name, zone, err)
		}
	}
	for _, name := range []string{"", "Local", "SYSTEM", "CST", "+15:00", "8", "Asia/Beijing", "../UTC", "posix/localtime", "CST6CDT,M3.2.0", "a,b"} {
		if _, err := LoadZone(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
