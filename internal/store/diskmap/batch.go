package diskmap

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
)

// A Batch is a list of changes, of which the last for each key counts. The zero Batch is empty.
type Batch struct {
	data    []byte // all keys and values, so that a million changes are two allocations
	changes []change
}

// A change has its key and its value next to one another in its Batch's data.
type change struct {
	start, valueStart, end int
	isDeletion             bool
}

// Grow makes room for some more changes, and bytes of their keys and values.
func (b *Batch) Grow(changes, bytes int) {
	b.changes, b.data = slices.Grow(b.changes, changes), slices.Grow(b.data, bytes)
}

// Set gives a key a value. It copies both.
func (b *Batch) Set(key, value []byte) {
	start := len(b.data)
	b.data = append(append(b.data, key...), value...)
	b.changes = append(b.changes, change{start: start, valueStart: start + len(key), end: len(b.data)})
}

// Delete removes a key.
func (b *Batch) Delete(key []byte) {
	b.Set(key, nil)
	b.changes[len(b.changes)-1].isDeletion = true
}

func (b *Batch) key(c change) []byte   { return b.data[c.start:c.valueStart] }
func (b *Batch) value(c change) []byte { return b.data[c.valueStart:c.end] }

// sorted yields the last change of each key, in the order of the keys.
func (b *Batch) sorted() iter.Seq[change] {
	slices.SortFunc(b.changes, func(x, y change) int {
		return cmp.Or(bytes.Compare(b.key(x), b.key(y)), cmp.Compare(y.start, x.start))
	})
	b.changes = slices.CompactFunc(b.changes, func(x, y change) bool { return bytes.Equal(b.key(x), b.key(y)) })
	return slices.Values(b.changes)
}
