package dom

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A Name is a way in which a page's author marks an element for what it is.
type Name struct {
	Attr, Value string
	Prefix      bool // the value goes on with a hash
}

// Names returns n's names that look meant to last, most telling first.
func Names(n *html.Node) []Name {
	var names, classes []Name
	for _, a := range n.Attr {
		switch a.Key {
		case "itemprop", "property", "name", "id", "rel", "data-testid", "data-test", "data-qa", "data-field":
			if isPlain(a.Val, ":. ") && isStable(a.Val) {
				names = append(names, Name{Attr: a.Key, Value: a.Val})
			}
		case "class":
			for class := range strings.FieldsFuncSeq(a.Val, partsClasses) {
				if stem := Stem(class); stem != "" && isPlain(stem, "") {
					classes = append(classes, Name{"class", stem, stem != class})
				}
			}
		}
	}
	return append(names, classes...)
}

// partsClasses is narrower than Unicode's white space, as in a browser.
func partsClasses(r rune) bool { return strings.ContainsRune(" \t\n\f\r", r) }

// Step returns the selector of the elements with n's tag and this name.
func (name Name) Step(n *html.Node) string {
	switch {
	case name.Prefix:
		return fmt.Sprintf("%s[class*=%q]", Tag(n), name.Value)
	case name.Attr == "class":
		return Tag(n) + "." + name.Value
	case !isPlain(name.Value, ""):
		return fmt.Sprintf("%s[%s=%q]", Tag(n), name.Attr, name.Value)
	case name.Attr == "id":
		return Tag(n) + "#" + name.Value
	}
	return Tag(n) + "[" + name.Attr + "=" + name.Value + "]"
}

// isPlain reports whether name needs no escape in CSS, but for the bytes in also.
func isPlain(name, also string) bool {
	for i := range len(name) {
		c := name[i]
		if !isLetter(c) && c != '_' && (i == 0 || !isDigit(c) && c != '-' && strings.IndexByte(also, c) < 0) {
			return false
		}
	}
	return name != ""
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// isStable reports whether a name is free of hashes and serial numbers.
func isStable(name string) bool { return Stem(name) == name }

// Stem returns a name up to its first part that a tool made up: "price_" of
// "price_x8Fq2". It is empty if nothing telling is left.
func Stem(name string) string {
	for _, tool := range [...]string{"css-", "sc-", "jsx-", "svelte-"} {
		if strings.HasPrefix(name, tool) {
			return ""
		}
	}
	for start, i := 0, 0; i <= len(name); i++ {
		if i < len(name) && name[i] != '-' && name[i] != '_' {
			continue
		}
		if isHash(name[start:i]) {
			if start < 4 {
				return ""
			}
			return name[:start]
		}
		start = i + 1
	}
	return name
}

// isHash tells "x8Fq2", "kQzXbW" and "48213" from "col2" and "productTitle".
func isHash(part string) bool {
	var digits, capitals, vowels int
	for i := range len(part) {
		switch c := part[i]; {
		case isDigit(c):
			digits++
		case digits > 0 && len(part) > 3:
			return true
		case i > 0 && c <= 'Z' && part[i-1] >= 'a':
			capitals++
		}
		if strings.IndexByte("aeiouy", part[i]|0x20) >= 0 {
			vowels++
		}
	}
	return digits > 2 || len(part) > 4 && (vowels == 0 || capitals > 1 && capitals*4 > len(part))
}

// Tag returns the selector for n's tag, or "*" if CSS cannot plainly name it.
func Tag(n *html.Node) string {
	if !isPlain(n.Data, "") || n.Namespace != "" {
		return "*"
	}
	return n.Data
}

// Position returns the step that tells n from its siblings.
func Position(n *html.Node) string {
	tag := Tag(n)
	alike := func(s *html.Node) bool { return s.Type == html.ElementNode && (tag == "*" || s.Data == n.Data) }
	place := 1
	for s := n.PrevSibling; s != nil; s = s.PrevSibling {
		if alike(s) {
			place++
		}
	}
	alone := place == 1
	for s := n.NextSibling; s != nil && alone; s = s.NextSibling {
		alone = !alike(s)
	}
	return positionStep(tag, place, alone)
}

// Selector returns CSS that selects the element and no other. It is empty for [Root].
func (d *Doc) Selector(element int) string {
	var steps []string
	for e := element; e != Root; e = d.Elements[e].Parent {
		if step := d.uniqueStep(e); step != "" {
			steps = append(steps, step)
			break
		}
		steps = append(steps, d.position(e))
	}
	slices.Reverse(steps)
	return strings.Join(steps, " > ")
}

// position is [Position], worked out for all siblings at once, since a list will ask for each.
func (d *Doc) position(element int) string {
	if step, known := d.positions[element]; known {
		return step
	}
	if d.positions == nil {
		d.positions = map[int]string{}
	}
	parent := d.Elements[element].Parent
	places, count, next := map[int]int{}, map[string]int{}, parent+1
	// The page's own nodes are counted, since a Doc leaves some out.
	for n, nth := d.Elements[parent].Node.FirstChild, 0; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			continue
		}
		nth++
		count[n.Data]++
		if next < d.Elements[parent].End && d.Elements[next].Node == n {
			places[next] = count[n.Data]
			if Tag(n) == "*" {
				places[next] = nth
			}
			next = d.Elements[next].End
		}
	}
	for e, place := range places {
		n := d.Elements[e].Node
		d.positions[e] = positionStep(Tag(n), place, count[n.Data] == 1)
	}
	return d.positions[element]
}

func positionStep(tag string, place int, alone bool) string {
	switch {
	case tag == "*":
		return "*:nth-child(" + strconv.Itoa(place) + ")"
	case alone:
		return tag
	}
	return tag + ":nth-of-type(" + strconv.Itoa(place) + ")"
}

// A bearer is the elements of one tag that have a name.
type bearer struct {
	tag atom.Atom
	Name
}

func (d *Doc) isShared(b bearer) bool {
	count, known := d.bearers[b]
	if !known {
		for _, e := range d.Tagged(b.tag, Root) {
			if strings.Contains(htmltree.Attr(d.Elements[e].Node, b.Attr), b.Value) {
				count++
				if count > 1 {
					break
				}
			}
		}
		if d.bearers == nil {
			d.bearers = map[bearer]int{}
		}
		d.bearers[b] = count
	}
	return count > 1
}

func (d *Doc) uniqueStep(element int) string {
	n := d.Elements[element].Node
	if Tag(n) == "*" {
		return ""
	}
	if len(d.Tagged(n.DataAtom, Root)) == 1 {
		return n.Data
	}
	for _, name := range Names(n) {
		if !d.isShared(bearer{n.DataAtom, name}) {
			return name.Step(n)
		}
	}
	return ""
}
