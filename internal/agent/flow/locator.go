package flow

import (
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A Locator holds the ways to find an element again.
type Locator struct {
	Role string `json:"role"`
	Name string `json:"name"`
	// Row has words that the text around it must hold.
	Row []string `json:"row,omitempty"`

	// Key and Href find it once it has been renamed.
	Key  string `json:"key,omitempty"`
	Href string `json:"href,omitempty"`

	// After and Before name its neighbours. They never find it, and only tell
	// that an element which the model has picked stands in its place.
	After  string `json:"after,omitempty"`
	Before string `json:"before,omitempty"`
}

// find returns the elements that l could mean. Only a single one is acted on.
func (l *Locator) find(page *browserfleet.Snapshot, v values) []*browserfleet.Element {
	keep := func(elements []*browserfleet.Element, wanted func(*browserfleet.Element) bool) []*browserfleet.Element {
		return slices.DeleteFunc(slices.Clone(elements), func(e *browserfleet.Element) bool { return !wanted(e) })
	}
	name, key, href := strings.Join(strings.Fields(v.fill(l.Name)), " "), v.fill(l.Key), v.fill(l.Href)
	candidates := keep(page.Elements(), func(e *browserfleet.Element) bool {
		return e.Role == l.Role && !slices.ContainsFunc(l.Row, func(words string) bool { return !hasWord(e.Row, v.fill(words)) })
	})
	found := keep(candidates, func(e *browserfleet.Element) bool { return strings.EqualFold(e.Name, name) })

	leadsElsewhere := func(e *browserfleet.Element) bool { return e.Href == "" || e.Href != found[0].Href }
	switch {
	case len(found) == 0:
		// A button with the old id and none of the old words may now do something else.
		found = keep(candidates, func(e *browserfleet.Element) bool {
			return href != "" && e.Href == href || key != "" && e.Key == key && (isField(e) || sharesWord(e.Name, name))
		})
		if len(found) > 1 && !slices.ContainsFunc(found, leadsElsewhere) {
			return found[:1]
		}
		return found
	case !found[0].Twin && !slices.ContainsFunc(found, leadsElsewhere):
		return found[:1] // links to one place are one link
	}
	for _, narrower := range []func(*browserfleet.Element) bool{
		func(e *browserfleet.Element) bool { return !e.Covered },
		func(e *browserfleet.Element) bool { return key != "" && e.Key == key },
	} {
		if fewer := keep(found, narrower); len(fewer) == 1 {
			return fewer
		}
	}
	return found
}

func (l *Locator) finds(e *browserfleet.Element, page *browserfleet.Snapshot, v values) bool {
	found := l.find(page, v)
	return len(found) == 1 && (found[0] == e || e != nil && e.Href != "" && found[0].Href == e.Href)
}

func isField(e *browserfleet.Element) bool {
	return slices.Contains([]string{"textbox", "searchbox", "spinbutton", "combobox", "file"}, e.Role)
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) && r != '-' })
}

func sharesWord(a, b string) bool {
	const shortest = 3
	return slices.ContainsFunc(words(a), func(word string) bool { return len(word) >= shortest && hasWord(b, word) })
}

// neighbours returns the names of the elements on either side of e.
func neighbours(e *browserfleet.Element, page *browserfleet.Snapshot) (after, before string) {
	elements := page.Elements()
	i := slices.Index(elements, e)
	if i > 0 {
		after = elements[i-1].Name
	}
	if i+1 < len(elements) {
		before = elements[i+1].Name
	}
	return after, before
}

