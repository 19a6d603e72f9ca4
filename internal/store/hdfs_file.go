package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"daybook/internal/fault"
)

// A read of less than a page fetches whole pages, and an open file keeps its last few.
const (
	pageSize  = 256 << 10
	keptPages = 4
	// maxSkip is how much is read and thrown away to spare a new connection.
	maxSkip = 2 * pageSize
)

// clusterFile reads from HDFS, where each jump costs a new connection to a DataNode.
type clusterFile struct {
	ctx   context.Context
	pool  *pool
	path  string
	inode uint64
	size  int64

	mutex   sync.Mutex
	pages   []page    // the last used is last
	cursors []*cursor // those not in use
	closed  bool
}

type page struct {
	offset  int64
	content []byte
}

// cursor is a stream from a DataNode. It may be used only with its session in hand.
type cursor struct {
	session  *session
	reader   *hdfs.FileReader
	offset   int64
	lastUsed time.Time
	// confirmed says that the blocks it has looked up, by name, are this file's.
	confirmed bool
}

func (c *cursor) reaches(offset int64) bool { return c.offset <= offset && offset <= c.offset+maxSkip }

// read never lets the library seek on an open stream. It takes an offset in the file for one in the stream's
// block, and so can give the bytes of another block. A seek to the start always closes the stream.
func (c *cursor) read(p []byte, offset int64) (err error) {
	if c.offset > 0 && c.reaches(offset) {
		_, err = io.CopyN(io.Discard, c.reader, offset-c.offset)
	} else if _, err = c.reader.Seek(0, io.SeekStart); err == nil {
		_, err = c.reader.Seek(offset, io.SeekStart)
	}
	if err == nil {
		_, err = io.ReadFull(c.reader, p)
	}
	return err
}

func (c *cluster) Open(ctx context.Context, name string) (File, error) {
	if err := checkNames(name); err != nil {
		return nil, err
	}
	f := &clusterFile{ctx: ctx, pool: c.pool, path: c.path(name)}
	err := c.pool.with(ctx, func(s *session) error {
		reader, err := s.client.Open(f.path)
		if err != nil {
			return err
		}
		info := reader.Stat()
		if info.IsDir() {
			return fmt.Errorf("%s is a folder: %w", f.path, fs.ErrInvalid)
		}
		if status := statusOf(info); status.GetEcPolicy() != nil {
			return fault.Setupf("%s is erasure-coded, which Daybook cannot read: copy the lake to a folder set with `hdfs ec -setPolicy -replicate`", f.path)
		}
		f.inode, f.size = statusOf(info).GetFileId(), info.Size()
		f.cursors = []*cursor{{session: s, reader: reader, lastUsed: time.Now()}}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func statusOf(info fs.FileInfo) *hdfs.FileStatus {
	status, _ := info.Sys().(*hdfs.FileStatus)
	return status
}

func (f *clusterFile) Size() int64 { return f.size }

func (f *clusterFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	wanted := p[:max(0, min(int64(len(p)), f.size-offset))]
	for done := 0; done < len(wanted); {
		n, err := f.readSome(wanted[done:], offset+int64(done))
		if err != nil {
			return done, err
		}
		done += n
	}
	if len(wanted) < len(p) {
		return len(wanted), io.EOF
	}
	return len(p), nil
}

func (f *clusterFile) readSome(p []byte, offset int64) (int, error) {
	start := offset - offset%pageSize
	content := f.keptPage(start)
	if content == nil && len(p) >= pageSize {
		// Stopping at a page's edge leaves the stream where the next page begins.
		whole := p[:len(p)-int((offset+int64(len(p)))%pageSize)]
		return len(whole), f.fetch(whole, offset)
	}
	if content == nil {
		content = make([]byte, min(pageSize, f.size-start))
		if err := f.fetch(content, start); err != nil {
			return 0, err
		}
		f.mutex.Lock()
		f.pages = append(slices.Delete(f.pages, 0, max(0, len(f.pages)+1-keptPages)), page{start, content})
		f.mutex.Unlock()
	}
	return copy(p, content[offset-start:]), nil
}

func (f *clusterFile) keptPage(offset int64) []byte {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for i, kept := range f.pages {
		if kept.offset == offset {
			f.pages = append(slices.Delete(f.pages, i, i+1), kept)
			return kept.content
		}
	}
	return nil
}

func (f *clusterFile) fetch(p []byte, offset int64) error {
	preferred, err := f.sessionsFor(offset)
	if err != nil {
		return err
	}
	return f.pool.with(f.ctx, func(s *session) error {
		c, err := f.takeCursor(s)
		if err != nil {
			return err
		}
		err = c.read(p, offset)
		if err != nil || !c.confirmed {
			if info, err := s.client.Stat(f.path); err != nil || statusOf(info).GetFileId() != f.inode {
				_ = c.reader.Close()
				return cmp.Or(err, errReplaced)
			}
		}
		if err != nil {
			_ = c.reader.Close()
			return fmt.Errorf("read %s: %w", f.path, err)
		}
		c.offset, c.lastUsed, c.confirmed = offset+int64(len(p)), time.Now(), true
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if f.closed {
			return c.reader.Close()
		}
		f.cursors = append(f.cursors, c)
		return nil
	}, preferred...)
}

// sessionsFor lists the sessions that have a cursor, first those that reach offset without a new connection.
// It drops cursors that have been idle, as a DataNode hangs up on them and their block tokens expire.
func (f *clusterFile) sessionsFor(offset int64) ([]*session, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.closed {
		return nil, fs.ErrClosed
	}
	var near, far []*session
	f.cursors = slices.DeleteFunc(f.cursors, func(c *cursor) bool {
		switch {
		case c.session.alive.Err() != nil || time.Since(c.lastUsed) > maxIdleTime:
			_ = c.reader.Close()
			return true
		case c.reaches(offset):
			near = append(near, c.session)
		default:
			far = append(far, c.session)
		}
		return false
	})
	return append(near, far...), nil
}

func (f *clusterFile) takeCursor(s *session) (*cursor, error) {
	f.mutex.Lock()
	if i := slices.IndexFunc(f.cursors, func(c *cursor) bool { return c.session == s }); i >= 0 {
		defer f.mutex.Unlock()
		c := f.cursors[i]
		f.cursors = slices.Delete(f.cursors, i, i+1)
		return c, nil
	}
	f.mutex.Unlock()
	reader, err := s.client.Open(f.path)
	return &cursor{session: s, reader: reader}, err
}

func (f *clusterFile) Close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, c := range f.cursors {
		_ = c.reader.Close()
	}
	f.cursors, f.pages, f.closed = nil, nil, true
	return nil
}
