// Package lrumap owns the bounded maps in which a worker keeps what it knows of each
// host or model. An entry is made on first use, and the least recently used is dropped.
package lrumap

import (
	lru "github.com/hashicorp/golang-lru/v2"
)

// A Map holds a bounded number of entries. It is safe for concurrent use.
type Map[K comparable, V any] struct{ *lru.Cache[K, V] }

// New returns a Map of at most size entries, which must be at least 1.
func New[K comparable, V any](size int) Map[K, V] {
	cache, _ := lru.New[K, V](size) // it fails only for a size below 1
	return Map[K, V]{cache}
}

// GetOrCreate returns the entry for key, making one if need be. If two callers race, both get the first one's.
func (c Map[K, V]) GetOrCreate(key K, create func() V) V {
	if known, ok := c.Get(key); ok {
		return known
	}
	fresh := create()
	if known, ok, _ := c.PeekOrAdd(key, fresh); ok {
		return known
	}
	return fresh
}
