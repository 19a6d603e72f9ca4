package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"
)

// surveyInterval is how often the state's folders are listed. In between, the owner knows what it has written.
const surveyInterval = 6 * time.Hour

// Collect thins the old checkpoints, then removes the state files that no kept checkpoint names and inUse does not
// claim. inUse must claim a file from before its PutFile until a Save that names it has returned; Save waits while
// Collect runs. While the newest checkpoint is damaged, nothing is removed.
func (o *Owner) Collect(ctx context.Context, keepSince time.Time, inUse func(name string) bool) error {
	o.commits.Lock()
	defer o.commits.Unlock()
	ids, err := o.summariseAll(ctx)
	if err == nil && o.now().Sub(o.surveyed) > surveyInterval {
		if err = o.survey(ctx, stateDir); err == nil {
			o.surveyed = o.now()
		}
	}
	// What a superseded owner has read above is its successor's, and proves nothing.
	if err := cmp.Or(o.checkFence(ctx), err); err != nil {
		return err
	}
	kept := retain(ids, o.summaries, keepSince)
	var dropped []string
	for _, id := range ids {
		if !slices.Contains(kept, id) {
			dropped = append(dropped, o.lake.CheckpointPath(id))
		}
	}
	if err := o.remove(ctx, dropped); err != nil {
		return err
	}
	maps.DeleteFunc(o.summaries, func(id int64, _ *summary) bool { return !slices.Contains(kept, id) })
	if err := o.removeUnnamed(ctx, inUse); err != nil {
		return err
	}
	return o.sweepLitter(ctx)
}

// summariseAll lists the checkpoints, and reads those that it has not met before.
func (o *Owner) summariseAll(ctx context.Context) ([]int64, error) {
	newest := o.savedID
	if newest == 0 {
		saved, err := o.lake.Latest(ctx)
		if err != nil || saved == nil {
			return nil, err
		}
		newest, o.savedID, o.summaries[saved.ID] = saved.ID, saved.ID, summarise(saved)
	}
	ids, err := o.lake.List(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(ids, newest) {
		return nil, o.lake.lost(newest)
	}
	for _, id := range ids {
		if o.summaries[id] != nil {
			continue
		}
		switch saved, err := o.lake.Load(ctx, id); {
		case err == nil:
			o.summaries[id] = summarise(saved)
		case id < newest && (errors.Is(err, ErrDamaged) || errors.Is(err, fs.ErrNotExist)):
			o.summaries[id] = &summary{damaged: true}
		default:
			return nil, err
		}
	}
	return ids, nil
}

func (o *Owner) survey(ctx context.Context, dir string) error {
	entries, err := o.lake.list(ctx, o.lake.path(dir))
	for i := 0; err == nil && i < len(entries); i++ {
		if name := dir + "/" + entries[i].Name; entries[i].IsDir {
			err = o.survey(ctx, name)
		} else {
			o.noteFiles(name)
		}
	}
	return err
}

func (o *Owner) noteFiles(names ...string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, name := range names {
		o.files[name] = true
	}
}

func (o *Owner) removeUnnamed(ctx context.Context, inUse func(name string) bool) error {
	o.mutex.Lock()
	garbage := maps.Clone(o.files)
	o.mutex.Unlock()
	for _, s := range o.summaries {
		for _, file := range s.files {
			delete(garbage, file.Value())
		}
	}
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(garbage)) {
		if inUse != nil && inUse(name) {
			delete(garbage, name)
		} else {
			paths = append(paths, o.lake.path(name))
		}
	}
	if err := o.remove(ctx, paths); err != nil {
		return err
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	maps.DeleteFunc(o.files, func(name string, _ bool) bool { return garbage[name] })
	return nil
}
