package capture

import (
	"context"
	"slices"

	"daybook/internal/gtid"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/source"
	"daybook/internal/state"
)

// Verdict is how a table's kept state compares with the source at one position.
type Verdict struct {
	// Trouble says why the two could not be compared, or why Daybook already expects them to differ.
	Trouble string
	// Difference leads from the kept state to the source's rows. It is nil where they could not be compared.
	Difference *state.Difference
	Schema     *row.Schema
	Position   gtid.Position
}

// verification is the comparison of one table at a time.
type verification struct {
	table   row.TableName
	verdict *Verdict
}

const verifying = "it is being verified"

// NewVerifier makes a capture that reads only what Verify asks for. Its Files must put nothing in the lake,
// and its manifest must never be saved.
func NewVerifier(options Options, m *manifest.Manifest) *Capture {
	options.Calendar, options.RereadOnGap, options.ServerID = nil, false, 0
	m.Replay = nil
	c := New(options, m)
	c.verification = &verification{}
	for _, t := range c.tables {
		c.abandonRead(t)
	}
	return c
}

// Verify reads a table as for a re-read, and shows report its difference from the kept state brought up to the
// same position. Follow must be running.
func (c *Capture) Verify(ctx context.Context, name row.TableName, report func(*Verdict) error) error {
	v := c.verification
	var t *table
	var verdict *Verdict
	err := c.whenLinked(ctx, func(l *link) error {
		return c.atHead(ctx, l, func(source.Head) error {
			t = c.track(name)
			t.Unchecked = true
			c.changed()
			if err := c.await(ctx, func() bool { return !t.Unchecked }); err != nil {
				return err
			}
			v.table, v.verdict = name, nil
			// Any real cause of doubt takes the place of one that recurs.
			if t.Doubt == nil {
				c.doubt(t, manifest.Doubt{Reason: verifying, Recurring: true})
			}
			t.wanted = true
			c.changed()
			err := c.await(ctx, func() bool { return v.verdict != nil || !t.awaitsRead() || t.History == nil })
			switch verdict = v.verdict; {
			case verdict != nil:
			case t.Stopped != "":
				verdict = &Verdict{Trouble: "it is stopped: " + t.Stopped}
			case t.History == nil:
				verdict = &Verdict{Trouble: "its first read has not ended"}
			case !t.Dropped:
				return errUnlinked // It was emptied meanwhile: try again.
			}
			v.table = row.TableName{}
			return err
		})
	})
	if err != nil || verdict == nil {
		return err
	}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.abandonRead(t)
		c.options.Files.Release(slices.Values(c.orphans))
		c.orphans = nil
	}()
	return report(verdict)
}

func (c *Capture) compare(ctx context.Context, t *table, r *read, job *mending) error {
	defer job.unpin()
	verdict := &Verdict{Schema: job.read.History.Newest(), Position: job.position, Trouble: job.doubt}
	var err error
	if verdict.Difference, err = c.options.Files.Compare(ctx, job.kept, job.read, verdict.Schema); err != nil {
		verdict.Difference, verdict.Trouble = nil, err.Error()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.read == r && ctx.Err() == nil {
		c.verification.table, c.verification.verdict = row.TableName{}, verdict
		c.changed()
	}
	return nil
}
