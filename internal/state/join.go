package state

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"daybook/internal/row"
)

// identity stands for a key, or a whole row, in a merge. With a random seed and 128 bits, the chance that two
// of a trillion rows share one is below 1 in 10^14.
type identity = xxh3.Uint128

var identitySeed = rand.Uint64()

// record is what a merge knows of a row.
type record struct {
	id      identity
	ordinal int64
	op      row.Op
}

const (
	recordBytes = 24
	// tallyBytes is what one identity costs in a map, with the map's slack.
	tallyBytes = 72
)

// tally is what a merge remembers of an identity. Keyed merges use the ops; multisets use the counts.
type tally struct {
	last         int64
	live, gone   int32
	first, final row.Op
}

type tallies map[identity]tally

// pass is one visit to the selected rows, in order.
type pass struct {
	rows *selection
	// identity has the positions of the columns that make a row's identity.
	identity []int
	// withOps is set for journal rows. Without it, every row is an Insert.
	withOps bool
	visit   func(tallies, record)
}

func (p *pass) each(ctx context.Context, visit func(record)) error {
	positions := p.identity
	if p.withOps {
		positions = append(positions[:len(positions):len(positions)], p.rows.view.Meta(OpColumn))
	}
	var encoded []byte
	return p.rows.scan(ctx, positions, func(rows *row.Batch, ordinals []int64) error {
		keys := row.Batch{Columns: rows.Columns[:len(p.identity)]}
		for i, ordinal := range ordinals {
			encoded = keys.AppendRow(encoded[:0], i)
			r := record{id: xxh3.Hash128Seed(encoded, identitySeed), ordinal: ordinal, op: row.Insert}
			if p.withOps {
				r.op = row.Op(rows.Columns[len(p.identity)].Ints[i])
			}
			visit(r)
		}
		return nil
	})
}

// join runs passes, one after another, over a map of at most size identities, and then finish. Where that map
// would outgrow the memory, the records are first split by identity into scratch files, and the passes and
// finish run once for each. So the cost stays linear, and rows with one identity always meet, in order.
func (f *Files) join(ctx context.Context, size int64, passes []pass, finish func(tallies)) error {
	parts := size*tallyBytes/int64(f.options.MergeBytes) + 1
	seen := make(tallies, size/parts)
	if parts > 1 {
		return f.joinInParts(ctx, int(parts), seen, passes, finish)
	}
	for _, p := range passes {
		if err := p.each(ctx, func(r record) { p.visit(seen, r) }); err != nil {
			return err
		}
	}
	if finish != nil {
		finish(seen)
	}
	return nil
}

// part holds the records of every pass for a share of the identities.
type part struct {
	content *spool
	writer  *bufio.Writer
	counts  []int64
}

func (f *Files) joinInParts(ctx context.Context, count int, seen tallies, passes []pass, finish func(tallies)) error {
	parts := make([]part, count)
	for i := range parts {
		content := &spool{folder: f.options.Scratch}
		defer content.release()
		parts[i] = part{content, bufio.NewWriterSize(content, min(64<<10, f.options.MergeBytes/count)), make([]int64, len(passes))}
	}
	var encoded [recordBytes]byte
	for n, p := range passes {
		err := p.each(ctx, func(r record) {
			binary.LittleEndian.PutUint64(encoded[0:], r.id.Lo)
			binary.LittleEndian.PutUint64(encoded[8:], r.id.Hi)
			binary.LittleEndian.PutUint64(encoded[16:], uint64(r.ordinal)<<8|uint64(r.op))
			to := &parts[r.id.Hi%uint64(count)]
			_, _ = to.writer.Write(encoded[:]) // Flush reports the error.
			to.counts[n]++
		})
		if err != nil {
			return err
		}
	}
	for _, part := range parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		clear(seen)
		if err := part.replay(seen, passes); err != nil {
			return err
		}
		if finish != nil {
			finish(seen)
		}
	}
	return nil
}

func (p part) replay(seen tallies, passes []pass) error {
	if err := p.writer.Flush(); err != nil {
		return err
	}
	reader := bufio.NewReaderSize(io.NewSectionReader(p.content, 0, p.content.Size()), 256<<10)
	var encoded [recordBytes]byte
	for n, pass := range passes {
		for range p.counts[n] {
			if _, err := io.ReadFull(reader, encoded[:]); err != nil {
				return err
			}
			id := identity{Lo: binary.LittleEndian.Uint64(encoded[0:]), Hi: binary.LittleEndian.Uint64(encoded[8:])}
			place := binary.LittleEndian.Uint64(encoded[16:])
			pass.visit(seen, record{id: id, ordinal: int64(place >> 8), op: row.Op(place & 0xff)})
		}
	}
	return nil
}
