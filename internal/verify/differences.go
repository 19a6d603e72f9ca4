package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"daybook/router"
)

const (
	// listedRows is how many distinct differing rows are printed for a table, and listedRunes how much of each.
	listedRows  = 200
	listedRunes = 1000
)

// withheld stands for a field that may be a hidden column's.
const withheld = "?"

// differences counts the rows that only one side has. It keeps those that sort first, so that the two versions of
// a row are listed together.
type differences struct {
	onlyOurs, onlyTheirs int64
	first                []difference
	unlisted             int64
}

type difference struct {
	// start is as much of the key as is printed, and digest stands for all of it.
	start  string
	digest [sha256.Size]byte
	// count is negative for a row of theirs.
	count int64
}

func (d *differences) add(key string, count int64) {
	if count > 0 {
		d.onlyOurs += count
	} else {
		d.onlyTheirs -= count
	}
	at, _ := slices.BinarySearchFunc(d.first, key, func(d difference, key string) int { return strings.Compare(d.start, key) })
	if at < listedRows {
		start := fmt.Sprintf("%.*s", listedRunes, strings.TrimSuffix(key, misshapenMark))
		d.first = slices.Insert(d.first, at, difference{start, sha256.Sum256([]byte(key)), count})
	}
	if at == listedRows || len(d.first) > listedRows {
		d.first = d.first[:listedRows]
		d.unlisted++
	}
}

// list gives a line for each difference that was kept.
func (c *trial) list(ctx context.Context) (string, error) {
	showTheirs := func(d *difference) string { return d.start }
	if slices.ContainsFunc(c.table.Routes, (*router.Route).HidesAny) {
		places, err := c.locate(ctx)
		if err != nil {
			return "", err
		}
		showTheirs = func(d *difference) string { return c.censored(d.start) + places[d.digest] }
	}
	var text strings.Builder
	for _, d := range c.first {
		if d.count > 0 {
			text.WriteString("  only in Daybook:   " + printable(d.start))
		} else {
			text.WriteString("  only in the files: " + printable(showTheirs(&d)))
		}
		if times := max(d.count, -d.count); times > 1 {
			fmt.Fprintf(&text, " (%d times)", times)
		}
		text.WriteByte('\n')
	}
	if c.unlisted > 0 {
		fmt.Fprintf(&text, "  and %d more\n", c.unlisted)
	}
	return text.String(), nil
}

// censored gives of their row only the fields that a listed row of Daybook's has in the same place. Nothing else
// is safe: their columns may be others than they seem, and a raw line break or delimiter shifts them.
func (c *trial) censored(theirs string) string {
	delimiter := c.dialect.text.Delimiter
	fields := strings.Split(theirs, delimiter)
	shown := slices.Repeat([]string{withheld}, len(fields))
	for _, d := range c.first {
		if d.count < 0 {
			continue
		}
		for i, ours := range strings.Split(d.start, delimiter) {
			if i < len(fields) && fields[i] == ours {
				shown[i] = ours
			}
		}
	}
	return strings.Join(shown, delimiter)
}

// locate says where in the files each listed row of theirs first stands, by its digest.
func (c *trial) locate(ctx context.Context) (map[[sha256.Size]byte]string, error) {
	places := map[[sha256.Size]byte]string{}
	for _, d := range c.first {
		if d.count < 0 {
			places[d.digest] = ""
		}
	}
	if len(places) == 0 {
		return places, nil
	}
	err := c.eachOfTheirs(ctx, func(r *theirRow) error {
		digest := sha256.Sum256(r.keys[0])
		place, isListed := places[digest]
		if !isListed || place != "" {
			return nil
		}
		if expected := len(c.dialect.fields); r.fields != expected {
			place = fmt.Sprintf(" (%d fields, not %d)", r.fields, expected)
		}
		places[digest] = fmt.Sprintf("%s at %s:%d", place, r.file, r.line)
		return nil
	})
	return places, err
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
