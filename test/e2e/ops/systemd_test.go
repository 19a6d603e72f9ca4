package ops_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/relay"
	"daybook/test/helpers/tools"
)

func TestNotifiesThroughAnOutage(t *testing.T) {
	t.Parallel()
	s := newSite(t, orders)
	way := relay.Start(t, s.server.Address())
	s.Configure(t, config{"source": config{"url": way.URL(s.server.URL(s.database))}})
	socket := &net.UnixAddr{Net: "unixgram", Name: filepath.Join(t.TempDir(), "n")}
	manager, err := net.ListenUnixgram(socket.Net, socket)
	require.NoError(t, err)
	defer func() { _ = manager.Close() }()
	hear := func(texts ...string) {
		t.Helper()
		require.NoError(t, manager.SetReadDeadline(time.Now().Add(daybooktest.Patience)))
		for buffer := make([]byte, 4096); ; {
			n, err := manager.Read(buffer)
			if err != nil {
				t.Fatalf("waiting for %q: %v", texts, err)
			}
			if message := string(buffer[:n]); strings.Contains(message, texts[0]) && strings.Contains(message, texts[len(texts)-1]) {
				return
			}
		}
	}
	s.Env = []string{"NOTIFY_SOCKET=" + socket.Name, "WATCHDOG_USEC=2000000"}
	run := s.Start(t, "run")
	hear("READY=1")
	hear("STATUS=streaming, lag", "WATCHDOG=1")
	way.LeadTo("")
	for range 3 {
		hear("1 problem; source: ", "WATCHDOG=1")
	}
	run.Signal(os.Interrupt)
	hear("STOPPING=1")
	run.Expect(t, 0)
}

func TestUnitsAreValidAndSandboxed(t *testing.T) {
	t.Parallel()
	folder, units := t.TempDir(), map[string]string{}
	for _, name := range []string{"daybook.service", "daybook@.service"} {
		units[name] = readFile(t, filepath.Join(tools.Repository(), "deploy/systemd", name))
		installed := filepath.Join(folder, strings.Replace(name, "@", "@shop", 1))
		require.NoError(t, os.WriteFile(installed, []byte(strings.ReplaceAll(units[name], "/usr/bin/daybook", daybooktest.Binary(t))), 0o644))
		complaints, err := exec.Command("systemd-analyze", "verify", installed).CombinedOutput()
		if err != nil || strings.Contains(string(complaints), "daybook") {
			t.Errorf("%s: %v\n%s", name, err, complaints)
		}
		output(t, exec.Command("systemd-analyze", "security", "--offline=true", "--threshold=29", installed))
	}
	// These are the files that init writes.
	for _, secret := range []string{"daybook.password", "daybook.mask-key"} {
		daybooktest.Mentions(t, units["daybook.service"], "LoadCredential="+secret+":/etc/daybook/"+secret, "SetCredential="+secret+":")
	}
	if strings.NewReplacer("Daybook %i", "Daybook", "%i", "daybook").Replace(units["daybook@.service"]) != units["daybook.service"] {
		t.Error("the template differs from the unit in more than its names")
	}
}
