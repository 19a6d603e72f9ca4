package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"daybook/internal/gtid"
	"daybook/internal/row"
	"daybook/internal/state"
)

// listedKeys is how many keys of each kind of difference are printed for a table.
const listedKeys = 100

var errEnough = errors.New("enough keys are listed")

// verdict is how a table's kept state compares with the source at one position.
type verdict struct {
	// trouble says why the two could not be compared, or why Daybook already expects them to differ.
	trouble string
	// difference leads from the kept state to the source's rows. It is nil where they could not be compared.
	difference *state.Difference
	schema     *row.Schema
	position   gtid.Position
}

func printVerdict(ctx context.Context, out io.Writer, table row.TableName, verdict *verdict) error {
	var text strings.Builder
	switch d := verdict.difference; {
	case d == nil:
		fmt.Fprintf(&text, "%s: not compared: %s\n", table, verdict.trouble)
	case d.Empty():
		fmt.Fprintf(&text, "%s: equal at %s\n", table, verdict.position.Coordinate)
	default:
		fmt.Fprintf(&text, "%s: DIFFERS at %s: %d only in MySQL, %d with other values, %d only in the lake\n", table,
			verdict.position.Coordinate, d.Added.Count(), d.Changed.Count(), d.Removed.Count())
		if verdict.trouble != "" {
			fmt.Fprintf(&text, "  %s\n", verdict.trouble)
		}
		err := errors.Join(
			listKeys(ctx, &text, "only in MySQL", d.Added, verdict.schema),
			listKeys(ctx, &text, "other values", d.Changed, verdict.schema),
			listKeys(ctx, &text, "only in the lake", d.Removed, verdict.schema))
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
