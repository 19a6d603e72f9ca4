package checkpoint

import (
	"context"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/store"
	"daybook/test/helpers/storetest"
)

var serving = ClaimOptions{Serves: true, TTL: time.Hour}

// ask leaves a request and waits until the owner has it. The function that it gives waits for the outcome.
func ask(ctx context.Context, t *testing.T, owner *Owner, sent Request, answer *Answer) (Request, func() error) {
	t.Helper()
	outcome := inBackground(ctx, func(ctx context.Context) (err error) {
		*answer, err = owner.lake.Ask(ctx, sent)
		return err
	})
	var got []Request
	eventually(t, "the request", func() bool {
		var err error
		got, err = owner.Requests(t.Context())
		require.NoError(t, err)
		return len(got) > 0
	})
	return got[0], outcome
}

func wantNoRequests(t *testing.T, owner *Owner) {
	t.Helper()
	if requests, err := owner.Requests(t.Context()); len(requests) > 0 || err != nil {
		t.Errorf("requests: %v, %v", requests, err)
	}
}

func TestAskAndReply(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		owner := claim(t, s, serving)
		sent, want := Request{Command: "rebuild", Day: "2020-06-14", Tables: []string{"a.b"}, WithLate: true}, Answer{Code: 3, Output: "o", Error: "e"}
		var answer Answer
		request, outcome := ask(t.Context(), t, owner, sent, &answer)
		if sent.ID = request.ID; !reflect.DeepEqual(request, sent) {
			t.Errorf("received %+v", request)
		}
		require.NoError(t, owner.Reply(t.Context(), request, want))
		wantNoRequests(t, owner)
		require.NoError(t, owner.Release(t.Context()))
		if err := outcome(); err != nil || answer != want {
			t.Errorf("answered %+v, %v", answer, err)
		}
		wantNames(t, s, owner.path(requestsDir))
	})
}

func TestAskWithoutAnOwner(t *testing.T) {
	s := storetest.Local(t)
	_, err := NewLake(s, instance).Ask(t.Context(), Request{})
	wantError(t, "a new lake", err, ErrNoOwner)

	busy := claim(t, s, ClaimOptions{TTL: time.Hour})
	_, err = busy.lake.Ask(t.Context(), Request{})
	wantError(t, "an owner that takes no requests", err, ErrNoOwner)
	require.NoError(t, busy.Release(t.Context()))

	owner := claim(t, s, serving)
	_, outcome := ask(t.Context(), t, owner, Request{}, new(Answer))
	require.NoError(t, owner.Release(t.Context()))
	wantNoRequests(t, claim(t, s, serving))
	wantError(t, "an owner that leaves", outcome(), ErrNoOwner)
}

func TestAbandonedRequestsAreRemoved(t *testing.T) {
	s := storetest.Local(t)
	owner := claim(t, s, serving)
	ctx, cancel := context.WithCancel(t.Context())
	request, outcome := ask(ctx, t, owner, Request{}, new(Answer))
	cancel()
	wantError(t, "Ask", outcome(), context.Canceled)
	require.NoError(t, owner.Reply(t.Context(), request, Answer{}))

	expired, err := json.Marshal(storedRequest{Request{ID: "old"}, present(-time.Second)})
	require.NoError(t, err)
	overwrite(t, s, owner.path(requestsDir, "old.json"), string(expired))
	overwrite(t, s, owner.path(requestsDir, "garbled.json"), "{")
	wantNoRequests(t, owner)
	wantNames(t, s, owner.path(requestsDir))
}
