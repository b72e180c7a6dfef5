// Package dom owns a page laid out flat, for finding values in it: one string
// of its text, and arrays that tie each piece of that to an element.
package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// Root is the index of the element that stands for the whole page.
const Root = 0

// A Doc is a flat page. Like its page, it is not safe for concurrent use.
type Doc struct {
	Page *page.Page

	// Text has white space collapsed, and a line for each block and cell.
	Text     string
	Elements []Element // in document order
	Runs     []Run     // in document order

	scripts   []int // elements that hold JSON
	embedded  []Embedded
	byTag     map[atom.Atom][]int
	positions map[int]string // caches the position selectors of an element's children
	bearers   map[bearer]int // how many have a name, counted up to two
	columns   map[int]string // the heading over each cell of the tables read so far
}

// An Element is an element's place in a [Doc].
type Element struct {
	Node             *html.Node
	Parent           int
	End              int  // the index after its last descendant
	FirstRun, EndRun int  // its text is Runs[FirstRun:EndRun]
	Struck           bool // shown crossed out, as an old price is
}

// A Run is the text of one text node, or one line of a page that is not HTML.
type Run struct {
	Start, End int // offsets in the Doc's Text
	Element    int
}

// New lays p out.
func New(p *page.Page) *Doc {
	b := builder{Doc: &Doc{Page: p}}
	if root := p.Root(); root != nil {
		b.reserve(root)
		b.element(root, Root)
	} else {
		for line := range strings.Lines(p.Text(false)) {
			b.gap = '\n'
			b.run(line, Root)
		}
		b.Elements = []Element{{Node: &html.Node{Type: html.DocumentNode}, End: 1, EndRun: len(b.Runs)}}
	}
	b.Text = string(b.text)
	return b.Doc
}

type builder struct {
	*Doc
	text   []byte
	gap    byte // owed before the next word
	inCode bool
	struck struckSelectors
}

// reserve sizes the arrays, and reads the style sheets, which may come after what they style.
func (b *builder) reserve(root *html.Node) {
	count := 1
	for n := range htmltree.Elements(root) {
		count++
		if n.DataAtom == atom.Style {
			b.struck.read(htmltree.RawText(n))
		}
	}
	b.Elements, b.Runs, b.text = make([]Element, 0, count), make([]Run, 0, count/2), make([]byte, 0, count*16)
}

func (b *builder) element(n *html.Node, parent int) {
	self := len(b.Elements)
	struck := self != Root && (b.Elements[parent].Struck || b.struck.has(n))
	b.Elements = append(b.Elements, Element{Node: n, Parent: parent, FirstRun: len(b.Runs), Struck: struck})
	apart := struck && !b.Elements[parent].Struck
	b.separate(n, apart)
	isInCode := b.inCode
	b.inCode = isInCode || n.DataAtom == atom.Pre
	switch {
	case n.DataAtom == atom.Script:
		if strings.Contains(htmltree.Attr(n, "type"), "json") {
			b.scripts = append(b.scripts, self)
		}
	case isInCode && htmltree.IsLineNumber(n):
	case n.DataAtom == atom.Head || isTitle(n) || !htmltree.IsUnreadable(n):
		for child := n.FirstChild; child != nil; child = child.NextSibling {
			if child.Type == html.ElementNode && child.DataAtom != atom.Template {
				b.element(child, self)
			} else if child.Type == html.TextNode {
				b.run(child.Data, self)
			}
		}
	}
	b.inCode = isInCode
	b.separate(n, apart)
	b.Elements[self].End, b.Elements[self].EndRun = len(b.Elements), len(b.Runs)
}

func isTitle(n *html.Node) bool { return n.DataAtom == atom.Title && n.Namespace == "" }

func (b *builder) separate(n *html.Node, apart bool) {
	switch {
	case n.DataAtom == atom.Br || isTitle(n) || htmltree.IsBlock(n):
		b.gap = '\n'
	case b.gap == 0 && (apart || htmltree.IsControl(n)):
		b.gap = ' '
	}
}

func (b *builder) run(text string, element int) {
	start := -1
	for text != "" {
		word, rest, spaced := htmltree.NextWord(text)
		text = rest
		if spaced && b.gap == 0 {
			b.gap = ' '
		}
		if word == "" {
			break
		}
		if b.gap == 0 && start < 0 && isDigit(word[0]) && len(b.text) > 0 && isDigit(b.text[len(b.text)-1]) {
			b.gap = b.betweenDigits(word, element)
		}
		if b.gap != 0 && len(b.text) > 0 {
			b.text = append(b.text, b.gap)
		}
		b.gap = 0
		if start < 0 {
			start = len(b.text)
		}
		b.text = append(b.text, word...)
		word, text = htmltree.MoreWords(text)
		b.text = append(b.text, word...)
	}
	if start >= 0 {
		b.Runs = append(b.Runs, Run{start, len(b.text), element})
	}
}

// betweenDigits returns what a reader sees between the digits of two elements:
// $12<span class="cents">99</span> is not $1299. A superscript already has its sign.
func (b *builder) betweenDigits(word string, element int) byte {
	n := b.Elements[element].Node
	class := strings.ToLower(htmltree.Attr(n, "class"))
	if len(word) != 2 || !strings.Contains(class, "cents") && !strings.Contains(class, "fraction") {
		return 0
	}
	if len(b.text) > 3 && b.text[len(b.text)-4] == '.' {
		return ','
	}
	return '.'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// RunText returns the text of a run.
func (d *Doc) RunText(run int) string { return d.Text[d.Runs[run].Start:d.Runs[run].End] }

// IsStruck reports whether a run is crossed out.
func (d *Doc) IsStruck(run int) bool { return d.Elements[d.Runs[run].Element].Struck }

// TextOf returns the text of Runs[first:end].
func (d *Doc) TextOf(first, end int) string {
	if first >= end {
		return ""
	}
	return d.Text[d.Runs[first].Start:d.Runs[end-1].End]
}

// RunAt returns the run that holds an offset in Text, or else the one before it.
func (d *Doc) RunAt(offset int) int {
	i, exact := slices.BinarySearchFunc(d.Runs, offset, func(r Run, offset int) int { return r.Start - offset })
	if exact {
		return i
	}
	return max(i-1, 0)
}

// Around returns the smallest element that holds Runs[first:end].
func (d *Doc) Around(first, end int) int {
	e := d.Runs[first].Element
	for d.Elements[e].EndRun < end {
		e = d.Elements[e].Parent
	}
	return e
}

// Holds reports whether inner is outer, or lies within it.
func (d *Doc) Holds(outer, inner int) bool { return outer <= inner && inner < d.Elements[outer].End }

// Tagged returns the elements with a tag, of scope and all within it.
func (d *Doc) Tagged(tag atom.Atom, scope int) []int {
	all, known := d.byTag[tag]
	if !known {
		for i := range d.Elements {
			if d.Elements[i].Node.DataAtom == tag {
				all = append(all, i)
			}
		}
		if d.byTag == nil {
			d.byTag = map[atom.Atom][]int{}
		}
		d.byTag[tag] = all
	}
	from, _ := slices.BinarySearch(all, scope)
	to, _ := slices.BinarySearch(all, d.Elements[scope].End)
	return all[from:to]
}
