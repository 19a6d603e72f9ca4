package calendar

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"
)

// posixZone makes a zone of a rule in the form of the TZ variable. Go reads such a rule only as the footer of a
// zone file (RFC 8536), so it is given a file that has nothing else.
func posixZone(rule string) (*time.Location, error) {
	block := append([]byte("TZif2"), make([]byte, 15)...)
	// The counts are of UT flags, standard flags, leap seconds, transitions, time types and bytes of names.
	for _, count := range []uint32{0, 0, 0, 0, 1, 1} {
		block = binary.BigEndian.AppendUint32(block, count)
	}
	// The one time type is UTC with an empty name.
	block = append(block, make([]byte, 6+1)...)

	zone, err := time.LoadLocationFromTZData(rule, slices.Concat(block, block, []byte("\n"+rule+"\n")))
	if err != nil {
		return nil, err
	}
	// Go passes over a footer that it cannot parse, which leaves the empty name.
	abbreviation, _ := time.Unix(0, 0).In(zone).Zone()
	if abbreviation == "" {
		return nil, errors.New("not a valid POSIX rule: write it like CST6CDT,M3.2.0,M11.1.0, or use an IANA name such as America/Chicago")
	}
	return zone, nil
}

// posixRule gives the rule by which the clocks go to and fro each year, or "" if they follow none. It is a guess
// that the caller must check.
func (c Clocks) posixRule() string {
	if len(c) < 3 {
		return ""
	}
	standard := min(c[0].Offset, c[1].Offset)
	summer := max(c[0].Offset, c[1].Offset)
	// A rule gives the time of each change as the clocks show it just before.
	var starts, ends []time.Time
	for _, change := range c[1:] {
		if change.Offset == summer {
			starts = append(starts, time.Unix(change.At+int64(standard), 0).UTC())
		} else {
			ends = append(ends, time.Unix(change.At+int64(summer), 0).UTC())
		}
	}
	start := yearlyDate(starts)
	end := yearlyDate(ends)
	if start == "" || end == "" {
		return ""
	}
	// POSIX counts offsets west of Greenwich, and takes summer time for one hour ahead unless it is told.
	rule := "STD" + posixTime(-standard) + "DST"
	if summer-standard != 3600 {
		rule += posixTime(-summer)
	}
	return rule + "," + start + "," + end
}

// dateForms are the ways in which a rule can name a day of the year.
var dateForms = []func(day time.Time) string{
	func(day time.Time) string { // as in the second Sunday of March
		return fmt.Sprintf("M%d.%d.%d", day.Month(), (day.Day()+6)/7, day.Weekday())
	},
	func(day time.Time) string { // as in the last Sunday of March
		if day.AddDate(0, 0, 7).Month() == day.Month() {
			return ""
		}
		return fmt.Sprintf("M%d.5.%d", day.Month(), day.Weekday())
	},
	func(day time.Time) string { // the day's number in a year that has no leap day
		return fmt.Sprintf("J%d", time.Date(2001, day.Month(), day.Day(), 0, 0, 0, 0, time.UTC).YearDay())
	},
	func(day time.Time) string { // the days since New Year
		return fmt.Sprint(day.YearDay() - 1)
	},
}

// yearlyDate gives the one date and time of a rule that names all these readings, or "".
func yearlyDate(readings []time.Time) string {
	if len(readings) == 0 {
		return ""
	}
	// A rule's time may lie up to a week from its day, as in 26:00 on the fourth Thursday.
	for _, daysLater := range []int{0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6} {
		for _, form := range dateForms {
			describe := func(reading time.Time) string {
				day := reading.Truncate(wholeDay).AddDate(0, 0, -daysLater)
				date := form(day)
				clock := reading.Sub(day)
				if date == "" || clock == 2*time.Hour {
					return date
				}
				return date + "/" + posixTime(int(clock.Seconds()))
			}
			first := describe(readings[0])
			differs := func(reading time.Time) bool { return describe(reading) != first }
			if first != "" && !slices.ContainsFunc(readings, differs) {
				return first
			}
		}
	}
	return ""
}

// posixTime spells seconds as hours, with minutes and seconds only where there are some.
func posixTime(seconds int) string {
	switch {
	case seconds < 0:
		return "-" + posixTime(-seconds)
	case seconds%3600 == 0:
		return fmt.Sprint(seconds / 3600)
	case seconds%60 == 0:
		return fmt.Sprintf("%d:%02d", seconds/3600, seconds/60%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
