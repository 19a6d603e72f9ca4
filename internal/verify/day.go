package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"daybook/internal/dayclose"
	"daybook/internal/fault"
	"daybook/internal/row"
	"daybook/internal/store"
	"daybook/writers"
	"daybook/writers/text"
)

// Day compares a closed day, as the kept state gives it, with another tool's text files.
type Day struct {
	// Layouts are the partitions to compare. There is at least one.
	Layouts []dayclose.Layout
	// Write writes them from the state, one after the other, and shows their files to visit.
	Write func(format writers.Format, visit func(name, folder, file string, content *io.SectionReader) error) error
	// Text says how rows are spelled on both sides. It has a delimiter and no compression.
	Text text.Options
	// Against has the other tool's path as its Root, and Path is the template of the lake's own folders.
	Against store.Options
	Path    string
	// Scratch takes the rows that outgrow MemoryBytes.
	Scratch     string
	MemoryBytes int
}

// dayComparison goes through the tables. Daybook's rows count up in the tally, and the other tool's count down.
type dayComparison struct {
	*Day
	out    io.Writer
	theirs *theirs
	// table is the one whose rows are in the tally.
	table     *dayclose.Layout
	tally     *tally
	rows      int64
	differing []string
}

// Compare prints each table's result, in which rows may come in any order and duplicates count. The error is a
// fault.Inexact unless all are equal.
func (d *Day) Compare(ctx context.Context, out io.Writer) error {
	format, err := text.NewFormat(d.Text)
	if err != nil {
		return err
	}
	c := &dayComparison{Day: d, out: out, tally: newTally(d.Scratch, d.MemoryBytes)}
	if c.theirs, err = d.openTheirs(ctx); err != nil {
		return err
	}
	defer func() {
		c.tally.close()
		_ = c.theirs.Close()
	}()
	unwritten := d.Write(format, func(name, _, _ string, content *io.SectionReader) error { return c.addOurs(ctx, name, content) })
	if unwritten != nil && fault.CodeOf(unwritten) != fault.Inexact {
		return unwritten
	}
	if err := c.finishTable(ctx); err != nil {
		return err
	}
	if len(c.differing) > 0 {
		err = fmt.Errorf("not shown to be equal: %s", strings.Join(c.differing, ", "))
	}
	return fault.With(fault.Inexact, errors.Join(err, unwritten))
}

func (c *dayComparison) addOurs(ctx context.Context, name string, content io.Reader) error {
	if c.table == nil || c.table.Name != name {
		if err := c.finishTable(ctx); err != nil {
			return err
		}
		i := slices.IndexFunc(c.Layouts, func(l dayclose.Layout) bool { return l.Name == name })
		if i < 0 {
			return nil
		}
		c.table = &c.Layouts[i]
	}
	return eachLine(ctx, content, func(line []byte) error {
		c.rows++
		return c.tally.add(line, 1)
	})
}

func (c *dayComparison) finishTable(ctx context.Context) error {
	if c.table == nil {
		return nil
	}
	report, equal, err := c.judge(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", c.table.Name, err)
	}
	if !equal {
		c.differing = append(c.differing, c.table.Name)
	}
	_, err = fmt.Fprintf(c.out, "%s: %s", c.table.Name, report)
	c.tally.close()
	c.table, c.tally, c.rows = nil, newTally(c.Scratch, c.MemoryBytes), 0
	return err
}

func (c *dayComparison) judge(ctx context.Context) (report string, equal bool, err error) {
	columns, delimiter := c.table.Columns, []byte(c.Text.Delimiter)
	hasDoubles := slices.ContainsFunc(columns, func(c row.Column) bool { return c.Type.Kind == row.Double })
	var theirRows int64
	var respelled []byte
	err = c.theirs.eachRow(ctx, c.table, func(line []byte) error {
		// With a delimiter in a value, the fields cannot be told apart.
		if theirRows++; hasDoubles && bytes.Count(line, delimiter) == len(columns)-1 {
			respelled = respellDoubles(respelled[:0], line, delimiter, columns)
			line = respelled
		}
		return c.tally.add(line, -1)
	})
	if errors.Is(err, errNoFiles) {
		return fmt.Sprintf("not compared: %v\n", err), false, nil
	}
	d := differences{delimiter: c.Text.Delimiter, columns: len(columns)}
	if err == nil {
		err = c.tally.drain(d.add)
	}
	if d.onlyOurs+d.onlyTheirs == 0 {
		return fmt.Sprintf("equal, %d rows\n", c.rows), true, err
	}
	return fmt.Sprintf("DIFFERS: %d of %d rows only in Daybook, %d of %d only in the files\n%s",
		d.onlyOurs, c.rows, d.onlyTheirs, theirRows, d.list()), false, err
}
