package track

import "slices"

// Waiting has the tables that need a check or a read, in the order of their names. With it, finding the next piece of
// work does not cost a look at every table.
type Waiting struct {
	unchecked, unread []*Table
	changed           chan struct{}
}

// ForCheck lists the tables whose definitions must be checked. The list is valid until the next event.
func (w *Waiting) ForCheck() []*Table { return w.unchecked }

// ForRead lists the tables whose reads are due or under way. The list is valid until the next event.
func (w *Waiting) ForRead() []*Table { return w.unread }

// Changed is signalled when a check or a read may have become due. It needs no lock.
func (w *Waiting) Changed() <-chan struct{} { return w.changed }

// Wake signals Changed.
func (w *Waiting) Wake() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *Waiting) update(t *Table) {
	w.unchecked = place(w.unchecked, t, t.State.NeedsCheck())
	w.unread = place(w.unread, t, t.State.NeedsRead())
	w.Wake()
}

// place puts a table into a sorted list, or takes it out.
func place(list []*Table, t *Table, belongs bool) []*Table {
	i, isIn := slices.BinarySearchFunc(list, t, func(a, b *Table) int { return a.Name.Compare(b.Name) })
	switch {
	case belongs && !isIn:
		return slices.Insert(list, i, t)
	case !belongs && isIn && i == 0:
		return list[1:]
	case !belongs && isIn:
		return slices.Delete(list, i, i+1)
	}
	return list
}
