package elasticsearch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"daybook/writers"
)

// An instance marks each of its indexes with a hidden alias, and writes documents only through that alias.
//
//   - Other instances see whose the index is, even while it is empty.
//   - The alias goes with the index. A bulk that is under way then cannot make the index again with a guessed
//     mapping, and cannot reach an index that someone else has made under the name.
//   - The alias ends in a digest of the index's UUID, so a copy of it on another index marks nothing.

// ownPrefix starts the name of every index and alias that Daybook names for itself.
const ownPrefix = "daybook-"

// hiddenAlias defines a mark.
var hiddenAlias = members{"is_hidden": []byte("true")}

// digestOf is short, and legal in a name.
func digestOf(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", digest[:8])
}

// ownName gives a name of this instance's that ends in a digest.
func (w *Writer) ownName(middle, digest string) string {
	name := w.stateIndex() + middle
	return strings.ToValidUTF8(name[:min(len(name), maxIndexName-len(digest)-1)], "") + "-" + digest
}

// markOf is the alias by which this instance writes to the index with that UUID.
func (w *Writer) markOf(uuid string) string { return w.ownName("", digestOf(uuid)) }

// marks lists the aliases by which any instance has marked an index.
func (i *index) marks() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(i.Aliases)), func(alias string) bool {
		return !strings.HasPrefix(alias, ownPrefix) || !strings.HasSuffix(alias, digestOf(i.uuid()))
	})
}

func (w *Writer) hasMarked(description *index) bool {
	return slices.Contains(description.marks(), w.markOf(description.uuid()))
}

func (w *Writer) othersMarks(description *index) []string {
	own := w.markOf(description.uuid())
	return slices.DeleteFunc(description.marks(), func(mark string) bool { return mark == own })
}

// mayWrite fails unless an index is this instance's, is empty and nobody's, or is to be adopted.
func (w *Writer) mayWrite(ctx context.Context, name string, description *index) error {
	isKnown := len(w.state.tenants(description)) > 0
	if others := w.othersMarks(description); len(others) > 0 {
		owner := strings.TrimSuffix(strings.TrimPrefix(others[0], ownPrefix), "-"+digestOf(description.uuid()))
		switch {
		case isKnown:
			// Adopting it back would have two instances take turns for ever.
			return unusablef("the index %s has been taken over by the instance %s: change elasticsearch.index, "+
				"or stop that instance and delete the index", name, owner)
		case !w.options.Adopt:
			return unusablef("the index %s belongs to the instance %s: change elasticsearch.index, "+
				"or set elasticsearch.adopt to true to take it over and delete its documents", name, owner)
		}
	}
	if isKnown || w.hasMarked(description) || w.options.Adopt {
		return nil
	}
	isEmpty, err := w.client.isEmpty(ctx, description.name)
	if err == nil && !isEmpty {
		return unusablef("the index %s holds documents that this instance did not write: change elasticsearch.index, "+
			"or set elasticsearch.adopt to true to take it over and delete them", name)
	}
	return err
}

// mark makes an index this instance's alone.
func (w *Writer) mark(ctx context.Context, description *index) error {
	others := w.othersMarks(description)
	if w.hasMarked(description) && len(others) == 0 {
		return nil
	}
	actions := []aliasAction{addAlias(description.name, w.markOf(description.uuid()), hiddenAlias)}
	for _, other := range others {
		actions = append(actions, removeAlias(description.name, other))
	}
	return w.client.changeAliases(ctx, actions)
}

// locate gives the index that a filling writes to, or nil if that is gone or no longer this instance's. live is
// what the filling's Index stands for now.
func (w *Writer) locate(ctx context.Context, f *filling, live *index) (*index, error) {
	if live == nil || len(w.othersMarks(live)) > 0 {
		return nil, nil
	}
	written := live
	if f.Successor != nil && f.Successor.Replaces == live.uuid() {
		var err error
		if written, err = w.client.describe(ctx, f.Successor.Name); err != nil || written == nil {
			return nil, err
		}
	}
	if written.uuid() != f.UUID || !f.isUnmarked() && !w.hasMarked(written) {
		return nil, nil
	}
	return written, nil
}

func lost(name string) error {
	return fmt.Errorf("the index %s has been deleted or replaced; %w", name, writers.ErrStale)
}

// describeAll describes the index of each filling. One that cannot be used counts as missing, so that its
// table starts again and is refused then, alone.
func (w *Writer) describeAll(ctx context.Context, entries []*entry) (map[string]*index, error) {
	indexes := map[string]*index{}
	for _, e := range entries {
		name := e.Filling.Index
		if _, known := indexes[name]; known {
			continue
		}
		description, err := w.client.describe(ctx, name)
		if err != nil && reasonOf(err, name) == "" {
			return nil, err
		}
		indexes[name] = description
	}
	return indexes, nil
}

// Verify implements writers.Mirror.
func (w *Writer) Verify(ctx context.Context) error {
	return w.verify(ctx, slices.DeleteFunc(w.state.filled(), func(e *entry) bool { return e.isLost }))
}

func (w *Writer) verify(ctx context.Context, entries []*entry) error {
	indexes, err := w.describeAll(ctx, entries)
	if err != nil {
		return err
	}
	for _, e := range entries {
		written, err := w.locate(ctx, e.Filling, indexes[e.Filling.Index])
		if err != nil {
			return err
		}
		if written == nil {
			return lost(e.Filling.Index)
		}
	}
	return nil
}
