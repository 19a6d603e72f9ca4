package version

import (
	"sync/atomic"

	"daybook/internal/manifest"
)

// Version is a manifest that never changes. Its files stay alive until each of its users has released it.
type Version struct {
	*manifest.Manifest
	files *Files
	users atomic.Int64
}

// New makes a version of a manifest that nobody will change again. The caller is its first user.
func New(m *manifest.Manifest, files *Files) *Version {
	v := &Version{Manifest: m, files: files}
	v.users.Store(1)
	files.Hold(m.FileNames()...)
	return v
}

// Acquire adds a user. Only one who is a user already may call it.
func (v *Version) Acquire() *Version {
	v.users.Add(1)
	return v
}

// Release ends one user's use of the files. The manifest itself can still be read.
func (v *Version) Release() {
	if v.users.Add(-1) == 0 {
		v.files.Release(v.FileNames()...)
	}
}
