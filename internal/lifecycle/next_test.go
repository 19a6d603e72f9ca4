package lifecycle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// These lead from a new captured table to each phase.
const (
	toUnread    = "replaced, defined, check ended"
	toFirstRead = toUnread + ", read began"
	toFollowing = toFirstRead + ", read ended"
	toStale     = toFollowing + ", diverged"
	toRereading = toStale + ", read began"
	toComparing = toRereading + ", read ended"
)

// play gives the state after some events, and the effects of the last. Each event's reason is its own name.
func play(events string) (state State, effects Effects) {
	state = New(true)
	for kind := range strings.SplitSeq(events, ", ") {
		state, effects = Next(state, Event{Kind: Kind(kind), Reason: kind})
	}
	return state, effects
}

func TestNext(t *testing.T) {
	for _, c := range []struct {
		about, events string
		phase         Phase
		definition    Definition
		effects       Effects
	}{
		{"a table that is found waits for its first read", toUnread, Unread, Checked, Effects{}},
		{"no read begins before the check", "replaced, defined, read began", Unread, Unchecked, Effects{}},
		{"a first read ends", toFollowing, Following, Checked, Effects{Recovered: true}},
		{"a new table needs no read", "created, emptied", Following, Unchecked, Effects{Recovered: true}},

		{"an ALTER abandons a first read", toFirstRead + ", altered", Unread, Unchecked, Effects{AbandonRead: true}},
		{"which begins again after the check", toFirstRead + ", altered, check ended, read began", FirstRead, Checked, Effects{}},
		{"an ALTER is followed", toFollowing + ", altered", Following, Unchecked, Effects{}},
		{"an ALTER abandons a comparison", toComparing + ", altered", Stale, Unchecked, Effects{AbandonRead: true, EndComparison: true}},
		{"a conversion freezes the history", toFollowing + ", incompatible", Stale, Checked, Effects{Stall: true}},
		{"only once", toFollowing + ", incompatible, incompatible", Stale, Checked, Effects{}},
		{"a TRUNCATE makes a read needless", toRereading + ", emptied", Following, Checked, Effects{AbandonRead: true, Recovered: true}},

		{"a cascade lets a read go on", toRereading + ", changed unseen", Rereading, Checked, Effects{}},
		{"and calls for another", toComparing + ", changed unseen, difference journalled", Stale, Checked, Effects{Recovered: true}},
		{"a rare cause does not", toRereading + ", diverged", Stale, Checked, Effects{AbandonRead: true}},
		{"a restart keeps the rows that were read", toComparing + ", comparison interrupted", Rereading, Checked, Effects{EndComparison: true}},

		{"a difference that misses its day makes the next inexact", toRereading + ", day cut, read ended, difference journalled",
			Following, Checked, Effects{Recovered: true, Inexact: "diverged"}},
		{"one that is being worked out at the cut does not", toComparing + ", day cut, difference journalled",
			Following, Checked, Effects{Recovered: true}},
		{"unless it is interrupted", toComparing + ", day cut, comparison interrupted, read ended, difference journalled",
			Following, Checked, Effects{Recovered: true, Inexact: "diverged"}},

		{"a table that is dropped unread leaves nothing", toFirstRead + ", removed", Absent, Checked, Effects{AbandonRead: true, DropPlan: true}},
		{"another keeps its rows", toFollowing + ", removed", Dropped, Checked, Effects{DropPlan: true}},
		{"until the cut", toFollowing + ", removed, day cut", Absent, Checked, Effects{Vacate: true}},
		{"one that is renamed into place is read", toFollowing + ", replaced", Stale, Unknown, Effects{DropPlan: true, Stall: true}},

		{"a failure stops a table", toRereading + ", failed", Stopped, Checked, Effects{AbandonRead: true, DropPlan: true, Stall: true}},
		{"until the config fits", toFollowing + ", failed, config fits", Stale, Checked, Effects{}},
		{"or a re-read is asked for", toUnread + ", failed, reread asked", Unread, Unchecked, Effects{}},
		{"a table that the catalogue hides is not asked about again", "replaced, failed, check ended", Stopped, Unreadable, Effects{}},
		{"a table that is left out is only watched", toFollowing + ", left out", Watched, Checked, Effects{DropPlan: true, Stall: true}},
		{"and is read when it is back", toFollowing + ", left out, reconfigured", Stale, Unchecked, Effects{DropPlan: true, Stall: true}},
	} {
		t.Run(c.about, func(t *testing.T) {
			state, effects := play(c.events)
			require.Equal(t, c.phase, state.Phase)
			require.Equal(t, c.definition, state.Definition)
			require.Equal(t, c.effects, effects)
		})
	}
}

var kinds = []Kind{
	Created, Altered, Emptied, Removed, Replaced, ChangedUnseen, Diverged, Incompatible, CheckWanted, Defined, CheckEnded,
	ConfigFits, Failed, ReadBegan, ReadAbandoned, ReadEnded, ComparisonInterrupted, DifferenceJournalled, DayCut,
	Reconfigured, LeftOut, RereadAsked,
}

// TestEveryReachableState tries every event in every state that any events lead to.
func TestEveryReachableState(t *testing.T) {
	queue := []State{New(true), New(false)}
	seen := map[State]bool{}
	phases := map[Phase]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		before := queue[0]
		phases[before.Phase] = true
		for _, kind := range kinds {
			after, effects := Next(before, Event{Kind: kind, Reason: "why"})
			if broken := brokenRule(before, kind, after, effects); broken != "" {
				t.Fatalf("%s: %+v, after %q, became %+v with %+v", broken, before, kind, after, effects)
			}
			if !seen[after] {
				seen[after] = true
				queue = append(queue, after)
			}
		}
	}
	require.Len(t, phases, 10)
}

func brokenRule(before State, kind Kind, after State, effects Effects) string {
	hasEndedRead := kind == ReadEnded || kind == DifferenceJournalled
	switch {
	case after.Phase == Following && (after.HasCause() || !after.HasHistory):
		return "a table that is followed has a history and no cause"
	case after.Phase == Following && before.Phase != Following && !hasEndedRead && kind != Emptied:
		return "only a read or an emptying makes a table exact"
	case after.NeedsRead() && !after.HasCause():
		return "a read has a cause"
	case after.Exists() && after.Captured == (after.Phase == Watched):
		return "a table is watched just where it is not captured"
	case after.NeedsRead() && after.HasHistory == (after.Phase == Unread || after.Phase == FirstRead):
		return "a read is a first one just where there is no history"
	case (after.Phase == Stopped) != (after.StopReason != ""):
		return "a table has a reason just while it is stopped"
	case effects.AbandonRead != (before.IsReading() && !after.IsReading() && !hasEndedRead):
		return "a read that does not end is abandoned"
	case effects.EndComparison != (before.Phase == Comparing && after.Phase != Comparing && kind != DifferenceJournalled):
		return "a comparison that does not end gives up its numbers"
	case after.Repeat != Cause{} && !after.IsReading():
		return "a cause repeats only during a read"
	case (effects.Stall || effects.Vacate) && !before.HasHistory:
		return "only a history can stall or be emptied"
	}
	return ""
}
