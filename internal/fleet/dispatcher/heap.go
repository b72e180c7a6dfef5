package dispatcher

import "container/heap"

// A minHeap keeps its items with the foremost at index 0.
type minHeap[T heapItem[T]] []T

type heapItem[T any] interface {
	before(T) bool
	moveTo(index int) // -1 once it has left
}

func (h *minHeap[T]) push(item T) { heap.Push(h, item) }
func (h *minHeap[T]) pop() T      { return heap.Pop(h).(T) }

// These five are for container/heap.

func (h *minHeap[T]) Len() int           { return len(*h) }
func (h *minHeap[T]) Less(i, j int) bool { return (*h)[i].before((*h)[j]) }

func (h *minHeap[T]) Swap(i, j int) {
	(*h)[i], (*h)[j] = (*h)[j], (*h)[i]
	(*h)[i].moveTo(i)
	(*h)[j].moveTo(j)
}

func (h *minHeap[T]) Push(item any) {
	item.(T).moveTo(len(*h))
	*h = append(*h, item.(T))
}

func (h *minHeap[T]) Pop() any {
	var none T
	last := len(*h) - 1
	item := (*h)[last]
	(*h)[last], *h = none, (*h)[:last]
	item.moveTo(-1)
	return item
}
