// Package seed gives random tests a seed that varies by commit, and that repeats for the same commit.
package seed

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// current is DAYBOOK_TEST_SEED, or else the first digits of the hash of the commit's tree.
var current = sync.OnceValues(func() (uint64, error) {
	if given := os.Getenv("DAYBOOK_TEST_SEED"); given != "" {
		return strconv.ParseUint(given, 10, 64)
	}
	hash, err := exec.Command("git", "rev-parse", "HEAD^{tree}").Output()
	if err != nil {
		return 1, nil // An unpacked archive has no commit.
	}
	return strconv.ParseUint(string(hash[:6]), 16, 64)
})

// Get gives the seed, and logs how to repeat it.
func Get(t testing.TB) uint64 {
	t.Helper()
	seed, err := current()
	require.NoError(t, err, "DAYBOOK_TEST_SEED must be a whole number")
	t.Logf("DAYBOOK_TEST_SEED=%d repeats this test", seed)
	return seed
}

// Series gives consecutive seeds from Get on: as many as DAYBOOK_TEST_SEEDS says, or else count.
func Series(t testing.TB, count int) []uint64 {
	t.Helper()
	if given := os.Getenv("DAYBOOK_TEST_SEEDS"); given != "" {
		var err error
		count, err = strconv.Atoi(given)
		require.NoError(t, err, "DAYBOOK_TEST_SEEDS must be a whole number")
	}
	first := Get(t)
	seeds := make([]uint64, count)
	for i := range seeds {
		seeds[i] = first + uint64(i)
	}
	return seeds
}

// Rand gives a generator that starts from Get.
func Rand(t testing.TB) *rand.Rand {
	t.Helper()
	return rand.New(rand.NewPCG(Get(t), 0))
}
