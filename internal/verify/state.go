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

var errEnough = errors.New("enough keys are listed")

// State compares the named tables of a manifest, or all, with the source, and prints the result. Each table is
// compared at one position of the log, so writes meanwhile cause no false alarm.
func State(ctx context.Context, options capture.Options, m *manifest.Manifest, names []string, out io.Writer) error {
	tables, err := m.Resolve(names)
	if err != nil {
		return err
	}
	verifier := capture.NewVerifier(options, m)
	defer verifier.Close()
	group, ctx := errgroup.WithContext(ctx)
	following, stop := context.WithCancel(ctx)
	group.Go(func() error {
		if err := verifier.Follow(following); following.Err() == nil {
			return err
		}
		return nil
	})
	var differing []string
	group.Go(func() error {
		defer stop()
		for _, table := range tables {
			err := verifier.Verify(ctx, table, func(verdict *capture.Verdict) error {
				if verdict.Difference == nil || !verdict.Difference.Empty() {
					differing = append(differing, table.String())
				}
				return printVerdict(ctx, out, table, verdict)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil || len(differing) == 0 {
		return err
	}
	return fault.With(fault.Inexact, fmt.Errorf("the kept state is not shown to equal the source; `daybook reread %s` mends it", strings.Join(differing, " ")))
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
