package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/colinmarc/hdfs/v2"
)

// cluster is a store in HDFS.
type cluster struct {
	root              string
	fileMode, dirMode fs.FileMode
	pool              *pool
}

func newHDFS(url string, options Options) (Store, error) {
	clientOptions, root, err := locate(url, options.Kerberos)
	if err != nil {
		return nil, err
	}
	return &cluster{
		root: root, fileMode: cmp.Or(options.FileMode, 0o644), dirMode: cmp.Or(options.DirMode, 0o755),
		pool: &pool{options: clientOptions, kerberos: options.Kerberos, timeout: cmp.Or(options.Timeout, time.Minute)},
	}, nil
}

func (c *cluster) path(name string) string { return path.Join(c.root, name) }

func (c *cluster) Put(ctx context.Context, name string, content *io.SectionReader) error {
	if err := checkMovable(name); err != nil {
		return err
	}
	made := false
	err := c.pool.with(ctx, func(s *session) error {
		file, err := s.client.CreateFile(c.path(name), s.defaults.Replication, s.defaults.BlockSize, c.fileMode)
		if err != nil {
			return err
		}
		made = true
		if err := fill(s, file, content); err != nil {
			// This ends the library's goroutines for the block. With the sockets closed, it cannot wait.
			s.kill()
			_ = file.Abandon()
			return fmt.Errorf("write %s: %w", c.path(name), err)
		}
		return nil
	})
	if err != nil && made {
		return unfinished{err}
	}
	return err
}

// fill has each block flushed to the DataNodes' disks, which closing a file does not do.
func fill(s *session, file *hdfs.FileWriter, content *io.SectionReader) error {
	for from := int64(0); from < content.Size(); from += s.defaults.BlockSize {
		if err := copyContent(file, content, from, min(from+s.defaults.BlockSize, content.Size())); err != nil {
			return err
		}
		if err := file.Hsync(); err != nil {
			return err
		}
	}
	_, err := backoff.Retry(s.alive, func() (struct{}, error) {
		err := file.Close()
		if !hdfs.IsErrReplicating(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithMaxElapsedTime(s.timeout), backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: 2 * time.Millisecond, Multiplier: 2, MaxInterval: time.Second,
	}))
	return err
}

func (c *cluster) List(ctx context.Context, dir string) (entries []Entry, err error) {
	if err := checkNames(dir); err != nil {
		return nil, err
	}
	err = c.pool.with(ctx, func(s *session) error {
		folder, err := s.client.Open(c.path(dir))
		if err != nil {
			return err
		}
		if !folder.Stat().IsDir() {
			return fmt.Errorf("%s is not a folder: %w", c.path(dir), fs.ErrInvalid)
		}
		infos, err := folder.Readdir(0)
		for _, info := range infos {
			entries = append(entries, entryOf(info))
		}
		return err
	})
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

func (c *cluster) Stat(ctx context.Context, name string) (entry Entry, err error) {
	if err := checkNames(name); err != nil {
		return Entry{}, err
	}
	err = c.pool.with(ctx, func(s *session) error {
		info, err := s.client.Stat(c.path(name))
		if err == nil {
			entry = entryOf(info)
		}
		return err
	})
	return entry, err
}

func (c *cluster) Mkdir(ctx context.Context, dir string) error {
	if err := checkNames(dir); err != nil {
		return err
	}
	return c.pool.with(ctx, func(s *session) error {
		err := s.client.Mkdir(c.path(dir), c.dirMode)
		if errors.Is(err, fs.ErrExist) {
			if info, err := s.client.Stat(c.path(dir)); err != nil || info.IsDir() {
				return err
			}
		}
		return err
	})
}

func (c *cluster) MkdirAll(ctx context.Context, dir string) error {
	if err := checkNames(dir); err != nil {
		return err
	}
	return c.pool.with(ctx, func(s *session) error { return c.mkdirAll(s, c.path(dir)) })
}

// mkdirAll goes level by level, since HDFS would give the levels between their parent's mode and not ours.
func (c *cluster) mkdirAll(s *session, dir string) error {
	if parent := path.Dir(dir); parent != dir {
		_, err := s.client.Stat(parent)
		if errors.Is(err, fs.ErrNotExist) {
			err = c.mkdirAll(s, parent)
		}
		if err != nil {
			return err
		}
	}
	return s.client.MkdirAll(dir, c.dirMode)
}

func (c *cluster) Rename(ctx context.Context, from, to string) error {
	if err := checkMovable(from, to); err != nil {
		return err
	}
	return c.pool.with(ctx, func(s *session) error { return s.client.Rename(c.path(from), c.path(to)) })
}

func (c *cluster) RemoveAll(ctx context.Context, name string) error {
	if err := checkMovable(name); err != nil {
		return err
	}
	return c.pool.with(ctx, func(s *session) error { return s.client.RemoveAll(c.path(name)) })
}

func (c *cluster) Close() error {
	c.pool.close()
	return nil
}
