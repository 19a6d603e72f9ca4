package expr

import (
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"daybook/internal/row"
)

// span is the length of a unit, in months or in microseconds.
type span struct{ months, micros int64 }

var spans = map[ast.TimeUnitType]span{
	ast.TimeUnitMicrosecond: {micros: 1},
	ast.TimeUnitSecond:      {micros: microsPerSecond},
	ast.TimeUnitMinute:      {micros: 60 * microsPerSecond},
	ast.TimeUnitHour:        {micros: 3600 * microsPerSecond},
	ast.TimeUnitDay:         {micros: microsPerDay},
	ast.TimeUnitWeek:        {micros: 7 * microsPerDay},
	ast.TimeUnitMonth:       {months: 1},
	ast.TimeUnitQuarter:     {months: 3},
	ast.TimeUnitYear:        {months: 12},
}

func (b *builder) span(unit ast.TimeUnitType) span {
	s, ok := spans[unit]
	if !ok {
		b.refuse("this unit is not supported: use MICROSECOND, SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER or YEAR")
	}
	return s
}

// addInterval makes DATE_ADD where sign is 1, and DATE_SUB where it is -1.
func (b *builder) addInterval(a, amount *node, unit span, sign int64) *node {
	if a.kind == textKind {
		return b.refuse("an interval cannot be added to text: use a date column, or write DATE '2020-06-14'")
	}
	a = withoutZeros(b.date(a))
	s := shape{kind: a.kind, quirk: a.quirk, scale: a.scale}
	if unit.micros%microsPerDay != 0 {
		s.kind = dateTimeKind
	}
	if unit.micros == 1 {
		s.scale = 6
	}
	return binary(s, a, b.count(spelledInteger(amount, true)), func(out, x, n *value) *value {
		c, count := row.Unpack(x.int), n.int*sign
		if unit.months == 0 {
			if max(count, -count) > (lastDay+1)*microsPerDay/unit.micros {
				return nil
			}
			return out.setLater(c, count*unit.micros)
		}
		const monthsInEra = 10000 * 12
		month := int64(c.Year*12+c.Month-1) + min(max(count, -monthsInEra), monthsInEra)*unit.months
		if month < 0 || month >= monthsInEra {
			return nil
		}
		c.Year, c.Month = int(month/12), int(month%12)+1
		c.Day = min(c.Day, daysInMonth(c.Year, c.Month))
		return out.setInt(c.Pack())
	})
}

// setLater gives NULL beyond the calendar, and like MySQL the zero date for a day of the year 0.
func (v *value) setLater(c row.Civil, micros int64) *value {
	micros += microsOfEra(c)
	if hasZeroPart(c) || micros < 0 || micros/microsPerDay > lastDay {
		return nil
	}
	if c = row.CivilOf(time.UnixMicro(micros - epochDay*microsPerDay).UTC()); c.Year <= 0 {
		c.Year, c.Month, c.Day = 0, 0, 0
	}
	return v.setInt(c.Pack())
}

// difference makes TIMESTAMPDIFF: the whole units from one date to another.
func (b *builder) difference(from, to *node, unit span) *node {
	return binary(integer(intDigits), withoutZeros(b.date(from)), withoutZeros(b.date(to)), func(out, x, y *value) *value {
		first, last, sign := row.Unpack(min(x.int, y.int)), row.Unpack(max(x.int, y.int)), int64(1)
		if y.int < x.int {
			sign = -1
		}
		if unit.months == 0 {
			return out.setInt(sign * (microsOfEra(last) - microsOfEra(first)) / unit.micros)
		}
		months := int64((last.Year-first.Year)*12 + last.Month - first.Month)
		if last.Year, last.Month = first.Year, first.Month; last.Pack() < first.Pack() {
			months--
		}
		return out.setInt(sign * months / unit.months)
	})
}

func (b *builder) dateDiff(args []*node) *node {
	days := b.difference(b.dateOf(args[1]), b.dateOf(args[0]), spans[ast.TimeUnitDay])
	return days.as(integer(7))
}
