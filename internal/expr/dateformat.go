package expr

import (
	"strconv"
	"strings"
	"time"

	"daybook/internal/row"
)

// The letters after % that need a month, that need a whole date, and that are not supported.
const (
	monthLetters = "Mb"
	dayLetters   = "Waw"
	weekLetters  = "UuVvXx"
)

func (b *builder) dateFormat(args []*node) *node {
	a := b.date(args[0])
	format, ok := literalText(args[1])
	if !ok || format == "" || args[1].isBinary() {
		return b.refuse("the format is empty or not fixed: quote one, such as '%%Y-%%m-%%d'")
	}
	var needsMonth, needsDay bool
	for i := 0; i < len(format)-1; i++ {
		if format[i] == '%' {
			i++
			letter := format[i : i+1]
			if strings.Contains(weekLetters, letter) {
				return b.refuse("week numbers (%%%s) are not supported: subtract INTERVAL WEEKDAY(...) DAY to get the week's Monday", letter)
			}
			needsMonth, needsDay = needsMonth || strings.Contains(monthLetters, letter), needsDay || strings.Contains(dayLetters, letter)
		}
	}
	if args[1].coercibility != coercible {
		return b.refuse("the format has a collation of its own: put COLLATE after the call")
	}
	return unary(args[1].shape, a, func(out, x *value) *value {
		c := row.Unpack(x.int)
		if needsMonth && c.Month == 0 || needsDay && c.Month == 0 && c.Year == 0 {
			return nil
		}
		return out.setText(appendFormatted(out.text[:0], format, c))
	})
}

func appendFormatted(dst []byte, format string, c row.Civil) []byte {
	for i := 0; i < len(format); i++ {
		if format[i] == '%' && i+1 < len(format) {
			i++
			dst = appendPart(dst, format[i], c)
		} else {
			dst = append(dst, format[i])
		}
	}
	return dst
}

func appendPart(dst []byte, letter byte, c row.Civil) []byte {
	switch letter {
	case 'Y':
		return appendPadded(dst, c.Year, 4)
	case 'y':
		return appendPadded(dst, c.Year%100, 2)
	case 'm':
		return appendPadded(dst, c.Month, 2)
	case 'c':
		return appendPadded(dst, c.Month, 1)
	case 'M':
		return append(dst, time.Month(c.Month).String()...)
	case 'b':
		return append(dst, time.Month(c.Month).String()[:3]...)
	case 'd':
		return appendPadded(dst, c.Day, 2)
	case 'e':
		return appendPadded(dst, c.Day, 1)
	case 'D':
		suffix := "th"
		if c.Day/10 != 1 && c.Day%10 <= 3 {
			suffix = [...]string{"th", "st", "nd", "rd"}[c.Day%10]
		}
		return append(appendPadded(dst, c.Day, 1), suffix...)
	case 'j':
		return appendPadded(dst, dayOfYear(c), 3)
	case 'w':
		return appendPadded(dst, (weekday(c)+1)%7, 1)
	case 'W':
		return append(dst, time.Weekday((weekday(c)+1)%7).String()...)
	case 'a':
		return append(dst, time.Weekday((weekday(c) + 1) % 7).String()[:3]...)
	case 'H':
		return appendPadded(dst, c.Hour, 2)
	case 'k':
		return appendPadded(dst, c.Hour, 1)
	case 'h', 'I':
		return appendPadded(dst, (c.Hour+11)%12+1, 2)
	case 'l':
		return appendPadded(dst, (c.Hour+11)%12+1, 1)
	case 'p':
		return append(dst, "AP"[c.Hour/12], 'M')
	case 'i':
		return appendPadded(dst, c.Minute, 2)
	case 's', 'S':
		return appendPadded(dst, c.Second, 2)
	case 'f':
		return appendPadded(dst, c.Micro, 6)
	case 'T':
		return appendFormatted(dst, "%H:%i:%s", c)
	case 'r':
		return appendFormatted(dst, "%h:%i:%s %p", c)
	}
	return append(dst, letter)
}

func appendPadded(dst []byte, n, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], int64(n), 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
