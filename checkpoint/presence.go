package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Presence says which process was last alive when.
type Presence struct {
	Host string `json:"host"`
	PID  int    `json:"pid"`
	// Space tells within which boot and which container the PID counts. Two of them may share a host name.
	Space string `json:"space,omitempty"`
	// Birth tells the process from a later one with the same PID.
	Birth   string    `json:"birth,omitempty"`
	Renewed time.Time `json:"renewed"`
	Expires time.Time `json:"expires"`
}

func present(ttl time.Duration) Presence {
	host, _ := os.Hostname()
	birth, _ := inspectProcess(os.Getpid())
	now := time.Now().UTC()
	return Presence{Host: host, PID: os.Getpid(), Space: ownSpace(), Birth: birth, Renewed: now, Expires: now.Add(ttl)}
}

// ownSpace is empty where the system does not tell it.
var ownSpace = sync.OnceValue(func() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(boot)) + namespace
})

// live goes by the clock, except that a process whose PID can be looked up here is seen to be dead at once.
func (p Presence) live() bool {
	if time.Now().After(p.Expires) {
		return false
	}
	host, err := os.Hostname()
	isInOtherSpace := p.Space != "" && p.Space != ownSpace()
	if err != nil || host != p.Host || isInOtherSpace || p.PID <= 0 {
		return true
	}
	birth, running := inspectProcess(p.PID)
	return running && (birth == "" || p.Birth == "" || birth == p.Birth)
}

// inspectProcess gives an empty birth where the system does not tell it.
func inspectProcess(pid int) (birth string, running bool) {
	if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return "", false
	}
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The fields after the command's name, which may itself hold spaces and brackets.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const state, startTime = 0, 19
	if len(fields) <= startTime {
		return "", true
	}
	return fields[startTime], fields[state] != "Z"
}
