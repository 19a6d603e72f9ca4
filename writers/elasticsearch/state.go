package elasticsearch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"daybook/internal/fault"
)

const stateIndexBody = `{"settings":{"number_of_shards":1,"auto_expand_replicas":"0-1","hidden":true},"mappings":{"enabled":false}}`

// entry is a document of the state index: all that is kept of one source table under one output name.
type entry struct {
	Key      string   `json:"key"`
	Position []byte   `json:"position,omitempty"`
	Filling  *filling `json:"filling,omitempty"`
}

// filling describes the documents that a table has written since its first rows began.
type filling struct {
	Index string `json:"index"`
	// UUID tells the index from a later one of the same name.
	UUID string `json:"uuid,omitempty"`
	// Prefix starts the id of every document.
	Prefix string `json:"prefix,omitempty"`
	// Base plus an event's version is the version of its document. It is taken from the clock, in nanoseconds,
	// so that first rows win over whatever another tool or an earlier filling has left.
	Base int64 `json:"base"`
	// Leftovers is set if the index held documents then.
	Leftovers bool `json:"leftovers,omitempty"`
}

// holds reports whether an index is still the one that was filled.
func (f *filling) holds(description *index) bool {
	return description != nil && (description.Settings.Index.UUID == "" || description.Settings.Index.UUID == f.UUID)
}

// state is an instance's state index.
type state struct {
	client  *client
	index   string
	entries map[string]*entry
	// version is that of the last write. Each session starts far above those before, which fences them.
	version int64
}

// rival is another entry that has documents in an index, with ids that a prefix does not tell from its own.
func (s *state) rival(own *entry, name, prefix string, description *index) *entry {
	for _, e := range s.entries {
		if f := e.Filling; e != own && f != nil && f.Index == name && f.holds(description) &&
			(strings.HasPrefix(f.Prefix, prefix) || strings.HasPrefix(prefix, f.Prefix)) {
			return e
		}
	}
	return nil
}

const sessionStep = 1 << 32

func loadState(ctx context.Context, c *client, name string) (*state, error) {
	s := &state{client: c, index: name, entries: map[string]*entry{}}
	description, err := c.describe(ctx, name)
	if err == nil && description == nil {
		_, err = c.create(ctx, name, stateIndexBody)
	}
	if err == nil {
		err = c.scan(ctx, name, true, func(h *hit) error {
			e := new(entry)
			if err := json.Unmarshal(h.Source, e); err != nil {
				return fault.Setupf("the index %s is damaged: delete it, and all tables are sent again", name)
			}
			s.entries[e.Key], s.version = e, max(s.version, h.Version)
			return nil
		})
	}
	if failure, ok := errors.AsType[*serverError](err); ok && failure.lasting() {
		return nil, stateUnusable(name, err)
	}
	s.version += sessionStep
	return s, err
}

func stateUnusable(name string, err error) error {
	return fault.Setupf("Daybook keeps its positions in the index %s, but cannot use it (%w): give the user all privileges on it", name, err)
}

func (s *state) entry(key string) *entry {
	if s.entries[key] == nil {
		s.entries[key] = &entry{Key: key}
	}
	return s.entries[key]
}

// save writes entries. Each is written whole, but not all need be if it fails.
func (s *state) save(ctx context.Context, entries ...*entry) error {
	if len(entries) == 0 {
		return nil
	}
	s.version++
	var b bulk
	for _, e := range entries {
		document, err := json.Marshal(e)
		if err != nil {
			return err
		}
		digest := sha256.Sum256([]byte(e.Key))
		b.add(action{index: s.index}, hex.AppendEncode(nil, digest[:16]), s.version, document)
	}
	return s.client.deliver(ctx, &b, b.actions, func(_ action, failure *serverError) error {
		if failure.Status == http.StatusConflict {
			return fmt.Errorf("another process writes to %s; two instances need different names", s.index)
		}
		return fmt.Errorf("write Daybook's positions to the index %s: %w", s.index, failure)
	})
}
