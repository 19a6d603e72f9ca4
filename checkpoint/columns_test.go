package checkpoint

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/test/helpers/storetest"
)

// wide gives a manifest with more columns than a checkpoint holds itself. No two tables have the same.
func wide(generation string) *manifest.Manifest {
	m := &manifest.Manifest{}
	for i := range 20 {
		schema := &row.Schema{}
		for id := range 50 {
			schema.Columns = append(schema.Columns, row.Column{ID: id + 1, Name: fmt.Sprint(generation, i, "_", id), Type: row.BigIntType})
		}
		t := &manifest.Table{Name: row.TableName{Table: fmt.Sprintf("t%02d", i)}, History: manifest.NewHistory(schema)}
		t.Source = &row.Table{Name: t.Name, Columns: schema.Columns}
		m.Tables = append(m.Tables, t)
	}
	return m
}

func TestListsOfColumnsAreWrittenOnceAndRemovedWithTheirLastCheckpoint(t *testing.T) {
	s := storetest.Local(t)
	owner := claim(t, s, stale)
	segments := func() map[string]string { return storetest.Tree(t, s, owner.lake.Path(segmentsDir)) }
	saveOften := func(m *manifest.Manifest) (id int64) {
		for range 30 {
			id = save(t, owner, m)
			require.NoError(t, owner.Collect(t.Context(), time.Now(), noneIsAlive))
		}
		loaded, err := NewLake(s, instance).Load(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, m.Tables, loaded.Manifest.Tables)
		return id
	}
	saveOften(wide("a"))
	first := segments()
	require.Len(t, first, 1)

	owner = claim(t, s, stale)
	resumed, err := owner.Resume(t.Context())
	require.NoError(t, err)
	saveOften(resumed.Manifest)
	require.Equal(t, first, segments())

	id := saveOften(wide("b"))
	require.Len(t, segments(), 1)
	require.NotEqual(t, first, segments())

	for name := range segments() {
		overwrite(t, s, owner.lake.Path(segmentsDir)+"/"+name, "{}")
	}
	_, err = owner.lake.Load(t.Context(), id)
	require.ErrorIs(t, err, ErrDamaged)
}
