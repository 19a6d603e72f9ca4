package row

import "time"

// Civil is a wall-clock reading as MySQL stores it. Its month and day may be zero or impossible.
type Civil struct {
	Year, Month, Day, Hour, Minute, Second, Micro int
}

// CivilOf reads the wall clock of t in t's own zone.
func CivilOf(t time.Time) Civil {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return Civil{year, int(month), day, hour, minute, second, t.Nanosecond() / 1000}
}

// Pack gives MySQL's own packed form, which orders as the readings do.
func (c Civil) Pack() int64 {
	date := int64(c.Year*13+c.Month)<<5 | int64(c.Day)
	clock := int64(c.Hour<<12 | c.Minute<<6 | c.Second)
	return (date<<17|clock)<<24 | int64(c.Micro)
}

// Unpack is the inverse of Civil.Pack.
func Unpack(packed int64) Civil {
	clock, date := int(packed>>24&(1<<17-1)), int(packed>>41)
	return Civil{date >> 5 / 13, date >> 5 % 13, date & 31, clock >> 12, clock >> 6 & 63, clock & 63, int(packed & (1<<24 - 1))}
}

// Valid reports whether the date exists in the proleptic Gregorian calendar.
func (c Civil) Valid() bool {
	if c.Month < 1 || c.Month > 12 || c.Day < 1 {
		return false
	}
	return c.Day <= 28 || c.In(time.UTC).Day() == c.Day
}

// In is the instant at which the clocks of a zone show c.
func (c Civil) In(zone *time.Location) time.Time {
	return time.Date(c.Year, time.Month(c.Month), c.Day, c.Hour, c.Minute, c.Second, c.Micro*1000, zone)
}
