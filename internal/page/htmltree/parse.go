package htmltree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/net/html"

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
	ErrTooManyAttributes = fmt.Errorf("the page has more than the limit of %d attributes, or %d on one element",
		maxAttributes, maxOwnAttributes)
	ErrTooManyCopies = fmt.Errorf("the page's unclosed formatting tags would repeat more than the limit of %d times", maxCopies)
	ErrTooMuchWork   = fmt.Errorf("parsing the page takes more than the limit of %v of processor time, and %v for each MiB",
		baseWork, workPerMiB)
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

// A stoppableReader fails once its context has ended. The parser's input is the
// only handle by which to stop it.
type stoppableReader struct {
	ctx  context.Context
	rest []byte
}

func (r *stoppableReader) Read(p []byte) (int, error) {
	const chunkBytes = 4096
	if len(r.rest) == 0 {
		return 0, io.EOF
	}
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	n := copy(p[:min(len(p), chunkBytes)], r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
