package daybooktest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/child"
)

// Result is the outcome of a command. Code is -1 if a signal ended it.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Run runs a command that must succeed.
func (d *Daybook) Run(t testing.TB, args ...string) Result {
	t.Helper()
	return d.Expect(t, 0, args...)
}

// Expect runs a command that must exit with the code.
func (d *Daybook) Expect(t testing.TB, code int, args ...string) Result {
	t.Helper()
	return d.Start(t, args...).Expect(t, code)
}

// Try runs a command, whatever its exit code.
func (d *Daybook) Try(t testing.TB, args ...string) Result {
	t.Helper()
	return d.Start(t, args...).Wait(t)
}

// Process is a command under way. It has Kill, Signal, Running, Done and PID.
type Process struct {
	*child.Process
	name           string
	stdout, stderr output
}

// Start starts a command, such as "run", which is killed when the test ends. Each command has empty working,
// home and temporary folders, as on a new machine: only the lake carries anything from one to the next.
func (d *Daybook) Start(t testing.TB, args ...string) *Process {
	t.Helper()
	scratch, err := os.MkdirTemp(d.Dir, "scratch-")
	require.NoError(t, err)
	p := &Process{name: "daybook " + strings.Join(args, " ")}
	cmd := exec.Command(Binary(t), append([]string{"-c", d.ConfigFile()}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = scratch, &p.stdout, &p.stderr
	cmd.Env = append(os.Environ(), "HOME="+scratch, "TMPDIR="+scratch, "XDG_CACHE_HOME="+scratch, "GORACE=atexit_sleep_ms=0")
	cmd.Env = append(cmd.Env, d.Env...)
	p.Process, err = child.Start(cmd)
	require.NoError(t, err)
	t.Cleanup(p.Kill)
	d.log.add(p)
	return p
}

// Log returns what the process has written to standard error so far.
func (p *Process) Log() string { return p.stderr.String() }

// Wait waits for the end. A process that hangs is made to log its stacks, and fails the test.
func (p *Process) Wait(t testing.TB) Result {
	t.Helper()
	select {
	case <-p.Done():
	case <-time.After(Patience):
		p.Signal(syscall.SIGCONT)
		p.Signal(syscall.SIGQUIT)
		<-p.Done()
		t.Fatalf("%s did not end within %v", p.name, Patience)
	}
	return Result{p.ExitCode(), p.stdout.String(), p.Log()}
}

// Expect waits for the end, which must be an exit with the code.
func (p *Process) Expect(t testing.TB, code int) Result {
	t.Helper()
	result := p.Wait(t)
	if result.Code != code {
		t.Fatalf("%s exited %d, want %d\n%s", p.name, result.Code, code, result.Stdout)
	}
	return result
}

// Stop sends SIGTERM, on which the process must exit 0.
func (p *Process) Stop(t testing.TB) Result {
	t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Expect(t, 0)
}

// Await waits until the condition holds, and fails as soon as the process ends without it.
func (p *Process) Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	Await(t, what, func() bool {
		t.Helper()
		running, holds := p.Running(), condition()
		if !running && !holds {
			t.Fatalf("%s exited %d during the wait for %s", p.name, p.ExitCode(), what)
		}
		return holds
	})
}

// AwaitLog waits until the process has logged the text.
func (p *Process) AwaitLog(t testing.TB, text string) {
	t.Helper()
	p.Await(t, fmt.Sprintf("%q in the log", text), func() bool { return strings.Contains(p.Log(), text) })
}

// output is a buffer that can be read while it is written.
type output struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.buffer.Write(b)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.buffer.String()
}
