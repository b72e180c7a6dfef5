package flow

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A flow cannot read that "Lataus epäonnistui" is an error. It remembers what the
// page said before each step, and hands over when an action brings up something else.

const (
	// maxMessageLines is the most lines that an action may add to a page for them to
	// count as a message, whose words must be known. More than that are the page's data.
	maxMessageLines = 3
	// maxWordings bounds the older lines of a page whose words are remembered.
	maxWordings = 60
)

var (
	// numberOrCode matches 12, and the whole of INV-2026a.
	numberOrCode = regexp.MustCompile(`[a-z-]*\d[a-z\d-]*`)
	letters      = regexp.MustCompile(`[\pL\pM]+`)
)

// wordingOf returns a line's words, without what changes from run to run: vars, numbers, months and weekdays.
func (r *Run) wordingOf(line browserfleet.Line) string {
	text := strings.ToLower(Timeless(line.Text))
	for _, name := range slices.Sorted(maps.Keys(r.request.vars)) {
		value := strings.ToLower(r.request.vars[name])
		if len(value) > maxCommonValue {
			text = strings.ReplaceAll(text, value, " ") // Japanese and Finnish join it to other letters
		} else {
			text = replaceWord(text, value, " ")
		}
	}
	for _, password := range r.passwords {
		text = replaceWord(text, strings.ToLower(password), " ")
	}
	hasNumber := digits.MatchString(text)
	kept := letters.FindAllString(numberOrCode.ReplaceAllString(text, " "), -1)
	kept = slices.DeleteFunc(kept, func(word string) bool { return isCalendarWord(word, hasNumber) })
	if hasNumber {
		for i, word := range kept {
			kept[i] = stem(word)
		}
	}
	return strings.Join(kept, " ")
}

// stem is the same for most singulars and their plurals, as in "1 Zeile" and "2 Zeilen".
func stem(word string) string {
	const length = 3
	runes := []rune(word)
	return string(runes[:min(len(runes), length)])
}

func (r *Run) wordingMark(line browserfleet.Line) string { return r.mark("wording", r.wordingOf(line)) }

// linesOutsideRecords leaves out elements, and the data of lists.
func linesOutsideRecords(lines []browserfleet.Line) []browserfleet.Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l browserfleet.Line) bool { return l.Element != nil || len(l.Records) > 0 })
}

// earlierPages returns the pages against which a line counts as new: the one before
// the last action, and the one before the last choice if the run has stayed there.
func (r *Run) earlierPages(now *browserfleet.Snapshot) (pages []*browserfleet.Snapshot) {
	if r.beforeLast != nil {
		pages = append(pages, r.beforeLast)
	}
	if r.HasChosen() && r.beforeChoice != r.beforeLast && r.isSamePage(r.beforeChoice, now) {
		pages = append(pages, r.beforeChoice)
	}
	return pages
}

func (r *Run) isSamePage(a, b *browserfleet.Snapshot) bool { return r.pathOf(a.URL) == r.pathOf(b.URL) }

// lastActionWrote reports whether the last action may have changed something on the site.
func (r *Run) lastActionWrote() bool {
	if r.lastAction == nil {
		return false
	}
	step := r.taken[r.lastAction.step]
	return step.Writes && !step.SignIn
}

// saidOn returns what is remembered of the text of some looks at a page, any of which may be nil.
func (r *Run) saidOn(looks ...*browserfleet.Snapshot) string {
	said := marks{}
	for _, page := range looks {
		if page == nil {
			continue
		}
		maps.Copy(said, r.lineKinds(page))
		var worded []browserfleet.Line
		for _, before := range r.earlierPages(page) {
			if r.isSamePage(before, page) || r.lastActionWrote() {
				worded = append(worded, linesOutsideRecords(newLines(before, page))...)
			}
		}
		// Another run may bring up a line that this one had all along, such as the name of the default month.
		all := linesOutsideRecords(page.Lines)
		worded = append(worded, all[:min(len(all), maxWordings)]...)
		for _, line := range worded {
			said[r.wordingMark(line)] = true
		}
	}
	return said.String()
}

