// Package elasticsearch keeps indexes of Elasticsearch or OpenSearch equal to tables. Every write carries a
// version, so sending it again changes nothing.
package elasticsearch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"daybook/internal/fault"
	"daybook/internal/row"
	"daybook/writers"
)

const (
	// At most two bulks are held: one is sent while the next is filled.
	maxBulkBytes   = 2 << 20
	maxBulkActions = 5000
	// recheck is how long an index is taken to be the same one, with the same mapping.
	recheck = 5 * time.Second
	// Versions of deleted documents are remembered for longer than a restart takes, so a replay cannot revive them.
	newIndexBody = `{"settings":{"gc_deletes":"10m"}}`
)

// Options say where documents go.
type Options struct {
	// URL has no credentials and no final slash.
	URL string
	// Instance tells this writer from others on the cluster, and is the same after a restart.
	Instance string
	// Index may hold {database} and {table}.
	Index                      string
	Username, Password, APIKey string
	TLS                        *tls.Config
	// DocumentsPerSecond is 0 for no limit.
	DocumentsPerSecond int
	// Zone is that of DATETIME's wall clocks.
	Zone *time.Location
	Log  *zap.Logger
}

// Writer is a writers.Live.
type Writer struct {
	options Options
	client  *client
	limiter *rate.Limiter

	// The rest is of one session, from Open to the next.
	state           *state
	targets         map[lane]*target
	filling, flying *bulk
	// landed gives the outcome of the bulk under way. It is nil if there is none.
	landed chan error
	cancel context.CancelFunc
}

type lane struct {
	source row.TableName
	name   string
}

// target is where a stream's documents go.
type target struct {
	*speller
	stream  *writers.Stream
	entry   *entry
	checked time.Time
}

// New connects to nothing.
func New(options Options) *Writer {
	transport := &http.Transport{TLSClientConfig: options.TLS, DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		IdleConnTimeout: time.Minute, DisableCompression: true}
	// A redirect would turn a bulk into a GET.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c := &client{url: options.URL, http: &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: stay}}
	if options.APIKey != "" {
		c.authorization = "ApiKey " + options.APIKey
	} else if options.Username != "" {
		c.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(options.Username+":"+options.Password))
	}
	options.Zone, options.Log = cmp.Or(options.Zone, time.UTC), cmp.Or(options.Log, zap.NewNop())
	w := &Writer{options: options, client: c, limiter: rate.NewLimiter(rate.Inf, maxBulkActions), filling: new(bulk), flying: new(bulk)}
	if limit := options.DocumentsPerSecond; limit > 0 {
		w.limiter = rate.NewLimiter(rate.Limit(limit), min(limit/10+1, maxBulkActions))
	}
	return w
}

// Check reaches the cluster and logs in. It changes nothing.
func (w *Writer) Check(ctx context.Context) error {
	_, err := send[struct{}](ctx, w.client, http.MethodGet, indexPath(w.stateIndex(), "/_settings"), "application/json", nil)
	switch {
	case hasStatus(err, http.StatusForbidden):
		return stateUnusable(w.stateIndex(), err)
	case err == nil || hasStatus(err, http.StatusNotFound):
		return nil
	case fault.CodeOf(err) == fault.Setup:
		return err
	}
	return fmt.Errorf("%w; check elasticsearch.url and elasticsearch.tls", err)
}

func (w *Writer) stateIndex() string { return indexName("daybook-{table}", "", w.options.Instance) }

// Open implements writers.Live. It leaves out the position of a table whose index has been deleted or replaced.
func (w *Writer) Open(ctx context.Context) (positions map[string][]byte, err error) {
	w.stop()
	w.targets = map[lane]*target{}
	if w.state, err = loadState(ctx, w.client, w.stateIndex()); err != nil {
		return nil, err
	}
	positions = map[string][]byte{}
	indexes := map[string]*index{}
	for key, e := range w.state.entries {
		if e.Position == nil || e.Filling == nil {
			continue
		}
		name := e.Filling.Index
		if _, known := indexes[name]; !known {
			if indexes[name], err = w.client.describe(ctx, name); hasStatus(err, http.StatusForbidden) {
				indexes[name] = new(index) // stops this table alone, when it is sent
			} else if err != nil {
				return nil, err
			}
		}
		if e.Filling.holds(indexes[name]) {
			positions[key] = e.Position
		} else {
			e.Position = nil
		}
	}
	return positions, nil
}

