package browserfleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const (
	// loadTimeout is how long a list may take to grow with no request open. Its script may wait on a timer.
	loadTimeout = 2 * time.Second
	// debounceTime is how long a list that shows no sign may take to answer a scroll. Scripts wait for scrolling to end.
	debounceTime = 250 * time.Millisecond
	// screensPerScroll is how many screens of a virtual list count as one of MaxScrolls.
	screensPerScroll = 5
	// maxFailedLoads is how many loads in a row may fail before a list is given up.
	maxFailedLoads = 3
	// sizeShare is the part of MaxSize that rows may take. The rest is for the page, and for characters of several bytes.
	sizeShare = 3
)

var errAddsRows = fmt.Errorf("%w: its control sent a write and added one row, and was not pressed again in case it makes them",
	ErrLoadFailed)

// A foundList is a list as the script describes it.
type foundList struct {
	List
	Index      int
	HasControl bool
	// ExpectsMore is set if it has a sentinel, or keeps room for more rows.
	ExpectsMore bool
}

// A move is one way to make a list load more.
type move string

const (
	toLastRow move = "rows"  // scroll the last row to the top, which is one step through a virtual list
	toEnd     move = "end"   // scroll to the end of the area, for a script that watches that
	again     move = "again" // scroll away and back, for a sentinel that has stayed in view
	press     move = "press"
)

// A sighting is what the script says of a list after a move.
type sighting struct {
	Added int
	Size  int
	// IsWindow is set if the rows had their room already, as in a virtual list.
	IsWindow bool
	// HasPlaceholders is set if rows are alike that were not before.
	HasPlaceholders bool
	// IsBusy is set if the control that was pressed is disabled.
	IsBusy bool
	// Replaced is set if a press has taken the rows away.
	Replaced bool
	// Skipped is set if the list shows rows that lie beyond some that it has not shown.
	Skipped bool
}

// A listGrower takes one list to its end.
type listGrower struct {
	*expander
	foundList
	frame *frame

	worked move            // the move that has last added rows
	hosts  map[string]bool // the hosts that were asked for them
	// fault is why the moves since the list last grew may have added nothing although there is more.
	fault error
	// hasWritten is set once a press has sent something other than a GET.
	hasWritten bool
}

func (g *listGrower) grow(ctx context.Context) error {
	var moved bool
	err := g.ask(ctx, g.frame, &moved, "rewindList", g.Index)
	if err == nil && moved {
		err = g.Settle(ctx)
	}
	if err == nil {
		err = g.ask(ctx, g.frame, &g.Grew, "beginList", g.Index)
	}
	if g.Grew {
		g.hasGrown, g.beforePress = true, nil
	}
	for failures := 0; err == nil; {
		var grew bool
		grew, err = g.loadMore(ctx)
		switch {
		case err != nil:
		case grew:
			failures, g.fault = 0, nil
		case g.fault == nil:
			return nil
		// A write that has never loaded anything may do something else.
		case failures+1 == maxFailedLoads || g.hasWritten && g.worked != press:
			return cutError{g.fault}
		default:
			failures++
			err = g.prepareRetry(ctx, time.Duration(failures)*time.Second)
		}
	}
	return err
}

// prepareRetry waits, and lets the controls be pressed again.
func (g *listGrower) prepareRetry(ctx context.Context, pause time.Duration) error {
	if err := stopwatch.Sleep(ctx, pause); err != nil {
		return err
	}
	return g.ask(ctx, g.frame, nil, "forgetPresses", g.Index)
}

// loadMore tries each move until one adds rows.
func (g *listGrower) loadMore(ctx context.Context) (grew bool, err error) {
	moves := []move{toLastRow, toEnd, again, press}
	if g.worked != "" {
		moves = slices.Insert(slices.DeleteFunc(moves, func(m move) bool { return m == g.worked }), 0, g.worked)
	}
	for _, m := range moves {
		if !g.Grew && !g.ExpectsMore && (m == again || m == toLastRow) { // those are for a sentinel or a virtual list
			continue
		}
		if m == press {
			grew, err = g.pressControls(ctx)
		} else {
			grew, err = g.scroll(ctx, m)
		}
		if grew {
			g.worked = m
		}
		if grew || err != nil {
			return grew, err
		}
	}
	return false, nil
}