// unknownMessage returns a line that the run's last actions have brought up and that the
// recording cannot account for, or "". answer has the values that the flow has read, which may say anything.
func (r *Run) unknownMessage(needs Needs, page *browserfleet.Snapshot, answer any) string {
	followsRepeat := r.next > 0 && r.flow.Steps[r.next-1].Repeat != nil // whose end has its own check
	if needs.Said == "" || followsRepeat {
		return ""
	}
	earlier := r.earlierPages(page)
	if r.beforeReplayed == nil { // the model took the last step, and has seen what came before it
		earlier = earlier[:min(len(earlier), 1)]
	}
	listed := placesInLists(page)
	for _, before := range earlier {
		known := parseMarks(needs.Said)
		for _, line := range linesOutsideRecords(before.Lines) {
			known[r.wordingMark(line)] = true
		}
		added := slices.DeleteFunc(newLines(before, page), func(l browserfleet.Line) bool {
			return len(l.Records) > 0 && listed[l.Place] || r.wordingOf(l) == ""
		})
		isMessage := r.lastActionWrote() || r.isSamePage(before, page) && len(linesOutsideRecords(added)) <= maxMessageLines
		for _, line := range added {
			needsWording := isMessage && len(line.Records) == 0 && !showsValue(line, answer)
			if !known[r.wordingMark(line)] && (needsWording || !known[r.lineKind(line)]) {
				return line.Text
			}
		}
	}
	return ""
}

// placesInLists returns the places at which several records have a line. A message may stand alone in a list.
func placesInLists(page *browserfleet.Snapshot) map[uint32]bool {
	firstAt := map[uint32]browserfleet.Record{}
	places := map[uint32]bool{}
	for _, line := range page.Lines {
		if len(line.Records) == 0 {
			continue
		}
		if first, ok := firstAt[line.Place]; !ok {
			firstAt[line.Place] = line.Records[0]
		} else if first != line.Records[0] {
			places[line.Place] = true
		}
	}
	return places
}

// showsValue reports whether a line has one of the worded values of an answer, which may be nil.
func showsValue(line browserfleet.Line, answer any) bool {
	for leaf := range (*shape.Shape)(nil).Leaves(answer) {
		if value, ok := leaf.Value.(string); ok && strings.ContainsFunc(value, unicode.IsLetter) && strings.Contains(line.Text, value) {
			return true
		}
	}
	return false
}

// messageBefore is [Run.unknownMessage] for the next step. A page that the run only
// passes through, before it has chosen or changed anything, may say what it likes.
func (r *Run) messageBefore(step Step, page *browserfleet.Snapshot) string {
	if r.beforeLast == nil || step.SignIn {
		return ""
	}
	hasChosen := slices.ContainsFunc(r.taken, func(s Step) bool {
		return !s.SignIn && (s.Replay == SameDay || hasPlaceholder(s.texts()))
	})
	takesEffect := step.Writes || step.Needs.Rest
	if !takesEffect && !hasChosen && !r.lastActionWrote() && !r.isSamePage(r.beforeLast, page) {
		return ""
	}
	return r.unknownMessage(step.Needs, page, nil)
}

// changedPlaces marks the places of the lines that are new on a page.
func (r *Run) changedPlaces(before, after *browserfleet.Snapshot) marks {
	had := map[string]bool{}
	for _, line := range before.Lines {
		had[Timeless(line.Text)] = true
	}
	places := marks{}
	for _, line := range newLines(before, after) {
		if !had[Timeless(line.Text)] {
			places[r.lineKind(line)] = true
		}
	}
	return places
}

// onlyTicked reports whether nothing but numbers has changed since the last choice, and not
// everywhere that the recording saw a change. An age such as "vor 5 Sekunden" changes by itself.
func (r *Run) onlyTicked(needs Needs, page *browserfleet.Snapshot) bool {
	if digits.ReplaceAllString(Text(page), "#") != digits.ReplaceAllString(Text(r.beforeChoice), "#") {
		return false
	}
	changed := r.changedPlaces(r.beforeChoice, page)
	for place := range parseMarks(needs.Changed) {
		if !changed[place] {
			return true
		}
	}
	return false
}
