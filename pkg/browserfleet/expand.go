package browserfleet

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-rod/rod/lib/proto"
)

// Why an expansion has stopped while a list may have had more.
var (
	ErrMaxScrolls = errors.New("the list was still growing")
	ErrStopped    = errors.New("the list was still growing when its time was up")
	ErrLoadFailed = errors.New("more of the list could not be loaded")
	ErrNeedsForm  = errors.New("the control that loads more submits a form")
)

// errLeavesPage refuses what would replace the page or submit a form during an expansion.
var errLeavesPage = errors.New("it would leave the page")

// maxSweepScreens bounds how far a page is scrolled for what is not a list.
const maxSweepScreens = 50

// A List is a run of like items that may grow.
type List struct {
	// Template is the same for this list on other pages that are built alike.
	Template string
	// Items is how many it had at first.
	Items int
	// Grew is set if it had more.
	Grew bool
}

// ExpandOptions describe an expansion. No function may be nil.
type ExpandOptions struct {
	// Always has the whole page scrolled, and not only the lists that show a sign of having more.
	Always bool
	// ExpectsMore gives each list the time and the tries of one that has a sentinel.
	ExpectsMore bool
	// MaxScrolls bounds the loads. A virtual list counts one for every five screens.
	MaxScrolls int
	// MaxSize bounds the document, in characters.
	MaxSize int
	// Stop ends the expansion with what it has.
	Stop <-chan struct{}

	// Wants reports whether a list is to be tried.
	Wants func(List) bool
	// Begin is called before each scroll or press, and may block. isFollowUp is set if the last one asked the site for something.
	Begin func(ctx context.Context, isFollowUp bool) error
	// Await blocks while SessionOptions.Hold keeps a request waiting, and reports whether it has.
	Await func(context.Context) (waited bool, err error)
	// Screen sees each request that follows the press of a control, before SessionOptions.Hold does. Its error fails the request unsent.
	Screen func(control *Action, r *Request) error
}

// An Expansion is what has come of making a page's lists grow.
type Expansion struct {
	// Lists has those that were tried to their end, or have grown.
	Lists []List
	// Document is the page with all that it has loaded. It is nil if nothing has grown.
	Document *Document
	// Cut says why there may be more: one of this package's errors, or the error of Begin or Await.
	Cut error
}

// Expand scrolls the page's lists and presses their "load more" controls until nothing new comes. It knows
// both by structure and effect, and not by their words. It neither leaves the page nor submits a form.
func (s *Session) Expand(ctx context.Context, opts ExpandOptions) (*Expansion, error) {
	e := &expander{Session: s, opts: opts}
	defer e.release(ctx)
	err := e.expandAll(ctx)
	if cut, ok := errors.AsType[cutError](err); ok {
		e.result.Cut, err = cut.error, nil
	}
	if err != nil || !e.hasGrown {
		return &e.result, err
	}

	e.result.Document = e.beforePress
	if e.result.Document == nil {
		e.result.Document, err = s.Document(ctx, opts.MaxSize)
	}
	if err != nil {
		return nil, err
	}
	e.result.Document.Location = e.location // a list may write its page's number into the address
	return &e.result, s.query(ctx, nil, "scrollArea", "", "top", 0)
}

// A cutError ends an expansion, and keeps what has been gathered.
type cutError struct{ error }

// An expander is an expansion under way.
type expander struct {
	*Session
	opts   ExpandOptions
	result Expansion

	location   Location
	isStaying  bool
	scrolls    float64 // how much of MaxScrolls has been used
	hasGrown   bool
	hasFrames  bool
	isFollowUp bool
	// beforePress is the page before a press that has added nothing, and so may have spoiled it.
	beforePress *Document
}

// errSpoiled ends the work on a list that a press has changed in some other way.
var errSpoiled = errors.New("a control has replaced the list")

func (e *expander) expandAll(ctx context.Context) error {
	err := e.expandLists(ctx, e.top())
	if err == nil && e.opts.Always {
		err = e.sweep(ctx)
	}
	if err != nil || !e.hasFrames {
		return err
	}
	return e.expandFrames(ctx)
}

