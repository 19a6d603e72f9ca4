package daybooktest

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// Log returns what all commands so far have written to standard error.
func (d *Daybook) Log() string { return d.log.String() }

type processLog struct {
	mutex     sync.Mutex
	processes []*Process
}

func (l *processLog) add(p *Process) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.processes = append(l.processes, p)
}

func (l *processLog) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var all strings.Builder
	for _, p := range l.processes {
		if log := p.Log(); log != "" {
			fmt.Fprintf(&all, "$ %s\n%s", p.name, log)
		}
	}
	return all.String()
}

const logBytesShown = 64 << 10

// finish fails the test for a crash, whose exit code of 2 could pass for a usage error, and for a race
// in a process that was killed before it could exit with one. It prints the log of a failed test.
func (l *processLog) finish(t testing.TB) {
	t.Helper()
	log := l.String()
	for _, sign := range []string{"\npanic: ", "\nfatal error: ", "WARNING: DATA RACE"} {
		if at := strings.Index(log, sign); at >= 0 {
			t.Errorf("daybook logged: %.4000s", log[at:])
		}
	}
	if t.Failed() {
		t.Logf("daybook's log:\n%s", log[max(0, len(log)-logBytesShown):])
	}
}

// Mentions fails the test for each of the phrases that the text lacks.
func Mentions(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

// Omits fails the test for each of the phrases that the text has.
func Omits(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in:\n%s", phrase, text)
		}
	}
}
