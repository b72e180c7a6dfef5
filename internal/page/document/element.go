package document

import (
	"iter"
	"strconv"
	"strings"
)

// An element is a node of a part's XML. Names have no namespace, since the strict and the transitional
// editions of a format differ in nothing else. A nil element is an absent one, and its methods find nothing.
type element struct {
	name       string // "" for text
	text       string
	attributes []attribute
	children   []*element
}

type attribute struct{ name, value string }

func (e *element) attr(name string) string {
	if e == nil {
		return ""
	}
	for _, a := range e.attributes {
		if a.name == name {
			return a.value
		}
	}
	return ""
}

// number returns an attribute that counts something, or fallback if it does not.
func (e *element) number(name string, fallback int) int {
	n, err := strconv.ParseUint(e.attr(name), 10, 30)
	if err != nil {
		return fallback
	}
	return int(n)
}

// is reports whether an attribute is true.
func (e *element) is(name string) bool {
	value := e.attr(name)
	return value == "1" || value == "true" || value == "on"
}

// nodes returns the children of e, with the text between them.
func (e *element) nodes() []*element {
	if e == nil {
		return nil
	}
	return e.children
}

// all yields the children that have a name.
func (e *element) all(name string) iter.Seq[*element] {
	return func(yield func(*element) bool) {
		for _, child := range e.nodes() {
			if child.name == name && !yield(child) {
				return
			}
		}
	}
}

// child follows a path of names, taking the first child at each step.
func (e *element) child(path ...string) *element {
	if len(path) == 0 {
		return e
	}
	for child := range e.all(path[0]) {
		return child.child(path[1:]...)
	}
	return nil
}

// find returns the elements of a name below e, apart from those inside one another.
func (e *element) find(name string) (found []*element) {
	for _, child := range e.nodes() {
		if child.name == name {
			found = append(found, child)
		} else {
			found = append(found, child.find(name)...)
		}
	}
	return found
}

// index returns the children of a name by one of their attributes.
func (e *element) index(name, key string) map[string]*element {
	byKey := map[string]*element{}
	for child := range e.all(name) {
		byKey[child.attr(key)] = child
	}
	return byKey
}

// content returns all the text below e.
func (e *element) content() string {
	var text strings.Builder
	for _, node := range e.find("") {
		text.WriteString(node.text)
	}
	return text.String()
}
