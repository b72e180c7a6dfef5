// Package normalize owns the step from the markup that generators and widgets write to plain HTML that says the same.
//
// A formula becomes its TeX, a code editor a pre, and a tab's label stands over its panel. Text, Markdown and what a
// model is shown then agree, and none of them has to know a generator. A page with no such markup is left as it is.
package normalize

import (
	"cmp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/formula"
	"github.com/trawlfleet/trawl/internal/page/hiddentext"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// maxSteps is how many elements of a page are looked at closely. The rest stay as they are.
const maxSteps = 200_000

// A Pass normalizes one document. Its caller, which walks the document anyway, shows it each element
// with [Pass.Note], and then calls [Pass.Apply]. The zero value is ready to use.
type Pass struct {
	steps    []step
	formulas formula.Rewriter
	tabs     tabs
	hidden   hiddentext.Document
}

// A step is an element that may need rewriting.
type step struct {
	kind kind
	node *html.Node
}

// A kind is a kind of markup. Kinds are rewritten in this order, so that a cell's formula, say, is not taken for an icon.
type kind int

const (
	formulaKind kind = iota
	equationsKind
	editorKind
	listingKind
	preKind
	imageKind
	noscriptKind
	fractionKind
	scriptKind
	rubyKind
	tickKind
	cellKind
	alertKind
	tabKind
	tabListKind
	radioKind
	tabPairsKind
)

// Note takes note of an element, if it may need rewriting. Elements must be given in document order.
func (p *Pass) Note(n *html.Node) {
	p.hidden.Note(n)
	if formula.MayCarry(n) {
		p.add(formulaKind, n)
	}
	p.noteTag(n)
	for _, a := range n.Attr {
		switch a.Key {
		case "class":
			p.noteClasses(n, a.Val)
		case "role", "data-toggle", "data-bs-toggle":
			if a.Val == "tab" || a.Val == "pill" {
				p.add(tabKind, n)
			}
		case "data-checked":
			p.add(tickKind, n)
		}
	}
}

func (p *Pass) noteTag(n *html.Node) {
	switch n.DataAtom {
	case atom.Pre:
		p.add(preKind, n)
	case atom.Code:
		if isListing(n) {
			p.add(listingKind, n)
		}
	case atom.Img:
		p.add(imageKind, n)
	case atom.Noscript:
		p.add(noscriptKind, n)
	case atom.Sup, atom.Sub:
		p.add(scriptKind, n)
	case atom.Rt:
		p.add(rubyKind, n)
	case atom.Td:
		if mayHoldIcon(n) {
			p.add(cellKind, n)
		}
	case atom.Input:
		switch htmltree.Attr(n, "type") {
		case "checkbox":
			p.add(tickKind, n)
		case "radio":
			p.add(radioKind, n)
		}
	}
}

func (p *Pass) noteClasses(n *html.Node, classes string) {
	switch n.DataAtom {
	case atom.Span:
		if classes == "den" || classes == "denominator" {
			p.add(fractionKind, n)
		}
	case atom.Div, atom.Aside, atom.Section, atom.Details, atom.Blockquote, atom.P, atom.Table, atom.Ul, atom.Ol, atom.Li:
		for class := range htmltree.Classes(n) {
			if k, ok := kindOfClass(n.DataAtom, class); ok {
				p.add(k, n)
				return
			}
		}
	}
}

func kindOfClass(tag atom.Atom, class string) (k kind, ok bool) {
	switch {
	case tag == atom.Ul || tag == atom.Ol:
		return tabListKind, class == "tabs" || class == "nav-tabs" || class == "tab-nav" || class == "tabs-nav" || class == "tab-list"
	case tag == atom.Li:
		return tickKind, class == "checked" || class == "unchecked"
	case (tag == atom.Div || tag == atom.Table) && linesClass(class) != "":
		return editorKind, true
	case class == "docsify-tabs":
		return tabPairsKind, true
	case tag == atom.Table:
		return equationsKind, class == "ltx_eqn_table"
	}
	return alertKind, isAlertClass(class) || isBoxClass(class) || alertNamed(class) != ""
}

func (p *Pass) add(k kind, n *html.Node) {
	if len(p.steps) < maxSteps {
		p.steps = append(p.steps, step{k, n})
	}
}

// Apply rewrites what has been noted, and blanks the text that no visitor could see. document is the source of the tree at root.
func (p *Pass) Apply(root *html.Node, document []byte) {
	slices.SortStableFunc(p.steps, func(a, b step) int { return cmp.Compare(a.kind, b.kind) })
	firstTab, _ := slices.BinarySearchFunc(p.steps, tabKind, func(s step, k kind) int { return cmp.Compare(s.kind, k) })

	// A formula's source and an icon's meaning are often kept out of sight, so they are read before that is blanked.
	p.applyAll(p.steps[:firstTab])
	if formula.MayBeInText(document) {
		p.formulas.RewriteText(root)
	}
	p.hidden.Blank(root)

	// A label that is in sight must not be blanked with its panel.
	p.tabs.root = root
	p.applyAll(p.steps[firstTab:])
}

func (p *Pass) applyAll(steps []step) {
	for _, s := range steps {
		if htmltree.IsAttached(s.node) {
			p.apply(s)
		}
	}
}

// HasFormulas reports whether [Pass.Apply] has found any.
func (p *Pass) HasFormulas() bool { return p.formulas.HasWritten() }

func (p *Pass) apply(s step) {
	switch n := s.node; s.kind {
	case formulaKind:
		p.formulas.Rewrite(n)
	case equationsKind:
		flattenEquations(n)
	case editorKind:
		replaceEditor(n)
	case listingKind:
		replaceListing(n)
	case preKind:
		removeFurniture(n)
	case imageKind:
		revealImage(n)
	case noscriptKind:
		revealNoscript(n)
	case fractionKind:
		addFractionBar(n)
	case scriptKind:
		setScriptApart(n)
	case rubyKind:
		bracketReading(n)
	case tickKind:
		replaceTick(n)
	case cellKind:
		spellIcons(n)
	case alertKind:
		markAlert(n)
	case tabKind:
		p.tabs.labelByTab(n)
	case tabPairsKind:
		p.tabs.labelPairs(n)
	case tabListKind:
		p.tabs.labelByLinks(n)
	case radioKind:
		p.tabs.labelByRadio(n)
	}
}
