package verify

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	// listedRows is how many distinct differing rows are printed for a table, and listedRunes how much of each.
	listedRows  = 200
	listedRunes = 1000
)

// differences counts the rows that only one side has. It keeps those that sort first, so that the two versions of
// a row are listed together.
type differences struct {
	delimiter            string
	columns              int
	onlyOurs, onlyTheirs int64
	first                []difference
	unlisted             int64
}

type difference struct {
	line  string
	count int64
}

func (d *differences) add(line string, count int64) {
	if count > 0 {
		d.onlyOurs += count
	} else {
		d.onlyTheirs -= count
	}
	at, _ := slices.BinarySearchFunc(d.first, line, func(d difference, line string) int { return strings.Compare(d.line, line) })
	if at < listedRows {
		d.first = slices.Insert(d.first, at, difference{d.shown(line, count), count})
	}
	if at == listedRows || len(d.first) > listedRows {
		d.first, d.unlisted = d.first[:listedRows], d.unlisted+1
	}
}

// shown is what is printed of a line. The other tool's surplus fields may be columns that the config leaves out.
func (d *differences) shown(line string, count int64) string {
	if fields := strings.Count(line, d.delimiter) + 1; count < 0 && fields > d.columns {
		first, _, _ := strings.Cut(line, d.delimiter)
		line = fmt.Sprintf("%s%s... (%d fields, not %d)", first, d.delimiter, fields, d.columns)
	}
	return fmt.Sprintf("%.*s", listedRunes, line)
}

func (d *differences) list() string {
	var text strings.Builder
	for _, row := range d.first {
		side, count := "only in Daybook:  ", row.count
		if count < 0 {
			side, count = "only in the files:", -count
		}
		if fmt.Fprintf(&text, "  %s %s", side, printable(row.line)); count > 1 {
			fmt.Fprintf(&text, " (%d times)", count)
		}
		text.WriteByte('\n')
	}
	if d.unlisted > 0 {
		fmt.Fprintf(&text, "  and %d more\n", d.unlisted)
	}
	return text.String()
}

// printable spells out what a terminal would act on, but for tabs.
func printable(line string) string {
	var text strings.Builder
	for _, r := range line {
		if r != '\t' && unicode.IsControl(r) {
			fmt.Fprintf(&text, `\x%02x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}