// expandFrames expands the lists in the page's frames of its own site.
func (e *expander) expandFrames(ctx context.Context) error {
	var page struct{ Frames []embeddedFrame }
	err := e.onCurrentTab(ctx, func(ctx context.Context, top *frame) error { return e.callWithRefs(ctx, top, &page, "framesInView") })
	if err != nil {
		return err
	}
	for _, child := range page.Frames[:min(len(page.Frames), maxDocumentFrames)] {
		if domainOf(child.URL) != domainOf(e.currentURL()) {
			continue
		}
		// One in a process of its own would send its requests past the screen. Document tells of one that cannot be read.
		if f, err := e.childFrame(ctx, e.top(), child.Ref); err == nil && e.isReachable(ctx, f) {
			if err := e.expandLists(ctx, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// isReachable reports whether a frame is in the page's own process, and still of its site.
func (e *expander) isReachable(ctx context.Context, f *frame) bool {
	var at Location
	return f.session == e.top().session && e.ask(ctx, f, &at, "whereabouts") == nil && domainOf(at.URL) == domainOf(e.currentURL())
}

// ask calls the script in a frame, under the session's time limit.
func (e *expander) ask(ctx context.Context, f *frame, result any, function string, args ...any) error {
	return e.within(ctx, func(ctx context.Context, _ client) error { return e.call(ctx, f, result, function, args...) })
}

// expandLists expands the lists of a frame that have not been tried yet.
func (e *expander) expandLists(ctx context.Context, f *frame) error {
	found, err := e.findLists(ctx, f)
	if err != nil {
		return err
	}
	for _, list := range found {
		if !e.opts.Wants(list.List) {
			continue
		}
		if err := e.stay(ctx); err != nil {
			return err
		}
		list.ExpectsMore = list.ExpectsMore || e.opts.ExpectsMore && !list.HasControl
		grower := &listGrower{expander: e, foundList: list, frame: f, hosts: map[string]bool{}}
		err := grower.grow(ctx)
		if errors.Is(err, errSpoiled) {
			err = nil
		}
		if err == nil || grower.Grew {
			e.result.Lists = append(e.result.Lists, grower.List)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findLists tells the script of the page's listeners only if it asks, since that costs several round trips.
func (e *expander) findLists(ctx context.Context, f *frame) ([]foundList, error) {
	var reply struct {
		Lists                 []foundList
		NeedsHints, HasFrames bool
	}
	err := e.within(ctx, func(ctx context.Context, _ client) error {
		if err := e.call(ctx, f, &reply, "findLists", e.opts.Always, false); err != nil || !reply.NeedsHints {
			return err
		}
		if err := e.give(ctx, f, hints.addListeners); err != nil && !fromBrowser(err) {
			return err
		}
		return e.call(ctx, f, &reply, "findLists", e.opts.Always, true)
	})
	e.hasFrames = e.hasFrames || reply.HasFrames
	return reply.Lists, err
}

// sweep scrolls down the page a screen at a time, for the parts that load as they come into view.
func (e *expander) sweep(ctx context.Context) error {
	if err := e.stay(ctx); err != nil {
		return err
	}
	if err := e.query(ctx, nil, "scrollArea", "", "top", 0); err != nil {
		return err
	}
	e.hasGrown = true // there is no telling
	for range maxSweepScreens {
		if err := e.begin(ctx); err != nil {
			return err
		}
		moved, err := e.Scroll(ctx, "", "down", 0)
		if err != nil {
			return err
		}
		if _, err := e.opts.Await(ctx); err != nil {
			return cutError{err}
		}
		if moved == 0 {
			break
		}
	}
	return e.expandLists(ctx, e.top())
}

// begin comes before each scroll or press.
func (e *expander) begin(ctx context.Context) error {
	select {
	case <-e.opts.Stop:
		return cutError{ErrStopped}
	default:
	}
	if err := e.opts.Begin(ctx, e.isFollowUp); err != nil {
		return cutError{err}
	}
	e.isFollowUp = false
	return nil
}

// stay has every request of the page screened from now on, so that none replaces it.
func (e *expander) stay(ctx context.Context) error {
	if e.isStaying {
		return nil
	}
	e.isStaying = true
	e.screenWith(nil, e.top())
	if err := e.query(ctx, &e.location, "whereabouts"); err != nil {
		return err
	}
	e.location.Status = e.HTTPStatus()
	return e.client(ctx, e.top().session).send(proto.FetchEnable{Patterns: everyRequest()})
}

// screenWith screens the requests that follow as those of a control in a frame. control is nil for a scroll.
func (e *expander) screenWith(control *Action, f *frame) {
	mayLoadFrame := control == nil || control.Form == nil && f.parent == nil
	screen := func(r *Request) error {
		switch {
		case r.Top || r.Document && (r.Method != http.MethodGet || !mayLoadFrame):
			return errLeavesPage
		case control == nil:
			return nil
		}
		return e.opts.Screen(control, r)
	}
	e.activity.update(func() { e.activity.screen = screen })
}

func (e *expander) release(ctx context.Context) {
	if e.isStaying {
		e.activity.update(func() { e.activity.screen = nil })
		e.client(ctx, e.top().session).post(proto.FetchEnable{Patterns: e.patterns()})
	}
}
