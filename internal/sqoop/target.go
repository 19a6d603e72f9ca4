package sqoop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"

	"go.uber.org/zap"

	"daybook/internal/fault"
	"daybook/internal/store"
)

// target is an import's folder. Files gather in a hidden folder, and the old content is untouched until all are whole.
type target struct {
	// parent holds the folder.
	parent     store.Store
	place      store.Place
	whenExists whenExists
	staging    string
	log        *zap.Logger
}

func (j *job) openTarget(ctx context.Context, log *zap.Logger) (*target, error) {
	parent, place, err := j.open(ctx, j.targetDir, log)
	if err != nil {
		return nil, fmt.Errorf("the target folder: %w", err)
	}
	t := &target{parent: parent, place: place, whenExists: j.whenExists, staging: ".daybook-import-" + rand.Text(), log: log}
	old, err := parent.Stat(ctx, place.Name)
	absent := errors.Is(err, fs.ErrNotExist)
	switch {
	case j.whenExists == replaceOld && (absent || err == nil && old.IsDir):
		err = t.checkReplaceable(ctx)
	case absent:
		return t, nil
	case err != nil:
	case !old.IsDir:
		err = fault.Setupf("%s is a file: name a folder as the target", place)
	case j.whenExists == refuseOld && j.increment != nil:
		err = fault.Setupf("the output directory %s already exists: --incremental lastmodified needs --append, or a new folder", place)
	case j.whenExists == refuseOld:
		err = t.exists()
	case j.whenExists == addToOld:
		t.staging = path.Join(place.Name, t.staging) // the parent need not be writable
	}
	if err != nil {
		_ = parent.Close()
		return nil, err
	}
	return t, nil
}

func (t *target) exists() error {
	return fault.Setupf("the output directory %s already exists: add --delete-target-dir or --append, or name another", t.place)
}

func (t *target) begin(ctx context.Context) error { return t.parent.MkdirAll(ctx, t.staging) }

func (t *target) put(ctx context.Context, name string, content *io.SectionReader) error {
	return t.parent.Put(ctx, path.Join(t.staging, name), content)
}

// close drops whatever was not published, also after an interrupt.
func (t *target) close(ctx context.Context) {
	t.discard(context.WithoutCancel(ctx), t.staging)
	_ = t.parent.Close()
}

func (t *target) discard(ctx context.Context, name string) {
	if err := t.parent.RemoveAll(ctx, name); err != nil {
		t.log.Warn("a hidden file or folder is left behind; remove it", zap.String("in", t.place.Folder.Root), zap.String("name", name), zap.Error(err))
	}
}

// publish shows the files. Once begun it is not interrupted, and where it fails it takes back what it did.
func (t *target) publish(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if t.whenExists == addToOld {
		return t.add(ctx)
	}
	if err := t.put(ctx, "_SUCCESS", store.Bytes(nil)); err != nil {
		return err
	}
	err := t.parent.Rename(ctx, t.staging, t.place.Name)
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case t.whenExists == refuseOld:
		return t.exists()
	}
	// The folder may have gained data while the rows were read.
	if err := t.checkReplaceable(ctx); err != nil {
		return err
	}
	aside := t.staging + "-old"
	if err := t.parent.Rename(ctx, t.place.Name, aside); err != nil {
		return err
	}
	if err := t.parent.Rename(ctx, t.staging, t.place.Name); err != nil {
		if undoing := t.parent.Rename(ctx, aside, t.place.Name); undoing != nil {
			return fmt.Errorf("%w; the old folder is now %s in %s: move it back", err, aside, t.place.Folder.Root)
		}
		return err
	}
	t.discard(ctx, aside)
	return nil
}

var partName = regexp.MustCompile(`^part(?:-[a-z]+)*-(\d{5,9})(\..*)?$`)

// add moves the files in, numbered after those that are there.
func (t *target) add(ctx context.Context) (err error) {
	staged, err := t.parent.List(ctx, t.staging)
	if err != nil {
		return err
	}
	if err := t.parent.Mkdir(ctx, t.place.Name); err != nil {
		return err
	}
	first, release, err := t.reserve(ctx, numberAfter(staged))
	defer release()
	if err != nil {
		return err
	}
	var moved []string
	for _, file := range staged {
		m := partName.FindStringSubmatch(file.Name)
		number, _ := strconv.Atoi(m[1])
		moved = append(moved, path.Join(t.place.Name, fmt.Sprintf("part-m-%05d%s", first+number, m[2])))
		if err := t.parent.Rename(ctx, path.Join(t.staging, file.Name), moved[len(moved)-1]); err != nil {
			for _, name := range slices.Backward(moved) {
				if undoing := t.parent.RemoveAll(ctx, name); undoing != nil {
					return fmt.Errorf("%w; before the next try, remove the parts from number %d on in %s", err, first, t.place)
				}
			}
			return err
		}
	}
	return nil
}

// reserve finds count free numbers in a row. A rename would replace the file of an import that appends at the same
// time, so each number is claimed with a hidden file, until release.
func (t *target) reserve(ctx context.Context, count int) (first int, release func(), err error) {
	var claims []string
	release = func() {
		for _, claim := range claims {
			t.discard(ctx, claim)
		}
	}
	// Each round ends with a look at the folder, since a rival may have used and released a number meanwhile.
	for next := 0; ; {
		entries, err := t.parent.List(ctx, t.place.Name)
		if err != nil {
			return 0, release, err
		}
		first = max(first, numberAfter(entries))
		if next >= first+count {
			return first, release, nil
		}
		for next = max(next, first); next < first+count; next++ {
			claim := path.Join(t.place.Name, fmt.Sprintf(".daybook-claim-%05d", next))
			switch err := t.parent.Put(ctx, claim, store.Bytes([]byte(t.staging))); {
			case errors.Is(err, fs.ErrExist):
				first = next + 1
			case err != nil:
				return 0, release, err
			default:
				claims = append(claims, claim)
			}
		}
	}
}

// numberAfter is one more than the greatest number of a part, or 0.
func numberAfter(entries []store.Entry) (next int) {
	for _, entry := range entries {
		if m := partName.FindStringSubmatch(entry.Name); m != nil {
			number, _ := strconv.Atoi(m[1])
			next = max(next, number+1)
		}
	}
	return next
}
