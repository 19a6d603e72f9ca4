package calendar

import (
	"slices"
	"strings"
	"testing"
	"time"
)

var identifiedAt = time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)

// clocksOf gives the changes that a server in this zone would show.
func clocksOf(t *testing.T, name string) Clocks {
	t.Helper()
	zone, err := LoadZone(name)
	if err != nil {
		t.Fatal(name, err)
	}
	var clocks Clocks
	for at := int64(FirstTimestamp); at <= LastTimestamp; {
		offset, until := offsetAt(zone, at)
		if len(clocks) == 0 || clocks[len(clocks)-1].Offset != offset {
			clocks = append(clocks, Change{at, offset})
		}
		at = until
	}
	return clocks
}

func TestEveryListedZoneLoadsUnderItsOwnName(t *testing.T) {
	for name := range strings.FieldsSeq(zoneNames) {
		zone, err := LoadZone(name)
		if err != nil || zone.String() != name {
			t.Errorf("%s gives %v, %v", name, zone, err)
		}
	}
}

func TestIdentifyPrefersFamiliarNames(t *testing.T) {
	for _, c := range []struct {
		zone  string
		hints Hints
		want  string
	}{
		{"PRC", Hints{Abbreviation: "CST"}, "Asia/Shanghai"},
		{"US/Central", Hints{Abbreviation: "CST"}, "America/Chicago"},
		{"Europe/Oslo", Hints{}, "Europe/Berlin"},
		{"Australia/Lord_Howe", Hints{}, "Australia/Lord_Howe"},
		{"Africa/Casablanca", Hints{}, "Africa/Casablanca"},
		{"Africa/Monrovia", Hints{}, "Africa/Monrovia"},
		{"Asia/Calcutta", Hints{Abbreviation: "IST"}, "Asia/Kolkata"},
		{"+08:00", Hints{Abbreviation: "CST"}, "+08:00"},
		{"+04:00", Hints{Abbreviation: "+04"}, "+04:00"},
		{"Etc/UTC", Hints{Name: "Etc/UTC"}, "UTC"},
		{"CET", Hints{Name: "posix/CET"}, "CET"},
		{"EST", Hints{Name: "EST"}, "EST"},
		{"Asia/Shanghai", Hints{Name: "Europe/Paris"}, "Asia/Shanghai"},
		{"CST6CDT,M3.2.0,M11.1.0", Hints{}, "STD6DST,M3.2.0,M11.1.0"},
		{"<+1030>-10:30<+11>-11,M10.1.0,M4.1.0", Hints{}, "STD-10:30DST-11,M10.1.0,M4.1.0"},
		{"IST-2IDT,M3.4.4/26,M10.5.0", Hints{}, "STD-2DST,M3.4.4/26,M10.5.0"},
		{"<-02>2<-01>,M3.5.0/-1,M10.5.0/0", Hints{}, "STD2DST,M3.5.0/-1,M10.5.0/0"},
		{"AAA-3:30BBB,J79/24,263/1:30", Hints{}, "STD-3:30DST,J80/0,263/1:30"},
	} {
		got, err := clocksOf(t, c.zone).Identify(c.hints, identifiedAt)
		if got != c.want || err != nil {
			t.Errorf("%s with %+v is %q (%v), want %q", c.zone, c.hints, got, err, c.want)
		}
	}
}

func TestIdentifyOverlooksOnlyForecastsAndLeapSeconds(t *testing.T) {
	chicago := clocksOf(t, "America/Chicago")
	until := func(year int) Clocks {
		return slices.DeleteFunc(slices.Clone(chicago), func(c Change) bool { return time.Unix(c.At, 0).Year() >= year })
	}
	if got, err := until(2030).Identify(Hints{}, identifiedAt); got != "America/Chicago" || err != nil {
		t.Errorf("with another forecast it is %q, %v", got, err)
	}

	late := slices.Clone(chicago)
	late[20].At += 27
	if got, err := late.Identify(Hints{Name: "right/America/Chicago"}, identifiedAt); got != "America/Chicago" || err != nil {
		t.Errorf("with leap seconds it is %q, %v", got, err)
	}
	for name, clocks := range map[string]Clocks{"another past": late, "another present": until(2024)} {
		got, err := clocks.Identify(Hints{Name: "America/Chicago"}, identifiedAt)
		if err == nil || !strings.Contains(err.Error(), "nearest known zone is America/Chicago") {
			t.Errorf("with %s it is %q, %v", name, got, err)
		}
	}
	if got, err := (Clocks{{FirstTimestamp, 3601}}).Identify(Hints{}, identifiedAt); err == nil {
		t.Errorf("an offset with seconds is %q", got)
	}
}
