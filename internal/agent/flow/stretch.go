package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxPassedBytes bounds the HTML that a run keeps of the pages of a list that it has passed.
const maxPassedBytes = 64 << 20

// A stretch is a series of steps that move through one list: scrolls, or clicks
// on one control. It is known by its effect, whatever the control is called.
type stretch struct {
	list uint32
	// start is the page before its first step. It and pages are let go once another action follows.
	start *browserfleet.Snapshot
	// pages has each page from which records have since been dropped.
	pages     []passedPage
	lostPages bool

	// control is what it clicks, or nil, and key is the same for every click on that.
	control *Locator
	key     string
	clicks  int
	// numbered is set if the clicks went to "2", "3" and so on.
	numbered bool
	// direction is that of its scrolls.
	direction string

	grewByClick, turnedByClick        bool
	advancedByScroll, droppedByScroll bool
	// largestBatch is the most records that one step has added.
	largestBatch int
	// isPager is set if the control is a link with rel="next", or a number.
	isPager bool
	// followsList is set if the control stands after the list.
	followsList bool
	wrote       bool

	// idle is set if its last step had no effect.
	idle bool
	// spent is set if the control was gone or disabled at its end.
	spent bool
	// ended is set if there is evidence that the list had no more.
	ended bool
	// confirmedEnd is set if a probe or a replay has found no more.
	confirmedEnd bool
	// endLines marks the lines that appeared on the way, like "No more results".
	endLines marks
	// loadingAtEnd is set if the page still said that it was loading, as some always do.
	loadingAtEnd bool
	// revealed is set if it brought up the element of the step that follows it.
	revealed bool
}

// A passedPage is one page of a list, or one screen of a list that drops what is out of sight.
type passedPage struct {
	source *page.Source
	// sizes has the number of records in each of its lists.
	sizes []int
	// overlaps is set if the next page begins with some of this one's records.
	overlaps bool
}

// A pendingStep is the last action. Its effect is weighed only when the next one
// is due, since a page may take its time.
type pendingStep struct {
	Taken
	index int
	// continues is set for a further round of a replayed step.
	continues bool
}

// scrollDirection returns the way in which a move scrolls, or "".
func scrollDirection(m Move) string {
	switch m.Tool {
	case "scroll":
		switch direction, _ := m.Args["direction"].(string); direction {
		case "", "bottom":
			return "down"
		case "top":
			return "up"
		default:
			return direction
		}
	case "press":
		if key := strings.ToLower(fmt.Sprint(m.Args["key"])); key == "end" || key == "pagedown" {
			return "down"
		}
	}
	return ""
}

// MayPassPage reports whether a tool may drop records that the answer needs, so that [Taken] needs its Source.
func (r *Run) MayPassPage(tool string) bool {
	return r.wantsList() && slices.Contains([]string{"click", "scroll", "press"}, tool)
}

// catchUp brings what is known of the last action and its stretch up to date, without waiting for the next step.
func (r *Run) catchUp(now *browserfleet.Snapshot) {
	r.weighLast(now)
	r.closeStretch(now, nil)
}

