package setup

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"

	"daybook/checkpoint"
	"daybook/internal/store"
)

// checkLake writes where the service will, and reports whether a live process owns the lake.
func (s *Subject) checkLake(ctx context.Context, lake *section, folders []string) (owned bool) {
	options := s.Store
	options.Timeout = patience
	remedy := "check that HDFS is up and out of safe mode, and the address in lake.root"
	if !strings.HasPrefix(options.Root, "hdfs://") {
		remedy = "let this user write there (chown), or choose another lake.root"
		// A check makes no local lake: it tries the folder in which one would be made.
		if parent := nearestLocal(options.Root); parent != options.Root {
			lake.summary = options.Root + " can be made"
			lake.failed(probeLocal(parent), remedy)
			return false
		}
	}
	files, err := store.Direct(options)
	if lake.failed(err, remedy) {
		return false
	}
	defer func() { _ = files.Close() }()
	if lake.failed(files.MkdirAll(ctx, "."), remedy) {
		return false
	}
	lake.summary = options.Root + " can be written"
	instance, tried := checkpoint.NewLake(files, s.Config.Name), map[string]bool{}
	if lake.failed(instance.CheckUser(ctx), remedy) {
		return false
	}
	warnOfOpenRoot(ctx, files, lake)
	for _, folder := range append([]string{path.Clean(instance.Path("."))}, folders...) {
		// A folder that is missing will be made in the nearest one that is not.
		for ; folder != "." && !tried[folder]; folder = path.Dir(folder) {
			if _, err := files.Stat(ctx, folder); !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
		if !tried[folder] {
			tried[folder] = true
			lake.failed(probe(ctx, files, folder), remedy)
		}
	}
	holder, err := instance.Holder(ctx)
	return !lake.failed(err, remedy) && holder != nil
}

// warnOfOpenRoot is for a root of another user's. The service makes one of its own sticky.
func warnOfOpenRoot(ctx context.Context, files store.Store, lake *section) {
	root, err := files.Stat(ctx, ".")
	location := files.Locate(".")
	if err == nil && root.LetsOthersReplace() && location.OwnerName(root.Owner) != location.User {
		lake.warn("other users can write in "+location.String()+", and so can move _daybook away", "run "+location.ChmodCommand("+t"))
	}
}

// probe writes, renames and removes a file, in a folder that Hive and Spark ignore.
func probe(ctx context.Context, files store.Store, parent string) error {
	folder := path.Join(parent, ".daybook-check-"+rand.Text())
	if err := files.Withholding(0o077).Mkdir(ctx, folder); err != nil {
		return err
	}
	err := files.Put(ctx, folder+"/written", store.Bytes([]byte("daybook check\n")))
	if err == nil {
		err = files.Rename(ctx, folder+"/written", folder+"/renamed")
	}
	return errors.Join(err, files.RemoveAll(context.WithoutCancel(ctx), folder))
}

// nearestLocal is the folder, or its nearest ancestor that is not missing.
func nearestLocal(folder string) string {
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) && folder != filepath.Dir(folder) {
		return nearestLocal(filepath.Dir(folder))
	}
	return folder
}

func probeLocal(folder string) error {
	file, err := os.CreateTemp(folder, ".daybook-check-")
	if err != nil {
		return err
	}
	_, err = file.WriteString("daybook check\n")
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func (s *Subject) checkHost(host *section, owned bool) {
	c := s.Config
	host.summary = "scratch in " + c.Scratch
	host.failed(probeLocal(nearestLocal(c.Scratch)), "let this user write there (chown), or set `scratch` to another folder")
	_, err := c.MaskKey.Read()
	host.failed(err, "")
	if c.HTTP == "" || owned {
		return
	}
	listener, err := net.Listen("tcp", c.HTTP)
	if err != nil {
		host.warn("`run` could not serve HTTP now: "+err.Error(), "set `http` to another address, or to \"\" for none")
		return
	}
	_ = listener.Close()
}
