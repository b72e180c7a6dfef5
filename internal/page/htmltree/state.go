package htmltree

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// State returns what a visitor sees of a control besides its label, such as
// "disabled" or "disabled, selected". It is empty for an element in none of the
// states disabled, checked and selected.
func State(n *html.Node) string {
	var disabled, checked, selected bool
	for _, a := range n.Attr {
		switch a.Key {
		case "disabled":
			disabled = true
		case "checked":
			checked = true
		case "selected":
			selected = true
		case "aria-disabled":
			disabled = disabled || a.Val == "true"
		case "aria-checked", "aria-pressed":
			checked = checked || a.Val == "true"
		case "aria-selected":
			selected = selected || a.Val == "true"
		case "class":
			disabled = disabled || hasStateClass(a.Val, "disabled")
			selected = selected || hasStateClass(a.Val, "selected")
		}
	}
	var states []string
	if disabled || inheritsDisabled(n) {
		states = append(states, "disabled")
	}
	if checked {
		states = append(states, "checked")
	}
	if selected {
		states = append(states, "selected")
	}
	return strings.Join(states, ", ")
}

// HasAttr reports whether n has an attribute, even an empty one.
func HasAttr(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

// hasStateClass knows "disabled", "is-disabled" and "btn--disabled". It passes
// over a styling rule such as "disabled:opacity-50", which is there in any state.
func hasStateClass(classes, state string) bool {
	if !strings.Contains(classes, state) {
		return false
	}
	return slices.ContainsFunc(strings.Fields(classes), func(class string) bool {
		return class == state || class == "is-"+state || class == "btn-"+state || strings.HasSuffix(class, "--"+state)
	})
}

func inheritsDisabled(n *html.Node) bool {
	if !IsControl(n) {
		return false
	}
	for ancestor := range n.Ancestors() {
		switch ancestor.DataAtom {
		case atom.Fieldset, atom.Select, atom.Optgroup:
			if HasAttr(ancestor, "disabled") {
				return true
			}
		}
	}
	return false
}

// IsButton reports whether n is a button, by its tag, its type or its role.
func IsButton(n *html.Node) bool {
	if n.DataAtom == atom.Input {
		kind := strings.ToLower(Attr(n, "type"))
		return kind == "submit" || kind == "button" || kind == "image"
	}
	return n.DataAtom == atom.Button || Attr(n, "role") == "button"
}

// Caption returns what a control shows that is in none of its text nodes: its state,
// and the label of an input that is a button or of an icon that is in some state,
// as in "Add to cart (disabled)". It is empty for any other element.
func Caption(n *html.Node) string {
	if !IsControl(n) && !actsAsControl(n) {
		return ""
	}
	var label string
	if n.DataAtom == atom.Input {
		if strings.EqualFold(Attr(n, "type"), "hidden") {
			return ""
		}
		if IsButton(n) {
			label = Attr(n, "value")
		}
	}
	state := State(n)
	if state == "" {
		return label
	}
	if label == "" && isWordless(n) {
		label = cmp.Or(Attr(n, "aria-label"), Attr(n, "title"), Attr(n, "alt"))
	}
	return strings.TrimSpace(label + " (" + state + ")")
}

// actsAsControl reports whether n is a plain element that its markup makes a
// control with a state. A tab is none, since all its panels are shown.
func actsAsControl(n *html.Node) bool {
	for _, a := range n.Attr {
		switch a.Key {
		case "role":
			switch a.Val {
			case "button", "checkbox", "radio", "switch", "option":
				return true
			}
		case "aria-disabled":
			if a.Val == "true" {
				return true
			}
		case "class":
			if n.DataAtom == atom.A && hasStateClass(a.Val, "disabled") {
				return true
			}
		}
	}
	return false
}

// isWordless reports whether n has no text in it, as a checkbox or an icon has none.
func isWordless(n *html.Node) bool {
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode && strings.TrimSpace(inner.Data) != "" {
			return false
		}
	}
	return true
}

// IsLoose reports whether n is a control that shows only its state, and is no field
// of a form. Such a one mostly works a page's tabs and menus.
func IsLoose(n *html.Node) bool {
	if Caption(n) == "" || !isWordless(n) {
		return false
	}
	return n.DataAtom != atom.Input || Enclosing(n, atom.Form) == nil
}

// FollowsOption reports whether n is an option that has another before it in its list.
func FollowsOption(n *html.Node) bool {
	if n.DataAtom != atom.Option {
		return false
	}
	return PreviousElement(n) != nil || n.Parent.DataAtom == atom.Optgroup && PreviousElement(n.Parent) != nil
}