// Send implements writers.Live.
func (w *Writer) Send(ctx context.Context, stream *writers.Stream, rows *row.Batch, events []writers.Event) error {
	var t *target
	for i := range events {
		event := &events[i]
		var err error
		if begins := event.Action == writers.SnapshotBegin; t == nil || begins {
			t, err = w.targetOf(ctx, stream, begins)
		}
		if err == nil {
			err = w.apply(ctx, t, rows, event)
		}
		if failure, ok := errors.AsType[*serverError](err); ok && failure.lasting() {
			err = fmt.Errorf("%w: the index %s cannot be used (%w): check the user's privileges, the index's mapping and the columns' names",
				writers.ErrValue, w.indexOf(stream), failure)
		}
		if errors.Is(err, writers.ErrValue) {
			reason := strings.TrimPrefix(err.Error(), writers.ErrValue.Error()+": ")
			return &writers.Refusal{Source: stream.Source, Version: event.Version, Reason: stream.Source.String() + ": " + reason}
		} else if err != nil {
			return err
		}
	}
	return nil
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

// targetOf makes a stream's index ready for its columns.
func (w *Writer) targetOf(ctx context.Context, stream *writers.Stream, begins bool) (*target, error) {
	key := lane{stream.Source, stream.Name}
	if t := w.targets[key]; !begins && t != nil && t.stream == stream && time.Since(t.checked) < recheck {
		return t, nil
	}
	if len(stream.Schema.Key) == 0 {
		return nil, fmt.Errorf("%w: the table has no key to be its documents' id: give it a primary key, or take elasticsearch out of its outputs", writers.ErrValue)
	}
	name, e := w.indexOf(stream), w.state.entry(writers.PositionKey(stream.Source, stream.Name))
	description, err := w.client.describe(ctx, name)
	switch {
	case err != nil:
	case begins:
		description, err = w.beginFilling(ctx, e, name, w.prefixOf(stream), description)
	case e.Filling == nil || !e.Filling.holds(description):
		err = fmt.Errorf("the index %s has been deleted or replaced, and will be filled again", name)
	}
	if err == nil {
		err = w.client.extend(ctx, name, description, stream.Schema)
	}
	if err != nil {
		return nil, err
	}
	w.targets[key] = &target{newSpeller(stream, description.Mappings.Properties, e.Filling.Prefix, w.options.Zone), stream, e, time.Now()}
	return w.targets[key], nil
}

// beginFilling records a new filling before any of its documents is written. With it goes the old position, so
// that no older event is ever sent with the new base.
func (w *Writer) beginFilling(ctx context.Context, e *entry, name, prefix string, description *index) (_ *index, err error) {
	if other := w.state.rival(e, name, prefix, description); other != nil {
		return nil, fmt.Errorf("%w: the index %s holds the documents of %s, and each table would delete the other's: give them a source_column, "+
			"or indexes of their own; if that table is no longer captured, delete the index", writers.ErrValue, name, other.Key)
	}
	if err = w.flush(ctx); err != nil {
		return nil, err
	}
	next := &filling{Index: name, Prefix: prefix, Base: time.Now().UnixNano(), Leftovers: description != nil}
	if description == nil {
		if description, err = w.client.create(ctx, name, newIndexBody); err != nil {
			return nil, err
		}
	}
	if next.UUID = description.Settings.Index.UUID; e.Filling != nil {
		// Above all that the last filling wrote, even if the clock has been set back.
		next.Base = max(next.Base, e.Filling.Base+1<<40)
	}
	e.Filling, e.Position = next, nil
	return description, w.state.save(ctx, e)
}

func (w *Writer) apply(ctx context.Context, t *target, rows *row.Batch, event *writers.Event) error {
	filling := t.entry.Filling
	a, version := action{index: filling.Index, source: t.stream.Source, event: event.Version}, filling.Base+event.Version
	switch event.Action {
	case writers.SnapshotBegin:
		return nil
	case writers.Truncate:
		return w.purge(ctx, t, a, version)
	case writers.SnapshotEnd:
		// Left until now so that the index stays of use while it is filled.
		if !filling.Leftovers {
			return nil
		}
		return w.purge(ctx, t, a, filling.Base)
	case writers.Delete:
		return w.add(ctx, a, t.idOf(rows, event.Before), version, nil)
	}
	if event.KeyChanged {
		if old := bytes.Clone(t.idOf(rows, event.Before)); !bytes.Equal(old, t.idOf(rows, event.After)) {
			if err := w.add(ctx, a, old, version, nil); err != nil {
				return err
			}
		}
	}
	return w.add(ctx, a, t.idOf(rows, event.After), version, t.documentOf(rows, event.After))
}

// purge deletes a target's documents whose versions are lower than the given one.
func (w *Writer) purge(ctx context.Context, t *target, a action, version int64) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	deleted := 0
	err := w.client.scan(ctx, a.index, false, func(h *hit) error {
		if h.Version >= version || !strings.HasPrefix(h.ID, t.prefix) {
			return nil
		}
		deleted++
		return w.add(ctx, a, []byte(h.ID), version, nil)
	})
	if deleted > 0 {
		w.options.Log.Info("deleting documents that the table does not hold", zap.String("index", a.index), zap.Int("documents", deleted))
	}
	return err
}

// Commit implements writers.Live.
func (w *Writer) Commit(ctx context.Context, positions map[string][]byte) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	moved := make([]*entry, 0, len(positions))
	for key, position := range positions {
		e := w.state.entry(key)
		e.Position, moved = position, append(moved, e)
	}
	return w.state.save(ctx, moved...)
}

// Close implements writers.Live.
func (w *Writer) Close() error {
	w.stop()
	w.client.http.CloseIdleConnections()
	return nil
}
