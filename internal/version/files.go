package version

import "sync"

// Files knows which state files and segments this process may still read or name. A file that it calls dead stays in
// the lake only while a kept checkpoint names it. It is safe for concurrent use.
type Files struct {
	mu    sync.Mutex
	holds map[string]int
	// cleanups run when their files die.
	cleanups map[string]func()
}

// NewFiles knows no file yet.
func NewFiles() *Files { return &Files{holds: map[string]int{}, cleanups: map[string]func(){}} }

// Add makes a new file alive, held by its writer. cleanup is called when it dies.
func (f *Files) Add(name string, cleanup func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.holds[name]++
	f.cleanups[name] = cleanup
}

// Hold keeps files alive until a matching Release.
func (f *Files) Hold(names ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range names {
		f.holds[name]++
	}
}

// Release ends one hold on each file.
func (f *Files) Release(names ...string) {
	for _, cleanup := range f.release(names) {
		cleanup()
	}
}

func (f *Files) release(names []string) (cleanups []func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range names {
		if f.holds[name] == 0 {
			panic("the file " + name + " was released more often than it was held")
		}
		f.holds[name]--
		if f.holds[name] > 0 {
			continue
		}
		delete(f.holds, name)
		if cleanup := f.cleanups[name]; cleanup != nil {
			cleanups = append(cleanups, cleanup)
			delete(f.cleanups, name)
		}
	}
	return cleanups
}

// IsAlive reports whether anything holds a file.
func (f *Files) IsAlive(name string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.holds[name] > 0
}
