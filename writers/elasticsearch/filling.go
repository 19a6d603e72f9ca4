package elasticsearch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"daybook/writers"
)

const (
	// Versions of deleted documents are remembered for longer than a restart takes, so a replay cannot revive them.
	newIndexBody = `{"settings":{"gc_deletes":"10m"}}`
	// baseStep is more than the versions of one filling's events.
	baseStep = 1 << 40
	// maxBase leaves room below the cluster's highest version.
	maxBase = 9e18
)

// filling describes the documents that a table has written since its first rows began.
type filling struct {
	// Index is the name that searches use.
	Index string `json:"index"`
	// UUID is that of the index that the documents go to.
	UUID string `json:"uuid,omitempty"`
	// Successor is set until that index is the one that searches use.
	Successor *successor `json:"successor,omitempty"`
	// Prefix starts the id of every document.
	Prefix string `json:"prefix,omitempty"`
	// Base plus an event's version is the version of its document. It is above all that the index held before,
	// and no less than the clock, in nanoseconds.
	Base int64 `json:"base"`
	// Leftovers is set if the index was there before.
	Leftovers bool `json:"leftovers,omitempty"`
	// Sweep has other prefixes whose documents the first rows replace: the table's earlier ones, and the empty
	// one in an adopted index.
	Sweep []string `json:"sweep,omitempty"`
	// Types are those that the table's fields call for, and Mapped the fields of the index that Daybook mapped.
	Types  fieldTypes `json:"types,omitempty"`
	Mapped []string   `json:"mapped,omitempty"`
}

// isUnmarked reports whether a filling is of the first release, which neither marked its index nor recorded its fields.
func (f *filling) isUnmarked() bool { return f.Types == nil }

// isIn reports whether an index holds documents of the filling, or of the one that it replaces.
func (f *filling) isIn(description *index) bool {
	if description == nil {
		return false
	}
	// The first release kept no UUID of an index behind an alias.
	_, isBehindAlias := description.Aliases[f.Index]
	return f.UUID == description.uuid() || f.UUID == "" && isBehindAlias || f.Successor != nil && f.Successor.Replaces == description.uuid()
}

func (w *Writer) indexOf(stream *writers.Stream) string {
	return indexName(w.options.Index, stream.Source.Database, stream.Name)
}

// prefixOf gives what starts a stream's ids where its index may hold another's documents too.
func (w *Writer) prefixOf(stream *writers.Stream) string {
	var prefix []byte
	if !strings.Contains(w.options.Index, "{table}") {
		prefix = append(appendPart(prefix, stream.Name), ':')
	}
	if stream.Shard >= 0 {
		prefix = append(appendPart(prefix, stream.Source.String()), ':')
	}
	if len(prefix) > maxID/2 {
		return fmt.Sprintf("%x:", sha256.Sum256(prefix))
	}
	return string(prefix)
}

func checkKey(stream *writers.Stream) error {
	if len(stream.Schema.Key) == 0 {
		return unusable("the table has no key to be its documents' id: give it a primary key, or take elasticsearch out of its outputs")
	}
	return nil
}

// draft works out a stream's next filling of an index, and the plan that it needs. It changes nothing, and fails
// for whatever can be known to stop the table.
func (w *Writer) draft(e *entry, stream *writers.Stream, description *index) (*filling, *plan, error) {
	name, mapped := w.indexOf(stream), description.Mappings.Properties
	next := &filling{Index: name, UUID: description.uuid(), Prefix: w.prefixOf(stream), Base: time.Now().UnixNano(),
		Types: fieldTypesOf(stream.Schema, mapped)}
	fillings := []*filling{next}
	tenants := w.state.tenants(description)
	for _, tenant := range tenants {
		f := tenant.Filling
		next.Base = max(next.Base, f.Base+baseStep)
		if tenant == e {
			next.inherit(f, stream, mapped)
			continue
		}
		if strings.HasPrefix(f.Prefix, next.Prefix) || strings.HasPrefix(next.Prefix, f.Prefix) {
			return nil, nil, unusablef("the index %s holds the documents of %s, and each table would delete the other's: give them a source_column, "+
				"or indexes of their own; if that table is no longer captured, delete the index", name, tenant.Key)
		}
		fillings = append(fillings, f)
	}
	if len(tenants) == 0 && len(description.marks()) > 0 {
		next.Mapped = recognize(stream.Schema, mapped, false)
	}
	if len(tenants) == 0 && w.options.Adopt {
		next.Sweep = []string{""}
	}
	p := newPlan(description, fillings)
	return next, p, p.check(name, stream.Schema)
}

