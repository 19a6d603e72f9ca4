package checkpoint

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/internal/store"
	"daybook/test/helpers/storetest"
)

func TestSaveAndLoad(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		lake := NewLake(s, instance)
		if saved, err := lake.Latest(t.Context()); saved != nil || err != nil {
			t.Fatalf("a new lake gave %v, %v", saved, err)
		}
		save(t, claim(t, s, stale), naming(1))
		want := naming(2, "state/<订单> & co/1.parquet")
		id := save(t, claim(t, s, stale), want)

		stored, err := store.ReadFile(t.Context(), s, "_daybook/shop/checkpoints/0000000002.json")
		require.NoError(t, err)
		var plain struct {
			Version, ID int
			Manifest    struct{ Seq int }
		}
		if err := json.Unmarshal(stored, &plain); err != nil || plain.Version != 2 || plain.ID != 2 || plain.Manifest.Seq != 2 {
			t.Errorf("as plain JSON: %+v, %v", plain, err)
		}
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, stored, "", "  "))
		overwrite(t, s, lake.CheckpointPath(id), indented.String())

		saved, err := lake.Latest(t.Context())
		require.NoError(t, err)
		if saved.ID != 2 || saved.Time.IsZero() || !reflect.DeepEqual(saved.Manifest.Tables, want.Tables) {
			t.Errorf("loaded %+v", saved)
		}
		_, err = lake.Load(t.Context(), 3)
		wantError(t, "an id never saved", err, fs.ErrNotExist)
	})
}

func TestEveryChangedOrLostByteIsFound(t *testing.T) {
	sound, err := record{ID: 7, Epoch: 3, Manifest: json.RawMessage(`{"seq":12,"open_day":"2020-06-14"}`)}.encode()
	require.NoError(t, err)
	want, err := decodeRecord("file", sound)
	require.NoError(t, err)
	for i := range len(sound) - 1 {
		if _, err := decodeRecord("file", sound[:i]); err == nil {
			t.Errorf("the first %d bytes passed", i)
		}
		for bit := range 8 {
			changed := bytes.Clone(sound)
			changed[i] ^= 1 << bit
			if got, err := decodeRecord("file", changed); err == nil && !reflect.DeepEqual(got, want) {
				t.Errorf("%s passed", changed)
			}
		}
	}
}

func TestDamageIsNamedAndRestored(t *testing.T) {
	const newest, marker = "_daybook/shop/checkpoints/0000000003.json", "_daybook/shop/newest.json"
	for name, test := range map[string]struct {
		file   string
		change func(tree map[string]string) string // "" removes the file
	}{
		"missing":   {newest, func(map[string]string) string { return "" }},
		"cut short": {newest, func(tree map[string]string) string { return tree[newest][:100] }},
		"edited":    {newest, func(tree map[string]string) string { return strings.Replace(tree[newest], `"seq":3`, `"seq":4`, 1) }},
		"a copy":    {newest, func(tree map[string]string) string { return tree["_daybook/shop/checkpoints/0000000002.json"] }},
		"marker":    {marker, func(map[string]string) string { return "{}" }},
	} {
		t.Run(name, func(t *testing.T) {
			s := storetest.Local(t)
			lake, first := NewLake(s, instance), claim(t, s, stale)
			for seq := range int64(3) {
				save(t, first, naming(seq+1))
			}
			if content := test.change(storetest.Tree(t, s, ".")); content == "" {
				require.NoError(t, s.RemoveAll(t.Context(), test.file))
			} else {
				overwrite(t, s, test.file, content)
			}
			_, err := lake.Latest(t.Context())
			wantError(t, "Latest", err, ErrDamaged)
			wantSetup(t, err, test.file, "`daybook checkpoints`", "`daybook restore ID`")

			owner := claim(t, s, stale)
			sound, err := lake.Load(t.Context(), 2)
			require.NoError(t, err)
			save(t, owner, sound.Manifest)
			if saved, err := lake.Latest(t.Context()); err != nil || saved.ID != 4 || saved.Manifest.Seq != 2 {
				t.Errorf("after the restore: %+v, %v", saved, err)
			}
		})
	}
}

func TestALakeWithoutItsCheckpointsIsNotNew(t *testing.T) {
	s := storetest.Local(t)
	lake := NewLake(s, instance)
	save(t, claim(t, s, stale), naming(1))
	require.NoError(t, s.RemoveAll(t.Context(), lake.path(checkpointsDir)))
	_, err := lake.Latest(t.Context())
	wantError(t, "with the marker", err, ErrDamaged)

	require.NoError(t, s.RemoveAll(t.Context(), lake.path(markerFile)))
	require.NoError(t, s.Mkdir(t.Context(), lake.path(receiptsDir)))
	require.NoError(t, s.Put(t.Context(), lake.ReceiptPath("2020-06-14"), text("{}")))
	_, err = lake.Latest(t.Context())
	wantError(t, "with only a receipt", err, ErrDamaged)
	wantSetup(t, err, "_daybook/shop/checkpoints")
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	s := storetest.Local(t)
	lake := NewLake(s, instance)
	id := save(t, claim(t, s, stale), naming(1))
	const newer = `{"version": 99, "id": "of another kind"}`
	overwrite(t, s, lake.CheckpointPath(id), newer)
	_, err := lake.Latest(t.Context())
	wantSetup(t, err, lake.CheckpointPath(id), "version 99", "upgrade")

	overwrite(t, s, lake.path(markerFile), newer)
	before := storetest.Tree(t, s, ".")
	_, err = lake.Claim(t.Context(), stale)
	wantSetup(t, err, "version 99")
	if !reflect.DeepEqual(storetest.Tree(t, s, "."), before) {
		t.Error("the refused claim changed the lake")
	}
}
