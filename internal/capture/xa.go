package capture

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"daybook/binlog"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/state"
)

// holding gathers what an XA transaction has prepared. Its rows are shaped and stored like any others, so they
// outlast a restart, but they join no table's journal before the commit.
type holding struct {
	tables   map[row.TableName]*manifest.Held
	journals map[row.TableName]*state.Journal
	seq      int64
}

// touch gives a table's entry. One without changes has the table read again at the commit, if it is captured by then.
func (h *holding) touch(name row.TableName) *manifest.Held {
	if h == nil {
		return nil
	}
	if h.tables[name] == nil {
		h.tables[name] = &manifest.Held{Name: name}
	}
	return h.tables[name]
}

func (h *handler) prepare(transaction *binlog.Transaction) error {
	h.holding = &holding{tables: map[row.TableName]*manifest.Held{}, journals: map[row.TableName]*state.Journal{}}
	defer func() { h.holding = nil }()
	if err := h.link.decoder.Decode(transaction, h); err != nil {
		return err
	}
	for _, journal := range h.holding.journals {
		if err := journal.Seal(); err != nil {
			return err
		}
	}
	h.takePrepared(transaction.XID)
	prepared := &manifest.Prepared{XID: transaction.XID}
	for _, held := range h.holding.tables {
		prepared.Tables = append(prepared.Tables, *held)
	}
	slices.SortFunc(prepared.Tables, func(a, b manifest.Held) int { return a.Name.Compare(b.Name) })
	h.m.Prepared = append(h.m.Prepared, prepared)
	return nil
}

func (h *handler) hold(t *table, changes row.Changes) error {
	held := h.holding.touch(t.Name)
	if held.Changes == nil {
		held.Changes, held.Fingerprint = manifest.NewHistory(t.plan.Schema), t.Fingerprint
		h.holding.journals[t.Name] = h.options.Files.NewJournal(t.Name, held.Changes)
	}
	rows := h.stamper.Stamp(changes, state.Stamp{Seq: h.holding.seq + 1})
	h.holding.seq += int64(len(changes.Ops))
	return h.append(h.holding.journals[t.Name], rows)
}

// takePrepared removes a transaction from the manifest. Its files can be read until the next checkpoint.
func (h *handler) takePrepared(xid string) *manifest.Prepared {
	i := slices.IndexFunc(h.m.Prepared, func(p *manifest.Prepared) bool { return p.XID == xid })
	if i < 0 {
		return nil
	}
	prepared := h.m.Prepared[i]
	h.m.Prepared = slices.Delete(h.m.Prepared, i, i+1)
	for _, held := range prepared.Tables {
		h.orphans = append(h.orphans, held.Changes.Files()...)
	}
	if len(h.orphans) > orphansKept {
		signal(h.urgent)
	}
	return prepared
}

// orphansKept bounds the memory that finished XA transactions hold until a checkpoint frees their files.
const orphansKept = 5000

func (h *handler) commitPrepared(ctx context.Context, xid string) error {
	const reason = "an XA transaction was committed whose rows Daybook had not kept"
	prepared := h.takePrepared(xid)
	if prepared == nil {
		for _, t := range h.tablesOf("") {
			h.doubt(t, manifest.Doubt{Reason: reason})
		}
		return nil
	}
	for _, held := range prepared.Tables {
		t := h.tables[held.Name]
		switch {
		case t == nil || !t.follows() && t.read == nil:
		case held.Reason != "":
			h.unexplained(t, held.Reason)
		case held.Changes == nil || held.Fingerprint != t.Fingerprint || !reflect.DeepEqual(held.Changes.Newest(), t.plan.Schema):
			h.doubt(t, manifest.Doubt{Reason: reason})
		default:
			err := h.release(ctx, t, held.Changes)
			if errors.Is(err, state.ErrDamaged) {
				h.doubt(t, manifest.Doubt{Reason: reason})
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *handler) release(ctx context.Context, t *table, held *manifest.History) error {
	view := h.options.Files.View(held, held.Newest())
	rows, err := view.Changes(ctx, 0, 1<<62)
	if err != nil {
		return err
	}
	width := len(view.Schema.Columns)
	var ops []row.Op
	return rows.Each(ctx, state.Positions(view.Meta(state.OpColumn)+1), func(batch *row.Batch) error {
		ops = ops[:0]
		for _, op := range batch.Columns[width].Ints {
			ops = append(ops, row.Op(op))
		}
		return h.record(t, row.Changes{Rows: &row.Batch{Columns: batch.Columns[:width]}, Ops: ops}, h.stampFor(t, false))
	})
}
