package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"daybook/internal/dayclose"
	"daybook/internal/fault"
	"daybook/internal/row"
	"daybook/internal/store"
	"daybook/router"
	"daybook/writers"
	"daybook/writers/text"
)

// Day compares a closed day, as the kept state gives it, with another tool's text files.
type Day struct {
	// Tables are the partitions to compare. There is at least one.
	Tables []Table
	// Write writes the named partition from the state, and gives put its files.
	Write func(name string, format writers.Format, put dayclose.Put) error
	// Text is how the config spells rows, with a delimiter and no compression. IsText says whether the lake is so.
	Text   text.Options
	IsText bool
	// Against has the other tool's path as its Root, and Path is the template of the lake's own folders.
	Against store.Options
	Path    string
	// Scratch takes the rows that outgrow MemoryBytes.
	Scratch     string
	MemoryBytes int
}

// Table is a partition, with what the other tool may have had before it.
type Table struct {
	dayclose.Layout
	// SourceColumns are those of its table in MySQL, where they are known.
	SourceColumns []row.Column
	// Routes are those of the tables whose rows it holds. There is at least one.
	Routes []*router.Route
}

// Compare prints each table's result, in which rows may come in any order and duplicates count. The error is a
// fault.Inexact unless all are equal.
func (d *Day) Compare(ctx context.Context, out io.Writer) error {
	files, err := d.openTheirs(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }()
	var differing []string
	for i := range d.Tables {
		table := &d.Tables[i]
		report, equal, err := d.judge(ctx, files, table)
		if errors.Is(err, errNoFiles) || fault.CodeOf(err) == fault.Inexact {
			report = fmt.Sprintf("not compared: %v\n", err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", table.Name, err)
		}
		if !equal {
			differing = append(differing, table.Name)
		}
		if _, err := fmt.Fprintf(out, "%s: %s", table.Name, report); err != nil {
			return err
		}
	}
	if len(differing) > 0 {
		return fault.With(fault.Inexact, fmt.Errorf("not shown to be equal: %s", strings.Join(differing, ", ")))
	}
	return nil
}

// judge tries the ways in which the files may have been written, and reports on the one that fits best.
func (d *Day) judge(ctx context.Context, files *theirs, table *Table) (report string, equal bool, err error) {
	if table.Trouble != nil {
		return "", false, fault.With(fault.Inexact, table.Trouble)
	}
	var best *trial
	for _, dialect := range d.dialects(table) {
		if best != nil && best.rulesOut(dialect) {
			continue
		}
		c := &trial{Day: d, files: files, table: table, dialect: dialect}
		if err := c.run(ctx); err != nil {
			return "", false, err
		}
		if c.onlyOurs+c.onlyTheirs == 0 {
			return fmt.Sprintf("equal, %d rows%s\n", c.rows, dialect.omissions()), true, nil
		}
		if best == nil || c.matched() > best.matched() {
			best = c
		}
	}
	list, err := best.list(ctx)
	return fmt.Sprintf("DIFFERS: %d of %d rows only in Daybook, %d of %d only in the files%s\n%s",
		best.onlyOurs, best.ourKeys, best.onlyTheirs, best.theirKeys, best.dialect.omissions(), list), false, err
}
