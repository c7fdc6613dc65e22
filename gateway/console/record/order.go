package record

import (
	"cmp"
	"slices"
)

// order keeps the rows oldest first, so that a page need not sort 100,000. It is put right only when it is read.
type order struct {
	// rows has nil where one was removed.
	rows     []*row
	holes    int
	unsorted bool
	newest   int64
}

// byAge puts the oldest first. Teamcenter's times are whole seconds.
func byAge(a, b *row) int {
	if a.created != b.created {
		return cmp.Compare(a.created, b.created)
	}
	return cmp.Compare(a.first, b.first)
}

// put adds a row, in place of the same request's old one if that is not nil.
func (o *order) put(w, old *row) {
	if old != nil {
		w.first, w.slot, o.rows[old.slot] = old.first, old.slot, w
		return
	}
	o.unsorted, o.newest = o.unsorted || w.created < o.newest, max(o.newest, w.created)
	w.slot, o.rows = int32(len(o.rows)), append(o.rows, w)
}

func (o *order) remove(w *row) {
	o.rows[w.slot] = nil
	if o.holes++; o.holes > len(o.rows)/2 {
		o.sorted()
	}
}

// sorted gives the order's own slice.
func (o *order) sorted() []*row {
	if o.holes == 0 && !o.unsorted {
		return o.rows
	}
	o.rows = slices.DeleteFunc(o.rows, func(w *row) bool { return w == nil })
	if o.unsorted {
		slices.SortFunc(o.rows, byAge)
	}
	for i, w := range o.rows {
		w.slot = int32(i)
	}
	o.holes, o.unsorted = 0, false
	return o.rows
}
