// Package upgrade goes on with lakes that the release of format version 1 wrote, and compares them with MySQL.
//
// testdata/version1/history is what MySQL went through while the release followed it, and testdata/later is what it
// goes through after the upgrade. Each file is one day, and each paragraph one transaction. The other folders of
// testdata/version1 are the lakes, which TestRecordVersion1 made. Every later Daybook must read them as they are.
package upgrade

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// The release closed the first three days, and left the fourth open.
const (
	day1 = "2020-06-14"
	day2 = "2020-06-15"
	day3 = "2020-06-16"
	day4 = "2020-06-17"
	day5 = "2020-06-18"
	day6 = "2020-06-19"
)

var closedByTheRelease = []string{day1, day2, day3}

const (
	database = "shop"
	maskKey  = "the-mask-key-of-the-version-1-lakes"
)

// testingTheRelease reports whether DAYBOOK_IS_VERSION1 says that DAYBOOK is the binary that made the lakes. The tests
// then leave out what is newer than it, and so check themselves.
func testingTheRelease() bool { return os.Getenv("DAYBOOK_IS_VERSION1") != "" }

func skipForTheRelease(t *testing.T) {
	t.Helper()
	if testingTheRelease() {
		t.Skip("newer than format version 1")
	}
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	return content
}

func toJSON[T any](t *testing.T, value T) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return text
}
