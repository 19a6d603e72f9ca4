package state

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/seed"
)

// With regions of 64 rows, nearly every change waits, spills or opens another region.
func TestABitmapInScratchEqualsOneInMemory(t *testing.T) {
	const rows = 300
	random := seed.Rand(t)
	files := NewFiles(Options{Scratch: t.TempDir(), MergeBytes: 1})
	defer files.Close()
	b := files.newBitmap(rows)
	require.Greater(t, len(b.regions), 2)
	model := make([]bool, rows)
	expect := func(b *bitmap, model []bool) {
		want := []int64{}
		for i, isSet := range model {
			if isSet {
				want = append(want, int64(i))
			}
		}
		require.Equal(t, want, b.appendSet([]int64{}, 0, rows))
		require.EqualValues(t, len(want), b.count())
	}
	for range 30 {
		earlier, earlierModel := b.clone(), slices.Clone(model)
		for range random.IntN(20 * pendingChanges) {
			i := random.Int64N(rows)
			if model[i] = random.IntN(2) == 0; model[i] {
				b.set(i)
			} else {
				b.clear(i)
			}
		}
		first := random.Int64N(rows)
		end := first + random.Int64N(rows-first+1)
		b.setRange(first, end)
		for i := first; i < end; i++ {
			model[i] = true
		}
		require.Equal(t, end-first, b.countRange(first, end))
		expect(b, model)
		expect(earlier, earlierModel)

		b.subtract(earlier)
		for i, isSet := range earlierModel {
			model[i] = model[i] && !isSet
		}
		expect(b, model)
	}
	require.NoError(t, files.settled())
}
