package compact

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/internal/manifest"
	"daybook/internal/version"
	"daybook/test/helpers/seed"
)

// journalOf gives a history with one file of one row for each number.
func journalOf(numbers ...int64) *manifest.History {
	history := &manifest.History{}
	for _, n := range numbers {
		history.Journal = append(history.Journal, manifest.File{FirstSeq: n, LastSeq: n, Rows: 1})
	}
	return history
}

// spansOf gives the first and the last number of each group.
func spansOf(groups [][]manifest.File) (spans [][2]int64) {
	for _, group := range groups {
		spans = append(spans, [2]int64{group[0].FirstSeq, group[len(group)-1].LastSeq})
	}
	return spans
}

func TestWhatIsNeverJoined(t *testing.T) {
	whole := span{0, manifest.Never}
	require.Equal(t, [][2]int64{{2, 4}}, spansOf(inClosedDay(journalOf(1, 2, 3, 4, 5), span{1, 4})), "other days")

	history := journalOf(1, 2, 3, 4, 5)
	history.Journal[2].Bytes = smallInDay
	require.Equal(t, [][2]int64{{1, 2}, {4, 5}}, spansOf(inClosedDay(history, whole)), "a large file")

	history = journalOf(1, 2, 3)
	history.Journal[2].Schema = 1
	require.Equal(t, [][2]int64{{1, 2}}, spansOf(inClosedDay(history, whole)), "two schemas")

	require.Empty(t, inClosedDay(journalOf(1, 1+version.RestoreLeap), whole), "the two sides of a restore")

	history = journalOf(1, 2, 3, 4, 5, 6, 7, 8, 9)
	history.Bases = []manifest.Base{{}, {Seq: 5, ReplayAfter: 5}}
	require.Equal(t, [][2]int64{{1, 4}, {6, 9}}, spansOf(acrossDays(history, 9)), "the two sides of a base")
}

func TestALongDayHasFewFilesAndRewritesEachRowAFewTimes(t *testing.T) {
	random := seed.Rand(t)
	history := &manifest.History{}
	var rows, rewritten int64
	for range 5000 {
		added := 1 + random.Int64N(100)
		history.Journal = append(history.Journal, manifest.File{FirstSeq: rows + 1, LastSeq: rows + added, Rows: added})
		rows += added
		for _, group := range inOpenDay(history, 0) {
			joined := manifest.File{FirstSeq: group[0].FirstSeq, LastSeq: group[len(group)-1].LastSeq, Rows: manifest.CountRows(group)}
			first := slices.Index(history.Journal, group[0])
			history.Journal = slices.Replace(history.Journal, first, first+len(group), joined)
			rewritten += joined.Rows
		}
		require.Less(t, len(history.Journal), 30)
	}
	require.Less(t, rewritten, 8*rows)
}

func TestShouldRoll(t *testing.T) {
	history := journalOf(5, 6)
	history.Bases = []manifest.Base{{Seq: 1, ReplayAfter: 1, Files: []manifest.File{{Rows: rollRows}}}}
	require.False(t, shouldRoll(history, 6, 4))
	require.True(t, shouldRoll(history, 6, 5), "the base alone keeps an expired change")
	history.Journal[1].Rows = 2 * rollRows
	require.True(t, shouldRoll(history, 6, 0), "the journal outweighs the base")
	require.False(t, shouldRoll(history, 5, 0), "those changes are a later day's")
}