// inherit takes over what an earlier filling of the same table has left in the index.
func (f *filling) inherit(earlier *filling, stream *writers.Stream, mapped properties) {
	f.Mapped = earlier.Mapped
	if earlier.isUnmarked() {
		f.Mapped = recognize(stream.Schema, mapped, !earlier.Leftovers)
	}
	f.Sweep = slices.Clone(earlier.Sweep)
	if earlier.Prefix != f.Prefix {
		f.Sweep = append(f.Sweep, earlier.Prefix)
	}
}

// beginFilling makes a stream's index ready for its first rows. It records the new filling before any of its
// documents is written. With it goes the old position, so that no older event is ever sent with the new base.
func (w *Writer) beginFilling(ctx context.Context, e *entry, stream *writers.Stream) error {
	if err := checkKey(stream); err != nil {
		return err
	}
	if err := w.flush(ctx); err != nil {
		return err
	}
	description, existed, err := w.findOrCreate(ctx, w.indexOf(stream))
	if err != nil {
		return err
	}
	next, p, err := w.draft(e, stream, description)
	if err != nil {
		return err
	}
	next.Leftovers = existed
	if existed && len(w.state.tenants(description)) == 0 {
		if err := w.raiseBase(ctx, next, description); err != nil {
			return err
		}
	}
	if err := w.mark(ctx, description); err != nil {
		return err
	}
	if earlier := e.Filling; earlier != nil && earlier.Successor != nil {
		if err := w.client.remove(ctx, earlier.Successor.Name); err != nil {
			return err
		}
	}
	if p.needsNewIndex() {
		if err := w.makeSuccessor(ctx, e, next, p); err != nil {
			return err
		}
	}
	next.Mapped = p.mapped()
	*e = entry{Key: e.Key, Filling: next}
	if err := w.state.save(ctx, e); err != nil || next.Successor != nil {
		return err
	}
	return w.client.extend(ctx, p)
}

// findOrCreate gives an index that this instance may write to, and reports whether it was there before.
func (w *Writer) findOrCreate(ctx context.Context, name string) (description *index, existed bool, err error) {
	if description, err = w.client.describe(ctx, name); err != nil {
		return nil, false, err
	}
	existed = description != nil
	if !existed {
		if description, err = w.client.create(ctx, name, newIndexBody); err != nil {
			return nil, false, err
		}
	}
	return description, existed, w.mayWrite(ctx, name, description)
}

// raiseBase lets a filling win over every document of an index of which nothing is recorded.
func (w *Writer) raiseBase(ctx context.Context, f *filling, description *index) error {
	return w.client.scan(ctx, description.name, false, func(h *hit) error {
		if h.Version > maxBase {
			return unusablef("the index %s has a document whose version is too high to be overwritten: delete the index", f.Index)
		}
		f.Base = max(f.Base, h.Version+baseStep)
		return nil
	})
}

// endFilling removes what the first rows have replaced. That is left until now so that the index stays of use
// while it is filled.
func (w *Writer) endFilling(ctx context.Context, t *target, a action) error {
	f := t.entry.Filling
	if f.Successor != nil {
		return w.succeed(ctx, t, a)
	}
	if !f.Leftovers {
		return nil
	}
	if err := w.purge(ctx, a, f.Base, w.state.replacedBy(t.entry, t.index)); err != nil {
		return err
	}
	if err := w.flush(ctx); err != nil {
		return err
	}
	f.Sweep = nil
	return nil
}

// purge deletes the documents of the chosen ids whose versions are lower than the given one.
func (w *Writer) purge(ctx context.Context, a action, version int64, chosen func(id string) bool) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	deleted := 0
	err := w.client.scan(ctx, a.to.mark, false, func(h *hit) error {
		if h.Version >= version || !chosen(h.ID) {
			return nil
		}
		deleted++
		a.routing = h.Routing
		return w.add(ctx, a, []byte(h.ID), version, nil)
	})
	if deleted > 0 {
		w.options.Log.Info("deleting documents that the table does not hold", zap.String("index", a.to.name), zap.Int("documents", deleted))
	}
	return err
}
