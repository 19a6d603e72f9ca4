package row

import (
	"bytes"
	"slices"
	"testing"

	"daybook/test/helpers/seed"
)

func TestRetainKeepsJustItsRuns(t *testing.T) {
	random := seed.Rand(t)
	for round := range 2000 {
		got, want := Vector{IsInt: round%2 == 0}, Vector{IsInt: round%2 == 0}
		var runs []Run
		for i := range random.IntN(12) {
			vectors := []*Vector{&got}
			if random.IntN(3) > 0 {
				vectors = append(vectors, &want)
				if len(runs) == 0 || runs[len(runs)-1].End < i {
					runs = append(runs, Run{First: i})
				}
				runs[len(runs)-1].End = i + 1
			}
			size := random.IntN(5)
			for _, v := range vectors {
				switch {
				case size == 4:
					v.AppendNull()
				case v.IsInt:
					v.AppendInt(int64(i))
				default:
					v.AppendBytes(bytes.Repeat([]byte{'a' + byte(i)}, size))
				}
			}
		}
		got.Retain(runs)
		if !slices.Equal(got.Nulls, want.Nulls) || !slices.Equal(got.Ints, want.Ints) ||
			!slices.Equal(got.Ends, want.Ends) || !bytes.Equal(got.Data, want.Data) {
			t.Fatalf("with runs %v: got %+v, want %+v", runs, got, want)
		}
	}
}
