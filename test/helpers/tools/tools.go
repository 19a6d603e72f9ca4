// Package tools finds the repository, and installs the programs that tests run.
package tools

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Repository returns the root of the source tree, in which the process must have started.
func Repository() string { return repository }

var repository = func() string {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(fmt.Errorf("find the repository: %w", err))
	}
	return filepath.Dir(string(module))
}()

// Dir returns the folder that holds the installed programs.
func Dir() string {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	return cmp.Or(os.Getenv("DAYBOOK_TEST_TOOLS"), filepath.Join(cache, "daybook"))
}

var installed sync.Map

// Install returns the folder of a component of test/services/install, which it installs if need be.
func Install(component string) (string, error) {
	if _, done := installed.Load(component); !done {
		script := filepath.Join(Repository(), "test", "services", "install")
		if output, err := exec.Command(script, component).CombinedOutput(); err != nil {
			return "", fmt.Errorf("install %s: %w\n%s", component, err, output)
		}
		installed.Store(component, true)
	}
	return filepath.Join(Dir(), component), nil
}

// Slow skips a test unless DAYBOOK_TEST_SLOW is set, as `make test-slow` does.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("DAYBOOK_TEST_SLOW") == "" {
		t.Skip("`make test-slow` runs this")
	}
}
