// Package pqtest shows tests what a Parquet file physically holds, through two readers that share no code with our
// page writer: Apache Arrow's and parquet-go's.
package pqtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"testing"
	"time"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/parquet-go/parquet-go"
)

// Null stands for a NULL, and for a bound that is not there.
const Null = "<null>"

// Column is one column of a file. Values are physical: a date is its days, and a decimal its unscaled number.
// Only INT96 is spelled as a time.
type Column struct {
	Name string
	// Type is the physical type, with the logical type where there is one.
	Type   string
	Values []string
	Chunks []Chunk
}

// Chunk is what the footer says of a column in one row group.
type Chunk struct {
	Rows, Nulls int
	Min, Max    string
}

// Read fails the test unless both readers read the same values.
func Read(t testing.TB, content []byte) []Column {
	t.Helper()
	columns, err := readWithArrow(content)
	if err != nil {
		t.Fatalf("Arrow's reader: %v", err)
	}
	values, err := readWithParquetGo(content)
	if err != nil {
		t.Fatalf("parquet-go's reader: %v", err)
	}
	for i, c := range columns {
		if !slices.Equal(c.Values, values[i]) {
			t.Fatalf("the two readers disagree on column %q", c.Name)
		}
	}
	return columns
}

func readWithArrow(content []byte) ([]Column, error) {
	r, err := file.NewParquetReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	columns := make([]Column, r.MetaData().Schema.NumColumns())
	for i := range columns {
		c, d := &columns[i], r.MetaData().Schema.Column(i)
		c.Name, c.Type = d.Name(), d.PhysicalType().String()
		if d.PhysicalType() == arrow.Types.FixedLenByteArray {
			c.Type = fmt.Sprintf("FIXED(%d)", d.TypeLength())
		}
		if !d.LogicalType().IsNone() {
			c.Type += " " + d.LogicalType().String()
		}
		for g := range r.NumRowGroups() {
			if err := c.addChunk(r.RowGroup(g), i); err != nil {
				return nil, err
			}
		}
		if int64(len(c.Values)) != r.NumRows() {
			return nil, fmt.Errorf("column %q has %d of %d rows", c.Name, len(c.Values), r.NumRows())
		}
	}
	return columns, nil
}

func (c *Column) addChunk(group *file.RowGroupReader, i int) error {
	reader, err := group.Column(i)
	if err != nil {
		return err
	}
	meta, err := group.MetaData().ColumnChunk(i)
	if err != nil {
		return err
	}
	stats, err := meta.Statistics()
	if err != nil {
		return err
	}
	c.Chunks = append(c.Chunks, Chunk{Rows: int(group.NumRows()), Nulls: -1, Min: Null, Max: Null})
	switch r := reader.(type) {
	case *file.BooleanColumnChunkReader:
		return addValues(c, r.ReadBatch, stats)
	case *file.Int32ColumnChunkReader:
		return addValues(c, r.ReadBatch, stats)
	case *file.Int64ColumnChunkReader:
		return addValues(c, r.ReadBatch, stats)
	case *file.Int96ColumnChunkReader:
		return addValues(c, r.ReadBatch, stats)
	case *file.Float32ColumnChunkReader:
		return addValues(c, r.ReadBatch, stats)
	case *file.Float64ColumnChunkReader:
		return addValues(c, r.ReadBatch, stats)
	case *file.ByteArrayColumnChunkReader:
		return addValues(c, r.ReadBatch, stats)
	case *file.FixedLenByteArrayColumnChunkReader:
		return addValues(c, r.ReadBatch, stats)
	}
	return fmt.Errorf("unexpected reader %T", reader)
}

func addValues[T any](c *Column, read func(int64, []T, []int16, []int16) (int64, int, error), stats metadata.TypedStatistics) error {
	chunk := &c.Chunks[len(c.Chunks)-1]
	if stats != nil {
		chunk.Nulls = int(stats.NullCount())
		if typed, ok := stats.(interface {
			Min() T
			Max() T
		}); ok && stats.HasMinMax() {
			chunk.Min, chunk.Max = spell(typed.Min()), spell(typed.Max())
		}
	}
	values, levels := make([]T, 1000), make([]int16, 1000)
	for {
		rows, _, err := read(1000, values, levels, nil)
		if rows == 0 || err != nil {
			return err
		}
		next := 0
		for _, level := range levels[:rows] {
			if level == 0 {
				c.Values = append(c.Values, Null)
			} else {
				c.Values, next = append(c.Values, spell(values[next])), next+1
			}
		}
	}
}

func spell(value any) string {
	switch v := value.(type) {
	case arrow.ByteArray:
		return string(v)
	case arrow.FixedLenByteArray:
		n := new(big.Int).SetBytes(v)
		if v[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
		}
		return n.String()
	case arrow.Int96:
		nanos := new(big.Int).SetBytes([]byte{v[7], v[6], v[5], v[4], v[3], v[2], v[1], v[0]}).Uint64()
		if nanos >= uint64(24*time.Hour) {
			return "not a time of day"
		}
		julianDay := int(v[8]) | int(v[9])<<8 | int(v[10])<<16 | int(v[11])<<24
		return time.Date(-4713, time.November, 24+julianDay, 0, 0, 0, int(nanos), time.UTC).Format("2006-01-02 15:04:05.999999999")
	}
	return fmt.Sprint(value)
}

func readWithParquetGo(content []byte) (map[int][]string, error) {
	f, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	columns := map[int][]string{}
	for _, group := range f.RowGroups() {
		for i, chunk := range group.ColumnChunks() {
			values, reader := make([]parquet.Value, 1000), parquet.NewColumnChunkValueReader(chunk)
			for err = nil; err == nil; {
				var n int
				n, err = reader.ReadValues(values)
				for _, v := range values[:n] {
					columns[i] = append(columns[i], spellValue(v))
				}
			}
			if closeErr := reader.Close(); closeErr != nil || !errors.Is(err, io.EOF) {
				return nil, errors.Join(err, closeErr)
			}
		}
	}
	return columns, nil
}

func spellValue(v parquet.Value) string {
	switch {
	case v.IsNull():
		return Null
	case v.Kind() == parquet.Int96:
		return spell(arrow.Int96(v.Bytes()))
	case v.Kind() == parquet.FixedLenByteArray:
		return spell(arrow.FixedLenByteArray(v.Bytes()))
	case v.Kind() == parquet.Float:
		return spell(v.Float())
	case v.Kind() == parquet.Double:
		return spell(v.Double())
	}
	return v.String()
}
