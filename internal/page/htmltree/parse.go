package htmltree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const (
	maxDepth         = 512 // the parser's own
	maxElements      = 1_000_000
	maxAttributes    = 2_000_000
	maxOwnAttributes = 2_000 // one element with more slows the parsing of every later one
	maxCopies        = 2_000_000

	// The parser may keep a processor busy for baseWork, and workPerMiB more for each MiB
	// of the document. That is several times what a page within the other limits needs.
	baseWork   = 10 * time.Second
	workPerMiB = 2 * time.Second
)

// The errors of Parse. Each names the limit that the page is over.
var (
	ErrTooDeep           = fmt.Errorf("the page is nested deeper than the limit of %d elements", maxDepth)
	ErrTooManyElements   = fmt.Errorf("the page has more than the limit of %d elements", maxElements)
	ErrTooManyAttributes = fmt.Errorf("the page has more than the limit of %d attributes, or %d on one element", maxAttributes, maxOwnAttributes)
	ErrTooManyCopies     = fmt.Errorf("the page's unclosed formatting tags would repeat more than the limit of %d times", maxCopies)
	ErrTooMuchWork       = fmt.Errorf("parsing the page takes more than the limit of %v of processor time, and %v for each MiB", baseWork, workPerMiB)
)

// A Tree is a parsed document.
type Tree struct {
	Root  *html.Node
	arena arena
}

// Parse builds the tree of a UTF-8 document as a browser would, or refuses a
// document whose tree would cost too much. The tree's strings may be parts of
// document, which must never change afterwards.
func Parse(document []byte) (t *Tree, err error) {
	t = &Tree{}
	t.Root = parseQuickly(document, &t.arena)
	if t.Root == nil {
		t.Release()
		t.Root, err = parseFully(document)
	}
	return t, err
}

// Release lets another tree have the nodes, none of which may be used
// afterwards. Their strings stay good. It only saves time, and need not be called.
func (t *Tree) Release() {
	t.Root = nil
	t.arena.release()
}

func parseFully(document []byte) (*html.Node, error) {
	if err := checkSize(document); err != nil {
		return nil, err
	}
	return parseWithin(document, baseWork+workPerMiB*time.Duration(len(document)>>20))
}

// parseWithin runs the parser for at most so much processor time. That is the
// last resort against markup that checkSize misjudges.
func parseWithin(document []byte, work time.Duration) (root *html.Node, err error) {
	stopwatch.LimitWork(context.Background(), work, ErrTooMuchWork, func(ctx context.Context) {
		root, err = html.Parse(&stoppableReader{ctx: ctx, rest: document})
	})
	if err != nil && !errors.Is(err, ErrTooMuchWork) {
		return nil, ErrTooDeep // the parser's one complaint of its own
	}
	return root, err
}

// checkSize estimates what the parser would build, since it has no bound of its
// own: a tag of three bytes becomes a node of over a hundred.
func checkSize(document []byte) error {
	var (
		open                             openFormatting
		starts, ends, attributes, copies int
		merged                           int // repeated html and body tags add to one element
	)
	for tag := range Scan(document) {
		if tag.IsEnd {
			ends++ // a stray one can make an element too
		} else {
			starts++
		}
		if tag.Name == atom.Html || tag.Name == atom.Body {
			merged += tag.Attributes
		}
		attributes += tag.Attributes
		copies += open.note(tag)
		switch {
		case max(starts, ends) > maxElements:
			return ErrTooManyElements
		case attributes > maxAttributes || max(tag.Attributes, merged) > maxOwnAttributes:
			return ErrTooManyAttributes
		case len(open.tags) > maxDepth:
			return ErrTooDeep
		case copies > maxCopies:
			return ErrTooManyCopies
		}
	}
	return nil
}

// openFormatting lists the formatting tags, such as <b>, that are not closed yet.
// The parser repeats them all in every later block, so a small document can
// grow a huge tree.
type openFormatting struct {
	tags   []Tag
	weight int   // of all the tags
	tables []int // how many tags were open when each table started
}

// note takes the next tag, and returns the weight of the copies it may cause.
func (o *openFormatting) note(tag Tag) (copies int) {
	switch tag.Name {
	case atom.A, atom.Nobr:
		o.close(tag.Name) // these do not nest
		if !tag.IsEnd {
			o.open(tag)
		}
	case atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		if tag.IsEnd {
			o.close(tag.Name)
		} else {
			o.open(tag)
		}
	case atom.Td, atom.Th:
		o.leaveCell()
	case atom.Table:
		if !tag.IsEnd {
			o.tables = append(o.tables, len(o.tags))
		} else if len(o.tables) > 0 {
			o.leaveCell()
			o.tables = o.tables[:len(o.tables)-1]
		}
	default:
		return o.weight
	}
	return 0
}

func (o *openFormatting) open(tag Tag) {
	const maxIdentical = 3 // the parser forgets any more
	identical := 0
	for i := range o.tags {
		if bytes.Equal(o.tags[i].Raw, tag.Raw) {
			identical++
		}
	}
	if identical < maxIdentical {
		o.tags = append(o.tags, tag)
		o.weight += weightOf(tag)
	}
}

func (o *openFormatting) close(name atom.Atom) {
	for i := range slices.Backward(o.tags) {
		if o.tags[i].Name == name {
			o.remove(i)
			return
		}
	}
}

// leaveCell forgets what was left open in a cell, as the parser does.
func (o *openFormatting) leaveCell() {
	for len(o.tables) > 0 && len(o.tags) > o.tables[len(o.tables)-1] {
		o.remove(len(o.tags) - 1)
	}
}

func (o *openFormatting) remove(i int) {
	o.weight -= weightOf(o.tags[i])
	o.tags = slices.Delete(o.tags, i, i+1)
}

// weightOf counts a tag's attributes and its length, since every copy has them.
func weightOf(tag Tag) int { return 1 + tag.Attributes + len(tag.Raw)/256 }

// A stoppableReader fails once its context has ended. The parser's input is the
// only handle by which to stop it.
type stoppableReader struct {
	ctx  context.Context
	rest []byte
}

func (r *stoppableReader) Read(p []byte) (int, error) {
	const sip = 4096
	if len(r.rest) == 0 {
		return 0, io.EOF
	}
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	n := copy(p[:min(len(p), sip)], r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
