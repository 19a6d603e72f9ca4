package mysqltest

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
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

// Main runs a package's tests, ends the shared servers and exits.
func Main(m *testing.M) { os.Exit(Tests{m}.Run()) }

// Tests is for a TestMain that has more to do once the shared servers have ended.
type Tests struct{ M *testing.M }

// Run runs the tests, ends the shared servers and gives the exit code.
func (t Tests) Run() int {
	code := t.M.Run()
	for _, server := range shared.bySettings {
		if err := server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	return code
}
