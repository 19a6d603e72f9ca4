package pqfile

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/internal/row"
	"daybook/test/helpers/pqtest"
)

func BenchmarkStateWrite(b *testing.B) {
	columns, batch := pqtest.Orders(15_000)
	w := NewStateWriter(io.Discard, columns)
	pqtest.Measure(b, batch, func() error { return w.Write(batch) })
}

func BenchmarkStateRead(b *testing.B) {
	columns, batch := pqtest.Orders(100_000)
	file, summary := writeState(b, columns, batch)
	r, err := openState(file, summary.Checksum)
	require.NoError(b, err)
	into := row.NewBatch(columns)
	pqtest.Measure(b, batch, func() error {
		for i := range r.Groups() * r.Columns() {
			if err := r.Read(i/len(columns), i%len(columns), &into.Columns[i%len(columns)]); err != nil {
				return err
			}
		}
		return nil
	})
}
