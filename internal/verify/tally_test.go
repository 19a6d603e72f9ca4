package verify

import (
	"maps"
	"os"
	"strconv"
	"strings"
	"testing"

	"daybook/test/helpers/seed"
)

func TestTallyIsExactWithinAnyLimit(t *testing.T) {
	for _, limit := range []int{2_000, 50_000, 1 << 30} {
		random, scratch := seed.Rand(t), t.TempDir()
		counts, want := newTally(scratch, limit), map[string]int64{}
		for range 10_000 {
			line, count := strconv.Itoa(random.IntN(2000)), int64(1-2*random.IntN(2))
			if line == "7" {
				line = strings.Repeat("longer than a limit ", 200)
			}
			if want[line] += count; want[line] == 0 {
				delete(want, line)
			}
			if err := counts.add([]byte(line), count); err != nil {
				t.Fatal(err)
			}
			if len(counts.counts) > limit/entryBytes {
				t.Fatalf("%d lines are in a memory of %d bytes", len(counts.counts), limit)
			}
		}
		got := map[string]int64{}
		if err := counts.drain(func(line string, count int64) { got[line] += count }); err != nil || !maps.Equal(got, want) {
			t.Errorf("within %d bytes it gives %d sums, want %d: %v", limit, len(got), len(want), err)
		}
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("%d scratch files have names", len(left))
		}
		counts.close()
	}
}
