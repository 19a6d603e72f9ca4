package capture

import (
	"context"

	"daybook/binlog"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
)

// handler applies one transaction at a time, under the lock.
type handler struct {
	*Capture
	stamp state.Stamp
	// origin is the transaction's, spelled when a live table first needs it.
	origin []byte
	// holding is set while the first phase of an XA transaction is decoded.
	holding *holding
}

func (h *handler) apply(ctx context.Context, transaction *binlog.Transaction) error {
	h.stamp.Time, h.stamp.GTID, h.origin = transaction.CommitTime, h.stamp.GTID[:0], h.origin[:0]
	if !transaction.ID.IsZero() {
		h.stamp.GTID, _ = transaction.ID.AppendText(h.stamp.GTID)
	}
	switch transaction.Kind {
	case binlog.Prepare:
		return h.prepare(transaction)
	case binlog.CommitPrepared:
		return h.commitPrepared(ctx, transaction.XID)
	case binlog.RollbackPrepared:
		h.takePrepared(transaction.XID)
		return nil
	}
	return h.link.decoder.Decode(transaction, h)
}

func (h *handler) stampFor(t *table, isUpdate bool) state.Stamp {
	stamp := h.stamp
	if !t.route.Live {
		return stamp
	}
	if tx := h.link.transaction; len(h.origin) == 0 {
		origin := state.Origin{Lineage: h.m.Lineage, ServerID: tx.ServerID, CommitNumber: tx.CommitNumber, Begin: tx.Begin}
		h.origin = origin.AppendTo(h.origin)
	}
	state.MarkUpdate(h.origin, isUpdate)
	stamp.Origin = h.origin
	return stamp
}

// Table gives the definition of a table whose rows are needed.
func (h *handler) Table(name row.TableName) *row.Table {
	t := h.tables[name]
	if t == nil || t.Unknown || t.Dropped || !t.follows() && t.read == nil && len(h.childrenOf(name)) == 0 {
		return nil
	}
	return t.Source
}

// Rows journals one event's rows, and doubts the tables that it may have changed unseen.
func (h *handler) Rows(event *binlog.Rows) error {
	t := h.tables[event.Table]
	if t == nil || t.Dropped {
		if h.route(event.Table) != nil {
			h.suspect(event.Table)
		}
		if t == nil {
			h.holding.touch(event.Table)
			return nil
		}
	}
	h.cascade(t, event)
	if event.Mismatched && !t.mismatched {
		t.Unchecked, t.mismatched = true, true
		h.changed()
	}
	switch {
	case !t.follows() && t.read == nil:
		h.holding.touch(t.Name)
	case event.Unreadable != "":
		h.unexplained(t, event.Unreadable)
	default:
		changes, err := t.shaper.Changes(event.Changes)
		if err != nil {
			h.stop(t, err)
			return nil
		}
		h.counts.ChangedRows += int64(len(event.Changes.Ops))
		if event.Op == row.Update {
			h.counts.ChangedRows -= int64(len(event.Changes.Ops) / 2)
		}
		if h.holding != nil {
			return h.hold(t, changes)
		}
		return h.record(t, changes, h.stampFor(t, event.Op == row.Update))
	}
	return nil
}

// unexplained notes that the transaction changes a table in a way that its events do not tell.
func (h *handler) unexplained(t *table, reason string) {
	if h.holding != nil {
		h.holding.touch(t.Name).Reason = reason
	} else {
		h.doubt(t, manifest.Doubt{Reason: reason, Recurring: true})
	}
}
