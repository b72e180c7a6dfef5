package rule

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// maxControls is the most controls and forms from which rules are drafted for one value.
const maxControls = 8

// stateOf describes a control in a way that is the same for pages on which it
// looks the same, such as "Add to cart: disabled". A list of options, whose labels
// differ from page to page, is described by how many can be chosen, and a form by
// all its controls.
func stateOf(doc *dom.Doc, element int) string {
	e := doc.Elements[element]
	switch e.Node.DataAtom {
	case atom.Select:
		return "options: " + shareEnabled(doc, doc.Tagged(atom.Option, element))
	case atom.Form:
		var states []string
		for inner := element + 1; inner < e.End; inner++ {
			if isStateful(doc, inner) {
				states = append(states, stateOf(doc, inner))
			}
		}
		return strings.Join(slices.Compact(states), "; ")
	}
	state := cmp.Or(htmltree.State(e.Node), "enabled")
	label := doc.TextOf(e.FirstRun, e.EndRun)
	if htmltree.IsButton(e.Node) {
		label = cmp.Or(label, htmltree.Attr(e.Node, "value"))
	}
	if label == "" {
		return state
	}
	return strings.ReplaceAll(label, "\n", " ") + ": " + state
}

// shareEnabled passes over a prompt such as "Choose a size", whose value is empty.
func shareEnabled(doc *dom.Doc, options []int) string {
	var enabled, disabled bool
	for _, option := range options {
		n := doc.Elements[option].Node
		if htmltree.HasAttr(n, "value") && htmltree.Attr(n, "value") == "" {
			continue
		}
		if strings.Contains(htmltree.State(n), "disabled") {
			disabled = true
		} else {
			enabled = true
		}
	}
	switch {
	case enabled && disabled:
		return "some enabled"
	case enabled:
		return "all enabled"
	}
	return "none enabled"
}

// isStateful reports whether an element is a button, a link that is styled as one, a checkbox or a list of options.
func isStateful(doc *dom.Doc, element int) bool {
	n := doc.Elements[element].Node
	switch n.DataAtom {
	case atom.Select:
		return true
	case atom.Input:
		kind := htmltree.Attr(n, "type")
		return kind == "checkbox" || kind == "radio" || htmltree.IsButton(n)
	case atom.A:
		return htmltree.HasToken(n, "class", "btn") || htmltree.HasToken(n, "class", "button") || htmltree.IsButton(n)
	}
	return htmltree.IsButton(n)
}

// controlsIn returns the first few controls and forms within scope. They are taken
// from the main heading on, since a site's own come before that.
func controlsIn(doc *dom.Doc, scope int) (controls []int) {
	start := scope
	if headings := doc.Tagged(atom.H1, scope); len(headings) > 0 {
		start = headings[0]
	}
	for element := start; element < doc.Elements[scope].End && len(controls) < maxControls; element++ {
		if isStateful(doc, element) || doc.Elements[element].Node.DataAtom == atom.Form {
			controls = append(controls, element)
		}
	}
	return controls
}

// Controls returns a text that is the same for pages whose main controls have the same labels and states.
func Controls(doc *dom.Doc) string {
	var states []string
	for _, control := range controlsIn(doc, dom.Root) {
		states = append(states, wording(stateOf(doc, control)))
	}
	return strings.Join(slices.Compact(states), "\n")
}

// draftStates maps the state of each of the main controls to a choice.
func (p *Proposer) draftStates(scope hit, value any) (drafts []Rule) {
	for _, control := range controlsIn(p.doc, scope.element) {
		state := stateOf(p.doc, control)
		if state == "" || len(state) > maxStateBytes {
			continue
		}
		for _, css := range selectors(p.doc, scope.element, control, false) {
			drafts = append(drafts, Rule{CSS: css, State: true, Map: map[string]any{state: value}})
		}
	}
	return drafts
}

// TellsApart reports whether the rule's Map leads to more than one value. A
// control that has never changed with a value is no sign of that value.
func (r *Rule) TellsApart() bool {
	values := map[string]bool{}
	for _, value := range r.Map {
		values[evidence.JSONText(value)] = true
	}
	return len(values) > 1
}

// stateSelectors returns CSS for an option by its state: for one value, the option
// that is selected, and for a list, the options that are not disabled.
func stateSelectors(doc *dom.Doc, element int, many bool) []string {
	n := doc.Elements[element].Node
	suffix := ":not([disabled])"
	if !many {
		suffix = "[selected]"
	}
	if n.DataAtom != atom.Option || !many && !htmltree.HasAttr(n, "selected") {
		return nil
	}
	list := doc.Elements[element].Parent
	if doc.Elements[list].Node.DataAtom == atom.Optgroup {
		list = doc.Elements[list].Parent
	}
	return []string{bestStep(doc, list) + " option" + suffix}
}
