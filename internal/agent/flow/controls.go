package flow

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A flow remembers which controls its recording saw. One that it never saw may
// change what the steps achieve: "Select all 200" appears only above 100 rows.

// marks is a set of short digests. Its stored form is one string of them.
type marks map[string]bool

func parseMarks(stored string) marks {
	m := marks{}
	for mark := range strings.FieldsSeq(stored) {
		m[mark] = true
	}
	return m
}

func (m marks) String() string { return strings.Join(slices.Sorted(maps.Keys(m)), " ") }

// mark returns a short digest of some text of a page, less any password in it.
func (r *Run) mark(kind, text string) string {
	const length = 8
	for _, password := range r.passwords {
		text = replaceWord(text, password, "")
	}
	return digest(kind, text)[:length]
}

// A control is an element that can be used now.
type control struct {
	*browserfleet.Element
	line browserfleet.Line
	// isData is set if it belongs to a record, and so is named differently from day to day.
	isData bool
}

// controlsOf returns the enabled elements of a page.
func controlsOf(page *browserfleet.Snapshot) (controls []control) {
	main := mainPlace(page)
	linesIn := map[browserfleet.Record]int{}
	elementsAt := map[uint32]int{}
	for _, line := range page.Lines {
		for _, record := range line.Records {
			linesIn[record]++
		}
		if line.Element != nil {
			elementsAt[line.Place]++
		}
	}
	holdsData := func(line browserfleet.Line) bool {
		e := line.Element
		switch {
		case len(line.Records) == 0 || line.Margin || staysOnList(e, page):
			return false
		case !line.Row && elementsAt[line.Place] < 2: // its record is a part of the layout
			return false
		case e.Role != "button" && e.Role != "clickable" && e.Role != "link":
			return true
		}
		// A toolbar or a pager is a list too, but of controls and nothing else.
		return linesIn[line.Records[0]] > 1 || slices.ContainsFunc(line.Records, func(record browserfleet.Record) bool {
			return record.List == main && (linesIn[record] > 1 || e.Href != "")
		})
	}
	for _, line := range page.Lines {
		if e := line.Element; e != nil && !e.Disabled && e.Role != "scrollable" {
			controls = append(controls, control{e, line, holdsData(line)})
		}
	}
	return controls
}

// isData reports whether an element belongs to one record of a list.
func isData(e *browserfleet.Element, page *browserfleet.Snapshot) bool {
	return slices.ContainsFunc(controlsOf(page), func(c control) bool { return c.Element == e && c.isData })
}

// pageSuffix matches the end of a path that numbers a list's pages. It is programmers' vocabulary.
var pageSuffix = regexp.MustCompile(`(?i)(/page[-/_]?\d+|/index)?(\.\w+)?/?$`)

// staysOnList reports whether a link leads to another view of the same page, as those of a pager do.
func staysOnList(e *browserfleet.Element, page *browserfleet.Snapshot) bool {
	if e.RelNext {
		return true
	}
	here, err := url.Parse(page.URL)
	if err != nil || !strings.HasPrefix(e.Href, "/") {
		return false
	}
	there, err := url.Parse(e.Href)
	if err != nil {
		return false
	}
	if pageSuffix.ReplaceAllString(here.Path, "") != pageSuffix.ReplaceAllString(there.Path, "") {
		return false
	}
	// A record's own link may differ only in its query as well, but it has a row to itself.
	return e.Row == "" || !strings.ContainsFunc(e.Name+e.Row, unicode.IsLetter)
}

// nameMark is the same for controls whose names differ only in numbers and vars.
// A pager's "1" differs from its "2", which shows that there is more.
func (r *Run) nameMark(e *browserfleet.Element) string {
	name := e.Name
	if name != "1" {
		name = r.pattern(Timeless(name))
	}
	return r.mark(e.Role, strings.ToLower(name))
}

// literalMark is the nameMark that a control has in a run whose vars do not name it. A filter by
// author is named like this run's author by chance, and is still there for the next.
func (r *Run) literalMark(e *browserfleet.Element) string {
	return r.mark(e.Role, strings.ToLower(digits.ReplaceAllString(Timeless(e.Name), "#")))
}

// placeMark is the same for controls at one place. A place at which records had theirs is marked apart.
func (r *Run) placeMark(c control, isData bool) string {
	return r.mark(c.Role, fmt.Sprint("at ", c.line.Place, c.Href != "", isData))
}

// marksOf returns what is remembered of the controls of some pages, any of which may be nil.
func (r *Run) marksOf(pages ...*browserfleet.Snapshot) marks {
	m := marks{}
	for _, page := range pages {
		if page == nil {
			continue
		}
		for _, c := range controlsOf(page) {
			m[r.placeMark(c, c.isData)] = true
			if !c.isData {
				m[r.nameMark(c.Element)] = true
			}
			if !c.isData && hasPlaceholder(r.pattern(c.Name)) {
				m[r.literalMark(c.Element)] = true
			}
		}
	}
	return m
}

