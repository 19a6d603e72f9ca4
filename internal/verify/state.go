// Package verify compares what Daybook holds with the source, and lists where they differ.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"daybook/internal/capture"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
)

// listedKeys is how many keys of each kind of difference are printed for a table.
const listedKeys = 100

var (
	errEnough   = errors.New("enough keys are listed")
	errOutdated = errors.New("the checkpoint is outdated")
)

// Basis is a checkpoint to verify from.
type Basis struct {
	Options  capture.Options
	Manifest *manifest.Manifest
	// Outdated reports whether the lake's owner has since let go of the checkpoint, and perhaps of its files.
	Outdated func() bool
	// Watch is shown the capture that does the work, for as long as ctx lasts.
	Watch func(ctx context.Context, verifier *capture.Capture)
}

// State compares the named tables, or all, with the source, and prints the result. Each table is compared at
// one position of the log, so writes meanwhile cause no false alarm.
func State(ctx context.Context, names []string, out io.Writer, newest func() (Basis, error)) error {
	basis, err := newest()
	if err != nil {
		return err
	}
	// Another user is refused before any table is read from the source.
	if err := basis.Options.Files.CheckAccess(ctx, basis.Manifest); err != nil {
		return err
	}
	c := &comparison{out: out}
	if c.left, err = basis.Manifest.Resolve(names); err != nil {
		return err
	}
	for err = c.run(ctx, basis); errors.Is(err, errOutdated); {
		if basis, err = newest(); err == nil {
			err = c.run(ctx, basis)
		}
	}
	if err != nil || len(c.differing) == 0 {
		return err
	}
	return fault.With(fault.Inexact, fmt.Errorf("the kept state is not shown to equal the source; %s mends it", fault.Command("daybook reread", c.differing...)))
}

type comparison struct {
	out       io.Writer
	left      []row.TableName
	differing []string
}

func (c *comparison) run(ctx context.Context, basis Basis) error {
	defer basis.Options.Files.Close()
	verifier := capture.NewVerifier(basis.Options, basis.Manifest)
	defer verifier.Close()
	group, ctx := errgroup.WithContext(ctx)
	following, stop := context.WithCancel(ctx)
	group.Go(func() error {
		if err := verifier.Follow(following); following.Err() == nil {
			return err
		}
		return nil
	})
	group.Go(func() error {
		basis.Watch(following, verifier)
		return nil
	})
	group.Go(func() error {
		defer stop()
		for ; len(c.left) > 0; c.left = c.left[1:] {
			err := verifier.Verify(ctx, c.left[0], func(verdict *capture.Verdict) error {
				if verdict.Difference == nil && basis.Outdated() {
					return errOutdated
				}
				if verdict.Difference == nil || !verdict.Difference.Empty() {
					c.differing = append(c.differing, c.left[0].String())
				}
				return printVerdict(ctx, c.out, c.left[0], verdict)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func printVerdict(ctx context.Context, out io.Writer, table row.TableName, verdict *capture.Verdict) error {
	var text strings.Builder
	switch d := verdict.Difference; {
	case d == nil:
		fmt.Fprintf(&text, "%s: not compared: %s\n", table, verdict.Trouble)
	case d.Empty():
		fmt.Fprintf(&text, "%s: equal at %s\n", table, verdict.Position.Coordinate)
	default:
		fmt.Fprintf(&text, "%s: DIFFERS at %s: %d only in MySQL, %d with other values, %d only in the lake\n", table,
			verdict.Position.Coordinate, d.Added.Count(), d.Changed.Count(), d.Removed.Count())
		if verdict.Trouble != "" {
			fmt.Fprintf(&text, "  %s\n", verdict.Trouble)
		}
		err := errors.Join(
			listKeys(ctx, &text, "only in MySQL", d.Added, verdict.Schema),
			listKeys(ctx, &text, "other values", d.Changed, verdict.Schema),
			listKeys(ctx, &text, "only in the lake", d.Removed, verdict.Schema))
		if err != nil {
			return err
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// listKeys prints the key of each row, or all that is stored of a row that has none.
func listKeys(ctx context.Context, to *strings.Builder, label string, rows state.Rows, schema *row.Schema) error {
	positions, listed := schema.Key, 0
	if len(positions) == 0 {
		positions = state.Positions(len(schema.Columns))
	}
	err := rows.Each(ctx, positions, func(batch *row.Batch) error {
		for i := range batch.Len() {
			if listed++; listed > listedKeys {
				fmt.Fprintf(to, "  %s: and %d more\n", label, rows.Count()-listedKeys)
				return errEnough
			}
			parts := make([]string, len(positions))
			for c, position := range positions {
				column := &schema.Columns[position]
				parts[c] = column.Name + "=" + spell(&column.Type, &batch.Columns[c], i)
			}
			fmt.Fprintf(to, "  %s: %s\n", label, strings.Join(parts, ", "))
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func spell(t *row.Type, values *row.Vector, i int) string {
	if values.Nulls[i] {
		return "NULL"
	}
	text := row.AppendText(nil, t, values, i)
	switch {
	case t.Kind == row.Binary:
		return fmt.Sprintf("0x%.100X", text)
	case t.Kind > row.Decimal:
		return strconv.Quote(fmt.Sprintf("%.200s", text))
	}
	return string(text)
}
