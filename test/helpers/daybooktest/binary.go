package daybooktest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/tools"
)

// Binary returns the program under test: $DAYBOOK, or else cmd/daybook, built once for this process,
// with the race detector if the tests have it.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	require.NoError(t, err)
	return path
}

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("DAYBOOK"); path != "" {
		return filepath.Abs(path)
	}
	// Beside the test's own executable, which go test removes.
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path := self + ".daybook"
	info, ok := debug.ReadBuildInfo()
	race := ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	cmd := exec.Command("go", "build", fmt.Sprintf("-race=%t", race), "-buildvcs=false", "-o", path, "./cmd/daybook")
	cmd.Dir = tools.Repository()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build daybook: %w\n%s", err, output)
	}
	return path, nil
})