func (g *listGrower) scroll(ctx context.Context, m move) (grew bool, err error) {
	if g.isSpent() && g.worked != press {
		return false, cutError{ErrMaxScrolls}
	}
	g.screenWith(nil, g.frame)
	if m == again {
		if err := g.try(ctx, "scrollList", g.Index, "away"); err != nil {
			return false, err
		}
		m = toLastRow
	}
	sent := len(g.Resources())
	if err := g.try(ctx, "scrollList", g.Index, m); err != nil {
		return false, err
	}
	isLikely := m == g.worked || !g.Grew && !g.HasControl && g.ExpectsMore && m == toEnd
	return g.awaitRows(ctx, m, sent, isLikely)
}

// pressControls presses the control that has loaded more before, or else each that might.
func (g *listGrower) pressControls(ctx context.Context) (grew bool, err error) {
	for {
		ref, err := g.awaitControl(ctx)
		if err != nil || ref == "" {
			return false, err
		}
		if g.isSpent() {
			return false, cutError{ErrMaxScrolls}
		}
		grew, err := g.pressControl(ctx, ref)
		if grew || err != nil || g.worked == press {
			return grew, err
		}
	}
}

// awaitControl returns the ref of the next control, or "". One that has worked may take a moment to come back.
func (g *listGrower) awaitControl(ctx context.Context) (string, error) {
	for deadline := time.Now().Add(loadTimeout); ; {
		var next struct{ Ref string }
		err := g.within(ctx, func(ctx context.Context, _ client) error {
			return g.callWithRefs(ctx, g.frame, &next, "nextLoader", g.Index)
		})
		if err != nil || next.Ref != "" || g.worked != press || time.Now().After(deadline) {
			return next.Ref, err
		}
		if err := stopwatch.Sleep(ctx, quietTime); err != nil {
			return "", err
		}
	}
}

func (g *listGrower) pressControl(ctx context.Context, ref string) (grew bool, err error) {
	if g.hasGrown && g.worked != press && g.beforePress == nil {
		g.beforePress, err = g.Document(ctx, g.opts.MaxSize)
		if err != nil {
			return false, err
		}
	}
	if err := g.begin(ctx); err != nil {
		return false, err
	}
	sent := len(g.Resources())
	var needsForm bool
	err = g.act(ctx, func(ctx context.Context, _ client) error {
		control, err := g.describe(ctx, "click", g.frame, "loaderEffect", []any{ref})
		if err != nil {
			return err
		}
		if err := g.Session.opts.Vet(ctx, func() (*Action, error) { return control, nil }); err != nil {
			return cutError{err}
		}
		g.screenWith(control, g.frame)
		return g.call(ctx, g.frame, &needsForm, "pressLoader", g.Index, ref)
	})
	if errors.Is(err, errLeavesPage) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	grew, err = g.awaitRows(ctx, press, sent, true)
	if needsForm && !grew && err == nil {
		err = cutError{ErrNeedsForm}
	}
	return grew, err
}

// try calls the script to scroll, and waits for the page to settle.
func (g *listGrower) try(ctx context.Context, function string, args ...any) error {
	if err := g.begin(ctx); err != nil {
		return err
	}
	err := g.act(ctx, func(ctx context.Context, _ client) error { return g.call(ctx, g.frame, nil, function, args...) })
	if errors.Is(err, errLeavesPage) {
		return nil
	}
	return err
}

// awaitRows reports whether a move has added rows. sent is how many requests the page had made before it.
// If rows are likely, it gives them loadTimeout to come.
func (g *listGrower) awaitRows(ctx context.Context, m move, sent int, isLikely bool) (grew bool, err error) {
	seen, requests, err := g.watch(ctx, m, sent, isLikely)
	if err != nil {
		return false, err
	}
	g.isFollowUp = len(requests) > 0
	hasWritten := m == press && slices.ContainsFunc(requests, func(r Resource) bool { return r.Method != http.MethodGet })
	g.hasWritten = g.hasWritten || hasWritten

	if seen.Added == 0 {
		g.noteFault(seen, requests)
		if seen.Replaced && g.fault == nil {
			return false, errSpoiled
		}
		return false, nil
	}
	if seen.Added == 1 && hasWritten && g.worked != press {
		// It may make a new row each time. A control that has loaded the last one is gone.
		if ref, err := g.awaitControl(ctx); ref != "" || err != nil {
			return false, cmp.Or(err, error(cutError{errAddsRows}))
		}
	}
	g.noteGrowth(sent, seen.IsWindow && len(requests) == 0)
	if seen.Size > g.opts.MaxSize/sizeShare {
		return true, cutError{ErrTooLarge}
	}
	return true, nil
}