// weighLast decides whether the last action has moved through a list, now that the page has come to this.
func (r *Run) weighLast(now *browserfleet.Snapshot) {
	last := r.pending
	if last == nil {
		return
	}
	r.pending = nil
	for _, c := range broughtUpByTicking(last.Before, now) {
		r.seen[r.nameMark(c.Element)] = true
	}
	likeliest := mainPlace(last.Before)
	if r.stretch != nil && r.stretch.list != 0 {
		likeliest = r.stretch.list
	}
	change := advanceAt(likeliest, last.Before, now)
	r.taken[last.index].changedList = change.added > 0
	s := r.stretchFor(last, change, now)
	if s != r.stretch {
		r.closeStretch(last.Before, &r.taken[last.index])
		r.stretch = s
	}
	if s == nil {
		return
	}
	r.taken[last.index].stretch = s
	s.confirmedEnd = s.confirmedEnd && change.added == 0
	s.wrote = s.wrote || last.Wrote
	if scrollDirection(last.Move) == "" {
		r.addClick(s, last, change)
	} else {
		s.direction = cmp.Or(s.direction, scrollDirection(last.Move))
		s.advancedByScroll = s.advancedByScroll || change.added > 0
		s.droppedByScroll = s.droppedByScroll || change.added > 0 && change.dropped > 0
		s.idle = change.added == 0 && last.Tool == "scroll" && last.Scrolled == 0
	}
	if change.added > 0 {
		s.list = change.list
		s.largestBatch = max(s.largestBatch, change.added)
	}
	// Past its end, a list that drops what is out of sight loses records and gains none.
	if change.dropped > 0 && (change.added > 0 || s.droppedByScroll) {
		s.keepPage(last, last.Tool != "click" || !change.turned())
	}
}

// stretchFor returns the stretch that an action belongs to: the current one, a new one, or nil.
func (r *Run) stretchFor(last *pendingStep, change advance, now *browserfleet.Snapshot) *stretch {
	current := r.stretch
	if last.continues && current != nil {
		return current
	}
	fresh := &stretch{start: last.Before}
	if direction := scrollDirection(last.Move); direction != "" {
		switch {
		case current == nil || current.turnedByClick && change.added > 0:
			return fresh
		case current.direction != "" && current.direction != direction && !current.turnedByClick:
			return fresh
		}
		return current
	}

	key := r.controlKey(last)
	advanced := (change.grew() || change.turned()) && r.isSameList(last.Before, now)
	switch {
	case key == "":
		return nil
	case current != nil && current.key == key && (advanced || change.added == 0):
		return current
	case !advanced:
		return nil
	case current != nil && current.key == "" && (change.grew() || !current.advancedByScroll):
		return current
	}
	return fresh
}

// controlKey is the same for each click on a pager or a "load more" button. It is
// "" for an action that cannot be one: it took approval, picks a row, or sends a form.
func (r *Run) controlKey(last *pendingStep) string {
	step := r.taken[last.index]
	if last.Approved || hasPlaceholder(step.texts()) || step.SignIn {
		return ""
	}
	if last.Tool == "goto" && digits.MatchString(fmt.Sprint(last.Args["url"])) {
		return "goto"
	}
	e := last.element("ref")
	if last.Tool != "click" || e == nil || isField(e) || e.Role == "checkbox" || e.Role == "radio" || e.Role == "option" {
		return ""
	}
	if isData(e, last.Before) && !isAlone(e, last.Before) || last.Wrote && step.onTickedRows || r.sendsForm(last.index) {
		return ""
	}
	return keyOf(e)
}

func keyOf(e *browserfleet.Element) string {
	return e.Role + " " + digits.ReplaceAllString(e.Name, "#")
}

// isAlone reports whether no other record has an element at the same place. A "load more" button may have a row of its own.
func isAlone(e *browserfleet.Element, page *browserfleet.Snapshot) bool {
	return len(peersOf(e, page)) == 1
}

// sendsForm reports whether the step before this one filled in a field. The click then applies a filter or moves a wizard on.
func (r *Run) sendsForm(index int) bool {
	for _, step := range slices.Backward(r.taken[:index]) {
		if step.Tool != "wait" && step.Tool != "scroll" {
			return (step.Tool == "type" || step.Tool == "select") && step.Args["submit"] != true && !step.changedList
		}
	}
	return false
}

// isSameList reports whether two pages can be parts of one list, by their URLs.
func (r *Run) isSameList(before, after *browserfleet.Snapshot) bool {
	from, to := r.pathOf(before.URL), r.pathOf(after.URL)
	return from == to || strings.Contains(to, "#") && strings.HasPrefix(to, pageSuffix.ReplaceAllString(from, ""))
}

