package checkpoint

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/store"
	"daybook/test/helpers/storetest"
)

func TestOneOfManyClaimantsWins(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		lake, last := NewLake(s, instance), int64(0)
		for range 4 {
			var group sync.WaitGroup
			winners := make(chan *Owner, 5)
			for range cap(winners) {
				group.Go(func() {
					if owner, err := lake.Claim(t.Context(), ClaimOptions{TTL: time.Hour}); err == nil {
						winners <- owner
					} else {
						wantError(t, "a loser", err, ErrHeld)
					}
				})
			}
			group.Wait()
			if len(winners) != 1 {
				t.Fatalf("%d claimants won", len(winners))
			}
			owner := <-winners
			if owner.Epoch() <= last {
				t.Errorf("epoch %d came after %d", owner.Epoch(), last)
			}
			last = owner.Epoch()
			wantNames(t, s, lake.path(epochsDir), owner.epoch.folder+"/lease.json")
			require.NoError(t, owner.Release(t.Context()))
		}
	})
}

func TestEpochsRiseAfterTheirFolderIsLost(t *testing.T) {
	s := storetest.Local(t)
	claim(t, s, stale)
	owner := claim(t, s, stale)
	save(t, owner, naming(1))
	require.NoError(t, s.RemoveAll(t.Context(), owner.lake.path(epochsDir)))
	if got := claim(t, s, stale).Epoch(); got != 3 {
		t.Errorf("epoch %d came after 2", got)
	}
}

func TestTheLeaseCarriesTheStatus(t *testing.T) {
	s := storetest.Local(t)
	var count atomic.Int64
	owner := claim(t, s, ClaimOptions{Serves: true, TTL: time.Second, Status: func() json.RawMessage { return fmt.Append(nil, count.Add(1)) }})
	ctx, cancel := context.WithCancel(t.Context())
	kept := inBackground(ctx, owner.Keep)
	eventually(t, "a renewed lease", func() bool {
		lease, err := owner.lake.Holder(t.Context())
		require.NoError(t, err)
		return lease != nil && lease.Serves && lease.PID == os.Getpid() && lease.Epoch == 1 && string(lease.Status) != "1"
	})
	require.NoError(t, owner.Release(t.Context()))
	after := count.Load()
	require.NoError(t, owner.renew(t.Context()))
	if lease, err := owner.lake.Holder(t.Context()); lease != nil || err != nil || count.Load() != after {
		t.Errorf("after the release: %+v, %v", lease, err)
	}
	cancel()
	require.NoError(t, kept())

	claim(t, s, stale)
	wantError(t, "Keep", owner.Keep(t.Context()), ErrFenced)
}

func TestWhoCountsAsAlive(t *testing.T) {
	ended := exec.Command("true")
	require.NoError(t, ended.Run())
	for name, test := range map[string]struct {
		change func(*Presence)
		live   bool
	}{
		"running":               {func(*Presence) {}, true},
		"expired":               {func(p *Presence) { p.Expires = time.Now().Add(-time.Second) }, false},
		"ended on this host":    {func(p *Presence) { p.PID = ended.Process.Pid }, false},
		"on another host":       {func(p *Presence) { p.PID, p.Host = ended.Process.Pid, "elsewhere" }, true},
		"in another container":  {func(p *Presence) { p.PID, p.Space = ended.Process.Pid, "elsewhere" }, true},
		"its PID is used again": {func(p *Presence) { p.Birth = "0" }, runtime.GOOS != "linux"},
	} {
		s := storetest.Local(t)
		old := claim(t, s, stale)
		lease := Lease{Presence: present(time.Hour)}
		test.change(&lease.Presence)
		encoded, err := json.Marshal(lease)
		require.NoError(t, err)
		overwrite(t, s, old.path(leaseFile), string(encoded))
		if _, err := old.lake.Claim(t.Context(), stale); test.live {
			wantError(t, name, err, ErrHeld)
		} else {
			wantError(t, name, err, nil)
		}
	}
}

func TestAProcessThatIsNotYetReapedIsDead(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	ended := exec.Command("true")
	require.NoError(t, ended.Start())
	eventually(t, "the process to count as dead", func() bool {
		_, running := inspectProcess(ended.Process.Pid)
		return !running
	})
	require.NoError(t, ended.Wait())
}
