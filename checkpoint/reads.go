package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/store"
)

// A read resumes after a key, and a key is a row's value. Anyone may read a checkpoint, so those keys are kept beside
// it, in a private file.

// readPlace is where one table's read resumes.
type readPlace struct {
	Table   row.TableName `json:"table"`
	Through string        `json:"through"`
}

func readsFile(id int64) string { return fmt.Sprintf("%s/reads/%010d.json", stateDir, id) }

func hasReads(m *manifest.Manifest) bool {
	return slices.ContainsFunc(m.Tables, func(t *manifest.Table) bool { return t.Read != nil })
}

// withoutReadPlaces gives a copy of m that holds no key, and the keys.
func withoutReadPlaces(m *manifest.Manifest) (*manifest.Manifest, []readPlace) {
	public := *m
	public.Tables = slices.Clone(m.Tables)
	var places []readPlace
	for i, t := range m.Tables {
		if t.Read != nil && t.Read.Through != "" {
			places = append(places, readPlace{Table: t.Name, Through: t.Read.Through})
			public.Tables[i] = t.Clone()
			public.Tables[i].Read.Through = ""
		}
	}
	return &public, places
}

func (o *Owner) saveReadPlaces(ctx context.Context, id int64, places []readPlace) error {
	if len(places) == 0 {
		return nil
	}
	content, err := json.Marshal(places)
	if err != nil {
		return err
	}
	return o.PutFile(ctx, readsFile(id), store.Bytes(content))
}

// recallReads gives a checkpoint's reads the places where they resume. Where those are lost, the reads start again.
func (o *Owner) recallReads(ctx context.Context, saved *Saved) error {
	if !hasReads(saved.Manifest) {
		return nil
	}
	content, err := store.ReadFile(ctx, o.lake.store, o.lake.path(readsFile(saved.ID)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, store.ErrCorrupt) {
		return err
	}
	var places []readPlace
	if json.Unmarshal(content, &places) != nil {
		return nil
	}
	for _, place := range places {
		if t := saved.Manifest.Table(place.Table); t != nil && t.Read != nil {
			t.Read.Through = place.Through
		}
	}
	return nil
}