// watch gathers the list's rows until they have come, or have had their time. It returns what it
// has seen in all, and the requests that the move has set off for the list.
func (g *listGrower) watch(ctx context.Context, m move, sent int, isLikely bool) (seen sighting, requests []Resource, err error) {
	for began, isIdle := time.Now(), false; ; {
		waited, err := g.opts.Await(ctx)
		if err != nil {
			return seen, nil, cutError{err}
		}
		if waited {
			began = time.Now()
		}
		var now sighting
		if err := g.ask(ctx, g.frame, &now, "gatherList", g.Index, m == press); err != nil {
			return seen, nil, err
		}
		now.Added += seen.Added
		seen = now
		if m == press || g.Grew || g.ExpectsMore { // any other scroll is a guess, and what it sets off may be anything
			requests = g.listRequests(m, sent)
		}
		// An idle page has no timer that could end within debounceTime.
		limit := g.timeToWait(seen, requests, isLikely)
		if time.Since(began) >= limit || isIdle && limit <= debounceTime {
			return seen, requests, nil
		}
		if isIdle { // it would be found so again at once
			if err := stopwatch.Sleep(ctx, quietTime); err != nil {
				return seen, nil, err
			}
		}
		isIdle, err = g.settle(ctx)
		if err != nil {
			return seen, nil, err
		}
	}
}

// timeToWait returns how long after a move a list is still watched.
func (g *listGrower) timeToWait(seen sighting, requests []Resource, isLikely bool) time.Duration {
	isUnanswered := slices.ContainsFunc(requests, func(r Resource) bool { return r.Open })
	switch {
	case seen.Added > 0 && !seen.HasPlaceholders:
		return 0
	case isUnanswered || seen.IsBusy && len(requests) == 0:
		return g.Session.opts.Timeout
	case isLikely || len(requests) > 0 || seen.HasPlaceholders:
		return loadTimeout
	case !g.Grew:
		return debounceTime
	}
	return 0
}

// listRequests returns the requests since the first sent that could be for the list's rows. One to another site is
// mostly a tracker's, unless that site has served rows before, or has itself answered a press with an error.
func (g *listGrower) listRequests(m move, sent int) []Resource {
	all := g.Resources()
	return slices.DeleteFunc(all[min(sent, len(all)):], func(r Resource) bool {
		// The proxy answers 502 for a host that it cannot reach.
		isServerError := r.Status >= http.StatusInternalServerError && r.Status != http.StatusBadGateway
		isFailing := isServerError || r.Status == http.StatusTooManyRequests
		return domainOf(r.URL) != domainOf(g.location.URL) && !g.hosts[hostOf(r.URL)] && (m != press || !isFailing)
	})
}

func (g *listGrower) noteGrowth(sent int, isWindow bool) {
	g.Grew, g.hasGrown, g.beforePress = true, true, nil
	if isWindow {
		g.scrolls += 1.0 / screensPerScroll
	} else {
		g.scrolls++
	}
	all := g.Resources()
	for _, r := range all[min(sent, len(all)):] {
		if r.Status == http.StatusOK {
			g.hosts[hostOf(r.URL)], g.isFollowUp = true, true
		}
	}
}

// noteFault records why a move that has added nothing does not show that the list has ended.
func (g *listGrower) noteFault(seen sighting, requests []Resource) {
	if seen.Skipped {
		g.fault = fmt.Errorf("%w: it does not draw some of its rows", ErrLoadFailed)
	}
	for _, r := range requests {
		isPastEnd := r.Status == http.StatusNotFound || r.Status == http.StatusGone || r.Status == http.StatusRequestedRangeNotSatisfiable
		switch {
		case r.Open:
			g.fault = fmt.Errorf("%w: %.200s did not answer", ErrLoadFailed, r.URL)
		case r.Failure != "":
			g.fault = fmt.Errorf("%w: %.200s failed with %s", ErrLoadFailed, r.URL, r.Failure)
		case r.Status >= http.StatusBadRequest && !isPastEnd:
			g.fault = fmt.Errorf("%w: %.200s answered %d", ErrLoadFailed, r.URL, r.Status)
		}
	}
}

// isSpent reports whether MaxScrolls has been used up.
func (g *listGrower) isSpent() bool {
	return g.scrolls+0.5/screensPerScroll >= float64(g.opts.MaxScrolls)
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Host
}
