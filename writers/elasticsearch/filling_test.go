package elasticsearch

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/internal/row"
	"daybook/writers"
)

var money = row.Type{Kind: row.Decimal, Name: "decimal", Length: 12, Scale: 2}

func (r *rig) describeIndex() *index {
	description, err := r.client.describeExisting(r.t.Context(), r.index)
	require.NoError(r.t, err)
	return description
}

func (r *rig) expectFieldType(field, want string) {
	r.t.Helper()
	if got := r.describeIndex().Mappings.Properties[field].Type; got != want {
		r.t.Errorf("%s is mapped as %s, want %s", field, got, want)
	}
}

// fill sends first rows, of which there is one.
func (r *rig) fill(stream *writers.Stream, values ...string) {
	r.t.Helper()
	r.send(stream, 1, writers.SnapshotBegin)
	r.send(stream, 2, writers.Snapshot, values...)
	r.send(stream, 3, writers.SnapshotEnd)
}

func TestWhatTheFirstReleaseFilledIsOwned(t *testing.T) {
	for _, isAlias := range []bool{false, true} {
		r, s := newRig(t, nil), streamOf("shop", row.BigIntType, money)
		const mappings = `"mappings":{"properties":{"a":{"type":"long"},"b":{"type":"long"}}}`
		var uuid string
		if isAlias {
			_, err := r.client.create(t.Context(), r.index+"1", fmt.Sprintf(`{"aliases":{%q:{}},%s}`, r.index, mappings))
			require.NoError(t, err)
		} else {
			r.put("", "{"+mappings+"}")
			uuid = fmt.Sprintf(`"uuid":%q,`, r.describeIndex().uuid())
		}
		r.put("/_doc/1?version_type=external&version=1790000000000000002", `{"a":1,"b":9}`)
		r.put("/_doc/2?version_type=external&version=1790000000000000003", `{"a":2,"b":9}`)
		const key = `"shop"."t" as "t"`
		digest := sha256.Sum256([]byte(key))
		_, err := ask[struct{}](t.Context(), r.client, http.MethodPut,
			fmt.Sprintf("/daybook-%s/_doc/%x?version_type=external&version=4294967299", r.options.Instance, digest[:16]),
			fmt.Sprintf(`{"key":%q,"position":"NA==","filling":{"index":%q,%s"base":1790000000000000000}}`, key, r.index, uuid))
		require.NoError(t, err)

		require.NoError(t, newWriter(t, r.options).Check(t.Context(), []*writers.Stream{s}))
		if got := string(r.reopen()[key]); got != "4" {
			t.Errorf("position %q", got)
		}
		r.fill(s, "1", "9.99")
		r.expect(`1:{"a":1,"b":9.99}`)
		r.expectFieldType("b", "double")
	}
}

// failing is a transport that fails once, instead of the first bulk after it has passed a request with a word.
type failing struct {
	http.RoundTripper
	word    string
	isArmed bool
}

func (f *failing) RoundTrip(request *http.Request) (*http.Response, error) {
	if f.isArmed && request.URL.Path == "/_bulk" {
		f.isArmed = false
		return nil, io.ErrUnexpectedEOF
	}
	if request.GetBody != nil {
		reader, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		f.isArmed = f.isArmed || bytes.Contains(body, []byte(f.word))
	}
	return f.RoundTripper.RoundTrip(request)
}

func TestASuccessorOutlastsRestarts(t *testing.T) {
	r := newRig(t, nil)
	shard := func(database string, price row.Type) *writers.Stream {
		s := streamOf(database, row.BigIntType, row.StringType, price)
		s.Shard = 1
		return s
	}
	retyped, other := shard("s1", money), shard("s2", row.BigIntType)
	r.fill(shard("s1", row.BigIntType), "1", "s1", "9")
	r.fill(other, "1", "s2", "9")
	expectPositions := func(want int) {
		t.Helper()
		if positions := r.reopen(); len(positions) != want {
			t.Fatalf("positions %q, want %d", positions, want)
		}
	}

	// What the index's owner changes meanwhile is not lost: the successor is made again.
	r.send(retyped, 1, writers.SnapshotBegin)
	r.put("/_mapping", `{"properties":{"theirs":{"type":"ip"}}}`)
	if err := r.try(retyped, 2, writers.SnapshotEnd); !errors.Is(err, writers.ErrStale) {
		t.Fatal(err)
	}
	expectPositions(1)

	r.send(retyped, 1, writers.SnapshotBegin)
	r.send(retyped, 2, writers.Snapshot, "2", "s1", "9.99")
	expectPositions(2)
	r.send(other, 4, writers.Update, "1", "s2", "10")
	r.expect(`s1.t:1:{"a":1,"b":"s1","c":9} s2.t:1:{"a":1,"b":"s2","c":10}`)

	r.client.http.Transport = &failing{RoundTripper: r.client.http.Transport, word: "remove_index"}
	if err := r.try(retyped, 3, writers.SnapshotEnd); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatal(err)
	}
	expectPositions(2)
	r.send(retyped, 3, writers.SnapshotEnd)
	r.send(other, 5, writers.Insert, "3", "s2", "1")
	r.expect(`s1.t:2:{"a":2,"b":"s1","c":9.99} s2.t:1:{"a":1,"b":"s2","c":10} s2.t:3:{"a":3,"b":"s2","c":1}`)
	r.expectFieldType("c", "double")
	r.expectFieldType("theirs", "ip")
}
