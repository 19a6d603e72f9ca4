package calendar

import (
	_ "embed" // for the list of zones
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
)

// The range of a TIMESTAMP, in seconds since 1970.
const (
	FirstTimestamp = 1
	LastTimestamp  = math.MaxInt32
)

// leapSeconds is more than all leap seconds so far. A zone under right/ counts them in the times of its changes.
const leapSeconds = 60

// zoneNames has a name for each history of the clocks since 1970, from the tz database's zone1970.tab. Of zones
// with the same history the earliest in the list is taken, so the familiar ones come first. The last are names whose
// history depends on the database's release.
//
//go:embed zones.txt
var zoneNames string

// Change says that from one second on, the clocks are so many seconds east of Greenwich.
type Change struct {
	At     int64
	Offset int
}

// Clocks are the changes of a zone's offset over the range of a TIMESTAMP, in order. The first is at FirstTimestamp.
type Clocks []Change

// Hints are what a server calls its zone. They only choose among the names that agree with its clocks.
type Hints struct {
	// Name is the zone's own, if it has one. Abbreviation, such as JST, is that of a system's zone.
	Name, Abbreviation string
}

// Identify gives a name for LoadZone whose zone agrees with the clocks at every second. Failing that, it gives one
// that agrees until a year from now: what lies beyond is a forecast, which each release of the tz database may change.
func (c Clocks) Identify(hints Hints, now time.Time) (string, error) {
	if len(c) == 1 && c[0].Offset == 0 {
		return "UTC", nil
	}
	var longest, nearest *agreement
	for _, name := range c.candidates(hints) {
		zone, err := LoadZone(name)
		if err != nil {
			continue
		}
		var slack int64
		if strings.HasPrefix(strings.ToLower(hints.Name), "right/") {
			slack = leapSeconds
		}
		found := c.compare(zone, slack)
		if found.secondsApart == 0 {
			return zone.String(), nil
		}
		if longest == nil || found.until > longest.until {
			longest = found
		}
		if nearest == nil || found.secondsApart < nearest.secondsApart {
			nearest = found
		}
	}
	if longest != nil && longest.until > now.AddDate(1, 0, 0).Unix() {
		return longest.zone.String(), nil
	}
	if nearest == nil || nearest.secondsApart > LastTimestamp/2 {
		return "", errors.New("no known zone is like it")
	}
	return "", fmt.Errorf("the nearest known zone is %s, which first differs from it at %s UTC",
		nearest.zone, time.Unix(nearest.until, 0).UTC().Format(time.DateTime))
}

// candidates lists the names to try, the best first.
func (c Clocks) candidates(hints Hints) []string {
	names := []string{hints.Name}
	if len(c) > 1 {
		names = append(names, strings.Fields(zoneNames)...)
		return append(names, c.posixRule())
	}
	// Many places share an offset that never changes, so one is named only if its abbreviation is a word that fits.
	isWord := strings.ContainsFunc(hints.Abbreviation, unicode.IsLetter)
	for name := range strings.FieldsSeq(zoneNames) {
		if isWord && abbreviationOf(name) == hints.Abbreviation {
			names = append(names, name)
		}
	}
	return append(names, time.Unix(0, 0).In(time.FixedZone("", c[0].Offset)).Format("-07:00"))
}

func abbreviationOf(name string) string {
	zone, err := LoadZone(name)
	if err != nil {
		return ""
	}
	abbreviation, _ := time.Unix(LastTimestamp, 0).In(zone).Zone()
	return abbreviation
}

// agreement says how well a zone fits some clocks.
type agreement struct {
	zone *time.Location
	// secondsApart is for how long they differ in all, and until is the first such second.
	secondsApart, until int64
}

// compare walks through the changes of both. It overlooks a difference that lasts no longer than slack.
func (c Clocks) compare(zone *time.Location, slack int64) *agreement {
	found := &agreement{zone: zone, until: math.MaxInt64}
	for i, change := range c {
		end := int64(LastTimestamp) + 1
		if i+1 < len(c) {
			end = c[i+1].At
		}
		for at := change.At; at < end; {
			offset, until := offsetAt(zone, at)
			until = min(until, end)
			if offset != change.Offset && until-at > slack {
				found.secondsApart += until - at
				found.until = min(found.until, at)
			}
			at = until
		}
	}
	return found
}

// offsetAt gives a zone's offset at a second, and a later second before which it does not change.
func offsetAt(zone *time.Location, at int64) (offset int, until int64) {
	t := time.Unix(at, 0).In(zone)
	_, offset = t.Zone()
	_, end := t.ZoneBounds()
	switch {
	case end.IsZero():
		return offset, math.MaxInt64
	case !end.After(t): // as on the last day of a leap year under a recurring rule
		return offset, at + 3600
	}
	return offset, end.Unix()
}
