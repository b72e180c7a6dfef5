package htmltree

import (
	"sync"

	"golang.org/x/net/html"
)

const slabSize = 256

// A slab is room for a stretch of a tree.
type slab struct {
	nodes [slabSize]html.Node
	attrs [slabSize]html.Attribute
}

var slabs = sync.Pool{New: func() any { return new(slab) }}

// An arena allocates one tree's nodes in bulk, so that the next tree can have
// them. One by one, they would cost more than reading the document does.
type arena struct {
	slabs []*slab
	nodes []html.Node // what is left of the last slab
	attrs []html.Attribute
}

func (a *arena) grow() {
	s := slabs.Get().(*slab)
	a.slabs, a.nodes, a.attrs = append(a.slabs, s), s.nodes[:], s.attrs[:]
}

func (a *arena) node() *html.Node {
	if len(a.nodes) == 0 {
		a.grow()
	}
	n := &a.nodes[0]
	a.nodes = a.nodes[1:]
	return n
}

// keep returns a copy of at most slabSize attributes, which have no namespace.
func (a *arena) keep(attrs []html.Attribute) []html.Attribute {
	if len(attrs) == 0 {
		return nil
	}
	if len(a.attrs) < len(attrs) {
		a.grow()
	}
	kept := a.attrs[:len(attrs):len(attrs)]
	for i := range attrs { // there are too few to be worth the call that copy makes
		kept[i].Key, kept[i].Val = attrs[i].Key, attrs[i].Val
	}
	a.attrs = a.attrs[len(attrs):]
	return kept
}

func (a *arena) release() {
	for _, s := range a.slabs {
		*s = slab{}
		slabs.Put(s)
	}
	*a = arena{}
}
