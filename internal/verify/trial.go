package verify

import (
	"bytes"
	"context"
	"io"
	"slices"
)

// trial compares one table under one dialect. Each side's rows become keys, which are equal where the rows
// are. Daybook's count up in a tally, and the other tool's count down.
type trial struct {
	*Day
	files   *theirs
	table   *Table
	dialect *dialect

	tally *tally
	// doubtful has each of their rows that can be read in several ways under all of its keys, until a row of
	// Daybook's claims it. doubtfulBytes is the memory that they take.
	doubtful      map[string][]*doubtfulRow
	doubtfulBytes int

	// rows are Daybook's. There are more keys than rows where rows are compared line by line.
	rows, ourKeys, theirKeys int64
	// wellFormed counts their keys that had as many fields as the dialect.
	wellFormed int64
	differences
}

type doubtfulRow struct {
	firstKey string
	settled  bool
}

func (c *trial) run(ctx context.Context) error {
	c.tally = newTally(c.Scratch, c.MemoryBytes/2)
	c.doubtful = map[string][]*doubtfulRow{}
	defer func() {
		c.tally.close()
		c.tally = nil
		c.doubtful = nil
	}()
	if err := c.eachOfTheirs(ctx, c.addTheirs); err != nil {
		return err
	}
	err := c.Write(c.table.Name, keyFormat{c.dialect}, func(_ string, content *io.SectionReader) error {
		return eachKey(ctx, content, c.addOurs)
	})
	if err != nil {
		return err
	}
	for _, rows := range c.doubtful {
		for _, unclaimed := range rows {
			if unclaimed.settled {
				continue
			}
			unclaimed.settled = true
			if err := c.tally.add([]byte(unclaimed.firstKey), -1); err != nil {
				return err
			}
		}
	}
	return c.tally.drain(c.add)
}

func (c *trial) eachOfTheirs(ctx context.Context, visit func(*theirRow) error) error {
	return c.files.eachFile(ctx, &c.table.Layout, func(file string, content io.Reader) error {
		return c.dialect.eachRow(ctx, file, content, c.MemoryBytes/4, visit)
	})
}

func (c *trial) addTheirs(r *theirRow) error {
	c.theirKeys++
	if r.fields == len(c.dialect.fields) {
		c.wellFormed++
	}
	if len(r.keys) == 1 || c.doubtfulBytes > c.MemoryBytes/2 {
		return c.tally.add(r.keys[0], -1)
	}
	waiting := &doubtfulRow{firstKey: string(r.keys[0])}
	for _, key := range r.keys {
		c.doubtful[string(key)] = append(c.doubtful[string(key)], waiting)
		c.doubtfulBytes += len(key) + 2*entryBytes
	}
	return nil
}

func (c *trial) addOurs(key []byte) error {
	c.rows++
	if c.dialect.isVerbatim() {
		for line := range bytes.SplitSeq(key, []byte("\n")) {
			c.ourKeys++
			if err := c.tally.add(line, 1); err != nil {
				return err
			}
		}
		return nil
	}
	c.ourKeys++
	waiting := c.doubtful[string(key)]
	if i := slices.IndexFunc(waiting, func(r *doubtfulRow) bool { return !r.settled }); i >= 0 {
		waiting[i].settled = true
		c.doubtful[string(key)] = waiting[i+1:]
		return nil
	}
	return c.tally.add(key, 1)
}

func (c *trial) matched() int64 { return c.ourKeys - c.onlyOurs }

// rulesOut reports whether the files have shown themselves to have another number of fields than a dialect.
func (c *trial) rulesOut(other *dialect) bool {
	fits := c.matched() > 0 && 2*c.wellFormed > c.theirKeys
	return fits && len(other.fields) != len(c.dialect.fields)
}
