package testkit

import (
	"slices"
	"sync"
)

// A syncList collects what a server's handlers have seen, for a test to read. Its zero value is empty.
type syncList[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *syncList[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

// all returns a copy of the items, in the order in which they were added.
func (l *syncList[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}