// locate returns a locator for e, and whether picking e took some working out.
func (r *Run) locate(e *browserfleet.Element, page *browserfleet.Snapshot) (l *Locator, workedOut bool) {
	l = &Locator{Role: e.Role, Name: r.generalize(e.Name, strings.EqualFold)}
	l.After, l.Before = neighbours(e, page)

	// What the task names, it is no guess to pick.
	named := hasWord(r.request.prompt, l.Name) || hasPlaceholder(l.Name) && !isDated(literal(l.Name))
	switch {
	case named || isField(e):
	case slices.Contains([]string{"option", "radio", "menuitemradio"}, e.Role):
		workedOut = true
	default:
		workedOut = isDated(literal(l.Name))
	}
	if !workedOut && !hasPlaceholder(l.Name) {
		l.Key = e.Key
		if !isDated(e.Href) {
			l.Href = r.generalize(e.Href, exactly)
		}
	}

	l.Row = r.namedIn(e.Row)
	if l.Row != nil && l.finds(e, page, r.values) {
		return l, workedOut
	}
	l.Row = nil
	if e.Row != "" && (e.Twin && !l.finds(e, page, r.values) || !named && isDated(e.Row)) {
		l.Row = []string{r.generalize(e.Row, strings.EqualFold)}
		workedOut = workedOut || isDated(literal(l.Row[0]))
	}
	return l, workedOut
}

// isNamed reports whether the task itself says which element a locator means, by its name or by words of its row.
func (r *Run) isNamed(l *Locator) bool {
	if l.Row != nil {
		return !slices.ContainsFunc(l.Row, func(words string) bool { return !r.isGiven(words) })
	}
	return hasWord(r.request.prompt, l.Name) || hasPlaceholder(l.Name)
}

// isGiven reports whether the task gives a template word for word, in its prompt or its vars.
func (r *Run) isGiven(template string) bool {
	return strings.TrimSpace(literal(template)) == "" || hasWord(r.request.prompt, template)
}

// peersOf returns the elements that have the role and the place of e, which is among them.
func peersOf(e *browserfleet.Element, page *browserfleet.Snapshot) (peers []*browserfleet.Element) {
	place := page.Lines[lineOf(e, page)].Place
	for _, line := range page.Lines {
		if line.Element != nil && line.Element.Role == e.Role && line.Place == place {
			peers = append(peers, line.Element)
		}
	}
	return peers
}

// isPick reports whether an element that the prompt does not name may be what
// the model has worked out from it: "Spring" for "last season".
func (r *Run) isPick(e *browserfleet.Element, t Taken) bool {
	run := runOf(e, t.Before)
	if e.Role == "button" && !isChoiceOfButtons(run, e, t) {
		return false
	}
	// A word of the prompt points to it only if its neighbours lack that word.
	return !slices.ContainsFunc(words(e.Name), func(word string) bool {
		return sharesWord(word, r.request.prompt) &&
			!slices.ContainsFunc(run, func(other *browserfleet.Element) bool { return other.Name != e.Name && hasWord(other.Name, word) })
	})
}

// runOf returns e with the elements of its role on either side, as far as each
// directly follows the last or has the same place in the page.
func runOf(e *browserfleet.Element, page *browserfleet.Snapshot) (run []*browserfleet.Element) {
	previous := -1
	for i, line := range page.Lines {
		if line.Element == nil {
			continue
		}
		continues := previous >= 0 && page.Lines[previous].Element.Role == line.Element.Role &&
			(previous == i-1 || page.Lines[previous].Place == line.Place)
		if !continues && slices.Contains(run, e) {
			return run
		}
		if !continues {
			run = nil
		}
		run = append(run, line.Element)
		previous = i
	}
	return run
}

// isChoiceOfButtons reports whether a run of buttons, among which a step has used e,
// may offer a choice. A pair that the step has made disappear was a banner's.
func isChoiceOfButtons(run []*browserfleet.Element, e *browserfleet.Element, t Taken) bool {
	const pair = 2
	if len(run) != pair {
		return len(run) > pair
	}
	return t.After.Element(e.Ref) != nil || t.After.URL != t.Before.URL
}

// namedIn returns the vars, and the names and numbers of the prompt, that a row holds.
func (r *Run) namedIn(row string) (found []string) {
	found = placeholder.FindAllString(r.request.vars.generalize(row, strings.EqualFold), -1)
	for _, word := range words(literal(r.request.prompt)) {
		isNameOrNumber := strings.ContainsFunc(word, func(c rune) bool { return unicode.IsUpper(c) || unicode.IsDigit(c) })
		if isNameOrNumber && len(word) > 2 && hasWord(row, word) {
			found = append(found, word)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