// unknownControls returns the controls of a page that are not among the known
// ones, and that the model has not used in this run.
func (r *Run) unknownControls(page *browserfleet.Snapshot, known marks) []control {
	return slices.DeleteFunc(controlsOf(page), func(c control) bool {
		name := r.nameMark(c.Element)
		wasSeenByName := hasPlaceholder(r.pattern(c.Name)) && known[r.literalMark(c.Element)]
		if known[name] || wasSeenByName || r.usedByModel[name] {
			return true
		}
		// A list of one card is not seen as a list, in this run or in the recording.
		wasData := known[r.placeMark(c, true)] && !staysOnList(c.Element, page)
		return wasData || (c.isData || isTimestamp(c)) && known[r.placeMark(c, false)]
	})
}

var timeOfDay = regexp.MustCompile(`\d:\d\d`)

// isTimestamp reports whether a control is only a time with a tooltip, whose month and weekday differ from run to run.
func isTimestamp(c control) bool { return c.Role == "clickable" && timeOfDay.MatchString(c.Name) }

// broughtUp returns a control that the last replayed step has added to its page
// and that the recording never saw, or nil.
func (r *Run) broughtUp(page *browserfleet.Snapshot) *browserfleet.Element {
	before := r.beforeReplayed
	if before == nil || r.pathOf(before.URL) != r.pathOf(page.URL) {
		return nil
	}
	known := r.knownControls()
	for _, c := range controlsOf(before) {
		known[r.nameMark(c.Element)] = true
	}
	maps.Copy(known, r.marksOf(before))
	unknown := r.unknownControls(page, known)
	for _, c := range broughtUpByTicking(before, page) {
		if !known[r.nameMark(c.Element)] {
			unknown = append(unknown, c)
		}
	}
	for _, c := range unknown {
		if !leadsAway(c, page) {
			return c.Element
		}
	}
	return nil
}

// broughtUpByTicking returns the controls that have appeared as rows were ticked.
// Ticking brings up no new row, so even one that looks like a row's is known by its name.
func broughtUpByTicking(before, after *browserfleet.Snapshot) []control {
	if checkedRecords(after) <= checkedRecords(before) {
		return nil
	}
	had := map[string]bool{}
	for _, c := range controlsOf(before) {
		had[c.String()] = true
	}
	// A row's box may be renamed by its state.
	return slices.DeleteFunc(controlsOf(after), func(c control) bool { return had[c.String()] || c.Checked })
}

// leadsAway reports whether a control is a link to some other page. That cannot
// change what an action on this one does.
func leadsAway(c control, page *browserfleet.Snapshot) bool {
	if c.Href == "" || staysOnList(c.Element, page) {
		return false
	}
	return c.isData || !isNumber(c.Name) && !isNumberedPart(c.Href, page.URL)
}

// lastNumber matches the segment of a path that ends it with a number.
var lastNumber = regexp.MustCompile(`[^/]*\d[^/]*/?$`)

// isNumberedPart reports whether a link leads to a numbered page below or beside
// the current one, as /orders/2 does from /orders or /orders/1.
func isNumberedPart(href, pageURL string) bool {
	here, err := url.Parse(pageURL)
	path, _, _ := strings.Cut(href, "?")
	return err == nil && lastNumber.MatchString(path) && strings.HasPrefix(path, lastNumber.ReplaceAllString(here.Path, ""))
}

// mayContinueList reports whether a link that leads away could lead to the rest
// of a list. One to another site does not, nor a plain one in a menu.
func mayContinueList(c control) bool {
	if !strings.HasPrefix(c.Href, "/") {
		return false
	}
	return !c.line.Margin || strings.ContainsAny(c.Href, "?0123456789")
}

func isNumber(text string) bool { return text != "" && digits.FindString(text) == text }

// controlAfter returns the control that directly follows a page's main list, if it could load more of it.
func controlAfter(page *browserfleet.Snapshot) *browserfleet.Element {
	const nearbyLines = 3
	main := mainList(page)
	if main == nil {
		return nil
	}
	for _, c := range controlsOf(page) {
		// A link to more of a list says where to go on from. One without a number is a filter or a sort.
		isFilter := c.Href != "" && !c.RelNext && !addsANumber(c.Href, page.URL)
		if c.isData || isField(c.Element) || isFilter || leadsAway(c, page) {
			continue
		}
		if distance := lineOf(c.Element, page) - main.lastLine(); distance >= 0 && distance <= nearbyLines {
			return c.Element
		}
	}
	return nil
}

// addsANumber reports whether a link's address has more numbers than the page's, or other ones.
func addsANumber(href, pageURL string) bool {
	here, err := url.Parse(pageURL)
	if err != nil {
		return true
	}
	known := digits.FindAllString(here.RequestURI(), -1)
	linked := digits.FindAllString(href, -1)
	return len(linked) > len(known) || slices.ContainsFunc(linked, func(number string) bool { return !slices.Contains(known, number) })
}
