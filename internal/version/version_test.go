package version

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

var orders = row.TableName{Database: "shop", Table: "orders"}

// rig is a draft with one table, and a record of the files that have died.
type rig struct {
	*Draft
	dead []string
}

func newRig() *rig {
	r := &rig{Draft: NewDraft(&manifest.Manifest{}, NewFiles())}
	r.Update(AddTable{Name: orders, Captured: true}, StartHistory{Name: orders, Schema: &row.Schema{}})
	return r
}

// write does as a writer does: it makes a file, has an edit take it, and lets go of it.
func (r *rig) write(name string, seq int64, edit func([]manifest.File) Edit) []manifest.File {
	files := []manifest.File{{Name: name, FirstSeq: seq, LastSeq: seq}}
	r.files.Add(name, func() { r.dead = append(r.dead, name) })
	r.Update(edit(files))
	r.files.Release(name)
	return files
}

func (r *rig) journal(name string, seq int64) manifest.File {
	return r.write(name, seq, func(files []manifest.File) Edit { return AddJournal{Name: orders, Files: files} })[0]
}

func (r *rig) join(name string, old ...manifest.File) {
	r.write(name, old[0].FirstSeq, func(files []manifest.File) Edit { return JoinFiles{Name: orders, Old: old, New: files} })
}

func TestAFileLivesUntilTheLastUserOfAVersionLetsGo(t *testing.T) {
	r := newRig()
	a, b := r.journal("a", 10), r.journal("b", 20)
	v, err := r.TakeUnsaved()
	require.NoError(t, err)
	v.Acquire()

	r.join("ab", a, b)
	require.Equal(t, []string{"a", "b"}, v.FileNames())
	require.Equal(t, []string{"ab"}, r.Manifest().FileNames())
	v.Release()
	require.Empty(t, r.dead)
	v.Release()
	require.Equal(t, []string{"a", "b"}, r.dead)
	r.Close()
	require.False(t, r.files.IsAlive("ab"))
}

func TestAJoinIsDroppedIfAFileHasComeBetweenItsParts(t *testing.T) {
	r := newRig()
	a, c := r.journal("a", 10), r.journal("c", 30)
	r.journal("b", 20)
	r.join("ac", a, c)
	require.Equal(t, []string{"a", "b", "c"}, r.Manifest().FileNames())
	require.Equal(t, []string{"ac"}, r.dead)
}

func TestOnlyASoundDraftWithNewEditsGivesAVersion(t *testing.T) {
	r := newRig()
	gives := func() bool {
		v, err := r.TakeUnsaved()
		require.NoError(t, err)
		return v != nil
	}
	require.True(t, gives())
	r.Note(SetHiding{Digest: "x"})
	require.False(t, gives())
	r.NotSaved()
	require.True(t, gives())

	failure := errors.New("scratch is full")
	r.journal("a", 10)
	require.Equal(t, failure, r.Fail(failure))
	v, err := r.TakeUnsaved()
	require.Nil(t, v)
	require.Equal(t, failure, err)
}

func TestAwaitWakesForAnEditAndForTheEndOfItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		ctx, cancel := context.WithCancel(t.Context())
		outcomes := make(chan error)
		for _, isDone := range []func() bool{func() bool { return r.Manifest().Started }, func() bool { return false }} {
			go func() {
				r.Lock()
				err := r.Await(ctx, isDone)
				r.Unlock()
				outcomes <- err
			}()
		}
		synctest.Wait()
		r.Update(MarkStarted{})
		require.NoError(t, <-outcomes)
		cancel()
		require.ErrorIs(t, <-outcomes, context.Canceled)
	})
}
