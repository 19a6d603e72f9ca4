// Package state keeps each table as bases and a journal of immutable Parquet files, and merges them into the
// table's rows at any kept position, in bounded memory.
package state

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/url"
	"sync"

	"golang.org/x/sync/errgroup"

	"daybook/internal/manifest"
	"daybook/internal/pqfile"
	"daybook/internal/row"
	"daybook/internal/store"
)

// ErrDamaged says that a state file is missing, or fails its checksum.
var ErrDamaged = errors.New("damaged state")

const uploadsAtOnce = 4

// Options say where state files are.
type Options struct {
	Open func(ctx context.Context, name string) (store.File, error)
	// Put is nil for a reader that does not own the lake: what it writes stays in Scratch.
	Put     func(ctx context.Context, name string, content *io.SectionReader) error
	Epoch   int64
	Scratch string
	// MergeBytes is the memory that one merge may use before it spills.
	MergeBytes int
}

// Files writes and opens state files. A file is written to scratch and can be read from there at once; it is
// in the lake only after Upload. So the log is followed at the same pace while the lake is slow or away.
type Files struct {
	options Options

	mu    sync.Mutex
	count int64
	// fresh has the files that no checkpoint names yet. Their spool is nil once they are uploaded.
	fresh map[string]*spool
	// pins counts the readers of files that checkpoints may have stopped naming.
	pins map[string]int
}

// NewFiles makes the one Files of an epoch.
func NewFiles(options Options) *Files {
	return &Files{options: options, fresh: map[string]*spool{}, pins: map[string]int{}}
}

func (f *Files) add(table row.TableName, kind string, content *spool) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	name := fmt.Sprintf("state/%s/%d-%d-%s.parquet", folderOf(table), f.options.Epoch, f.count, kind)
	f.fresh[name] = content
	return name
}

// folderOf cuts a name that is too long for a folder. Two tables may then share one, as their files' names differ.
func folderOf(table row.TableName) string {
	const longestName = 255
	name := url.QueryEscape(table.String())
	return name[:min(len(name), longestName)]
}

// local gives a file's spool, which the caller closes, or nil where the file is in the lake.
func (f *Files) local(name string) *spool {
	f.mu.Lock()
	defer f.mu.Unlock()
	content := f.fresh[name]
	if content != nil {
		content.share()
	}
	return content
}

// Upload puts those of the files that are still in scratch into the lake. Two calls at once must not share a file.
func (f *Files) Upload(ctx context.Context, files iter.Seq[manifest.File]) error {
	if f.options.Put == nil {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(uploadsAtOnce)
	for file := range files {
		content := f.local(file.Name)
		if content == nil {
			continue
		}
		group.Go(func() error {
			defer content.release()
			if err := f.options.Put(ctx, file.Name, io.NewSectionReader(content, 0, file.Bytes)); err != nil {
				return err
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			if f.fresh[file.Name] != nil {
				content.release()
				f.fresh[file.Name] = nil
			}
			return nil
		})
	}
	return group.Wait()
}

// Release ends the care for files: a checkpoint names them now, or none ever will.
func (f *Files) Release(files iter.Seq[manifest.File]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for file := range files {
		if content := f.fresh[file.Name]; content != nil {
			content.release()
		}
		delete(f.fresh, file.Name)
	}
}

// InUse reports whether a file that no checkpoint names is still wanted.
func (f *Files) InUse(name string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, fresh := f.fresh[name]
	return fresh || f.pins[name] > 0
}

// Pin keeps files in the lake until unpin is called.
func (f *Files) Pin(files iter.Seq[manifest.File]) (unpin func()) {
	add := func(n int) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for file := range files {
			if f.pins[file.Name] += n; f.pins[file.Name] == 0 {
				delete(f.pins, file.Name)
			}
		}
	}
	add(1)
	return func() { add(-1) }
}

// Waiting is the size of the finished files that are only in scratch.
func (f *Files) Waiting() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	var size int64
	for _, content := range f.fresh {
		if content != nil {
			size += content.Size()
		}
	}
	return size
}

// Close frees the scratch space.
func (f *Files) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, content := range f.fresh {
		if content != nil {
			content.release()
		}
	}
	clear(f.fresh)
}

// openFile is a state file that is open for reading.
type openFile struct {
	*pqfile.StateReader
	io.Closer
}

func (f *Files) open(ctx context.Context, file manifest.File) (openFile, error) {
	var content store.File
	if local := f.local(file.Name); local != nil {
		content = local
	} else {
		var err error
		if content, err = f.options.Open(ctx, file.Name); err != nil {
			return openFile{}, readError(file, err)
		}
	}
	if content.Size() != file.Bytes {
		_ = content.Close()
		return openFile{}, fmt.Errorf("%w: %s has %d bytes, not %d", ErrDamaged, file.Name, content.Size(), file.Bytes)
	}
	reader, err := pqfile.OpenState(content, file.Bytes, file.Checksum)
	if err != nil {
		_ = content.Close()
		return openFile{}, readError(file, err)
	}
	return openFile{reader, content}, nil
}

func readError(file manifest.File, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w: %s is missing", ErrDamaged, file.Name)
	case errors.Is(err, pqfile.ErrDamaged), errors.Is(err, store.ErrCorrupt):
		return fmt.Errorf("%w: %s: %w", ErrDamaged, file.Name, err)
	}
	return fmt.Errorf("read %s: %w", file.Name, err)
}