func (r *Run) addClick(s *stretch, last *pendingStep, change advance) {
	s.key = r.controlKey(last)
	s.idle = change.added == 0
	s.grewByClick = s.grewByClick || change.grew()
	s.turnedByClick = s.turnedByClick || change.turned()
	s.clicks++
	e := last.element("ref")
	if e == nil { // a goto, which no later run can repeat for another page
		s.isPager = true
		return
	}
	s.numbered = e.Name == strconv.Itoa(s.clicks+1) && (s.clicks == 1 || s.numbered)
	s.isPager = s.isPager || e.RelNext || isNumber(e.Name)
	s.control = &Locator{Role: e.Role, Name: e.Name}
	if l := listAt(last.Before, change.list); l != nil && l.precedes(e, last.Before) {
		s.followsList = true
	}
}

func (s *stretch) keepPage(last *pendingStep, overlaps bool) {
	size := 0
	for _, p := range s.pages {
		size += len(p.source.Body)
	}
	if last.Source == nil || size > maxPassedBytes {
		s.lostPages = true
		return
	}
	p := passedPage{source: last.Source, overlaps: overlaps}
	for _, l := range listsOf(last.Before) {
		p.sizes = append(p.sizes, len(l.records))
	}
	s.pages = append(s.pages, p)
}

// closeStretch notes the state in which the current stretch has ended. next is the step that follows it, or nil.
func (r *Run) closeStretch(end *browserfleet.Snapshot, next *Step) {
	s := r.stretch
	if s == nil {
		return
	}
	s.list = cmp.Or(s.list, mainPlace(end))
	if s.control != nil {
		s.spent = r.findControl(s.locator(), s.clicks, s.list, end) == nil
	}
	atTheEnd := s.idle && (s.control == nil || s.clicks > 1)
	s.ended = s.confirmedEnd || s.spent || atTheEnd || statesTheWhole(end, listAt(end, s.list), s.turnedByClick)
	s.loadingAtEnd = IsLoading(end)
	s.endLines = r.linesAdded(s.start, end)
	if next != nil {
		s.revealed = r.offers(end, *next) && !r.offers(s.start, *next)
		s.start, s.pages = nil, nil
	}
}

// locator returns the control as a flow keeps it.
func (s *stretch) locator() *Locator {
	if s.numbered {
		return &Locator{Role: s.control.Role, Name: "{{" + nextPage + "}}"}
	}
	return s.control
}

// movesThroughList reports whether the steps brought more of one list, and did
// not just filter it, sort it or add a row to a form.
func (s *stretch) movesThroughList() bool {
	switch {
	case s.advancedByScroll:
		return true
	case s.turnedByClick:
		return s.clicks > 1 || s.isPager || s.spent && !s.wrote
	}
	return s.grewByClick && (s.largestBatch > 1 || s.isPager || s.spent && s.followsList && !s.wrote)
}

// passedPages returns the pages that the current stretch has left behind.
func (r *Run) passedPages() []passedPage {
	if r.stretch == nil {
		return nil
	}
	return r.stretch.pages
}

// HasPassedRecords reports whether the run has moved past records of a list that the page no longer shows.
func (r *Run) HasPassedRecords(now *browserfleet.Snapshot) bool {
	r.catchUp(now)
	return r.hasPassedRecords()
}

func (r *Run) hasPassedRecords() bool {
	s := r.stretch
	return s != nil && (len(s.pages) > 0 || s.lostPages) && s.movesThroughList()
}

// linesAdded marks the lines outside any list that after has and before lacks, whatever their numbers.
func (r *Run) linesAdded(before, after *browserfleet.Snapshot) marks {
	outsideLists := func(page *browserfleet.Snapshot) marks {
		m := marks{}
		for _, line := range page.Lines {
			if line.Element == nil && len(line.Records) == 0 {
				m[r.mark("line", r.pattern(Timeless(line.Text)))] = true
			}
		}
		return m
	}
	added := outsideLists(after)
	for mark := range outsideLists(before) {
		delete(added, mark)
	}
	return added
}
