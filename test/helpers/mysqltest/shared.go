package mysqltest

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
)

var shared = struct {
	sync.Mutex
	bySettings map[string]*Server
}{bySettings: map[string]*Server{}}

// Shared is Start for tests that leave a server's settings alone: those of one package get the same server for the
// same arguments. The package's TestMain must call Main.
func Shared(t testing.TB, version string, flags ...string) *Server {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	settings := version + " " + strings.Join(flags, " ")
	if shared.bySettings[settings] == nil {
		shared.bySettings[settings] = launchVersion(t, version, flags)
	}
	return shared.bySettings[settings]
}

// Main runs a package's tests, ends the shared servers and exits. It fails if any goroutine is left then.
func Main(m *testing.M) { goleak.VerifyTestMain(withShared{m}, goleak.IgnoreCurrent()) }

type withShared struct{ tests *testing.M }

func (w withShared) Run() int {
	code := w.tests.Run()
	for _, server := range shared.bySettings {
		if err := server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	return code
}
