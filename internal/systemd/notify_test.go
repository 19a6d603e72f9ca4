package systemd

import (
	"context"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"daybook/internal/status"
)

// stuck is a service that is connecting, and shows life only when told to.
type stuck struct{ alive atomic.Int64 }

func (*stuck) Report() *status.Report { return &status.Report{Phase: status.Connecting} }
func (s *stuck) Alive() time.Time     { return time.Unix(s.alive.Load(), 0) }

func TestWatchdogIsFedOnlyBySignsOfLife(t *testing.T) {
	socket := &net.UnixAddr{Net: "unixgram", Name: filepath.Join(t.TempDir(), "n")}
	manager, err := net.ListenUnixgram(socket.Net, socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("NOTIFY_SOCKET", socket.Name)
	t.Setenv("WATCHDOG_USEC", "20000")
	t.Setenv("WATCHDOG_PID", "")
	service := &stuck{}
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() { Notify(ctx, service, zap.NewNop()) })
	defer func() {
		cancel()
		_ = manager.Close()
		group.Wait()
	}()
	fed := func() bool {
		buffer := make([]byte, 4096)
		_ = manager.SetReadDeadline(time.Now().Add(time.Minute))
		n, err := manager.Read(buffer)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Contains(string(buffer[:n]), "WATCHDOG=1")
	}
	for range 3 {
		for tries := 0; !fed(); tries++ {
			if tries > 2000 {
				t.Fatal("a sign of life did not feed the watchdog")
			}
		}
		for range 10 {
			if fed() {
				t.Fatal("the watchdog was fed with no new sign of life")
			}
		}
		service.alive.Add(1)
	}
}
