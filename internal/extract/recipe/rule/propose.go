package rule

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	maxWholeSites   = 12 // places where a value stands alone
	maxPartialSites = 4  // places where it must be cut out
	maxLabelBytes   = 40
	maxSkip         = 2
	maxPiece        = 10
	maxRuleBytes    = 4 << 10
)

// A Proposer suggests rules from one page.
type Proposer struct {
	doc    *dom.Doc
	finder *evidence.Finder
}

// NewProposer returns a Proposer for doc.
func NewProposer(doc *dom.Doc) *Proposer { return &Proposer{doc, evidence.NewFinder(doc)} }

// Shows reports whether the page shows every leaf of value that can be looked for.
func (p *Proposer) Shows(s *shape.Shape, value any) bool {
	for leaf := range s.Leaves(value) {
		if !leaf.Choice && len(p.finder.Find(leaf.Value)) == 0 {
			return false
		}
	}
	return true
}

// Propose returns compiled rules that read value from the page, sturdiest
// first. Most hold on this page by chance: only other pages can tell which.
func (p *Proposer) Propose(slot Slot, value any) []*Rule {
	return slices.DeleteFunc(p.propose(hit{}, slot, value), func(r *Rule) bool {
		return r.Compile(slot.Shape) != nil || len(r.Key()) > maxRuleBytes
	})
}

func (p *Proposer) propose(scope hit, slot Slot, value any) (rules []*Rule) {
	var drafts []Rule
	switch items, isList := value.([]any); {
	case isList != (slot.Kind == shape.Array) || isList && slot.Item == nil:
	case isRecords(slot.Shape):
		drafts = p.draftRecords(scope, slot.Shape, items)
	case isList:
		drafts = p.draftList(scope, items)
	case slot.Choice:
		drafts = p.draftChoice(scope, slot, value)
	default:
		drafts = p.draftLeaf(scope, slot.Shape, value)
	}
	seen := map[string]bool{}
	for _, r := range drafts {
		key := r.Key()
		if seen[key] || r.compile(slot.Shape) != nil {
			continue
		}
		seen[key] = true
		if reading := r.readIn(p.doc, scope, slot.Shape); Same(reading.Value, value) {
			reading.Absorb()
			rules = append(rules, &r)
		}
	}
	slices.SortStableFunc(rules, func(a, b *Rule) int { return a.Frailty() - b.Frailty() })
	return rules
}

func (p *Proposer) draftLeaf(scope hit, s *shape.Shape, value any) (drafts []Rule) {
	for _, site := range p.sites(scope, value) {
		for _, source := range p.sources(scope, site) {
			if source.compile(s) == nil {
				drafts = append(drafts, fit(source, source.first(p.doc, scope).text, value, site.Form)...)
			}
		}
	}
	return drafts
}

// sites returns the likeliest few places for a value within scope.
func (p *Proposer) sites(scope hit, value any) (sites []evidence.Site) {
	all := slices.Clone(p.finder.Find(value))
	slices.SortStableFunc(all, func(a, b evidence.Site) int { return len(a.Text) - len(b.Text) })
	var whole, partial [evidence.InJSON + 1]int
	for _, site := range all {
		count, most := &partial[site.Source], maxPartialSites
		if site.IsWhole() {
			count, most = &whole[site.Source], maxWholeSites
		}
		if p.doc.Holds(scope.element, site.Element) && *count < most && !isRespelled(site, value) {
			sites = append(sites, site)
			*count++
		}
	}
	return sites
}

// isRespelled reports whether a site has the value only in passing, and in other
// letters, as a URL has a brand. A rule from there would pass for right, and mangle it.
func isRespelled(site evidence.Site, value any) bool {
	text, isString := value.(string)
	if !isString || site.Form != evidence.AsWritten || site.Text[site.Start:site.End] == text {
		return false
	}
	isInWord := site.Start > 0 && strings.ContainsAny(site.Text[site.Start-1:site.Start], "./-_=@")
	return isInWord || site.Attr == "href" || site.Attr == "src" || site.Attr == "class"
}

// sources returns rules, as yet without trimming or parsing, that may find a site's text.
func (p *Proposer) sources(scope hit, site evidence.Site) (rules []Rule) {
	struck := p.doc.Elements[site.Element].Struck
	switch site.Source {
	case evidence.InJSON:
		return []Rule{p.jsonSource(site.Embedded, site.Pointer)}
	case evidence.InAttribute:
		for _, css := range selectors(p.doc, scope.element, site.Element, false) {
			rules = append(rules, Rule{CSS: css, Attr: site.Attr, Struck: struck})
		}
		return rules
	}
	rules = append(p.labelSources(scope, site), p.elementSources(scope, site)...)
	for i := range rules {
		rules[i].Struck = struck
	}
	return rules
}

func (p *Proposer) jsonSource(embedded int, pointer string) Rule {
	e := p.doc.Embedded()[embedded]
	r := Rule{JSON: shape.Join("", rootOf(e))[1:] + pointer}
	if steps := namedSteps(p.doc, e.Element); !e.Linked && len(steps) > 0 {
		r.CSS = steps[0]
	}
	return r
}

// elementSources reads the site's element and its parent, whole and by the piece.
func (p *Proposer) elementSources(scope hit, site evidence.Site) (rules []Rule) {
	for _, element := range []int{site.Element, p.doc.Elements[site.Element].Parent} {
		if element == dom.Root || !p.doc.Holds(scope.element, element) {
			break
		}
		e := p.doc.Elements[element]
		var pieces []int
		if site.EndRun-site.FirstRun == 1 {
			pieces = p.pieces(e, site.FirstRun)
		}
		const slack = 4 // runs around the value, such as a label and a currency
		// A whole row has no one heading to be bound to.
		isRow := e.Node.Data == "tr" && p.doc.Column(site.Element) != ""
		if e.EndRun-e.FirstRun <= site.EndRun-site.FirstRun+slack && !isRow {
			pieces = append(pieces, 0)
		}
		for _, css := range selectors(p.doc, scope.element, element, false) {
			for _, piece := range pieces {
				rules = append(rules, Rule{CSS: css, Piece: piece})
			}
		}
	}
	return rules
}

// pieces returns the values of Piece that pick a run out of e.
func (p *Proposer) pieces(e dom.Element, run int) (pieces []int) {
	place := 1
	for i := e.FirstRun; i < run && place <= maxPiece; i++ {
		if isWordy(p.doc, i) {
			place++
		}
	}
	if place <= maxPiece {
		pieces = append(pieces, place)
	}
	if run == e.EndRun-1 && place > 1 {
		pieces = append(pieces, -1)
	}
	return pieces
}

func (p *Proposer) labelSources(scope hit, site evidence.Site) (rules []Rule) {
	add := func(run int, label string, skip int) {
		label = strings.TrimRight(label, ": ")
		if len(label) > maxLabelBytes || !strings.ContainsFunc(label, unicode.IsLetter) {
			return
		}
		for _, extent := range []string{"", line, block} {
			if extent == "" || skip == 0 {
				rules = append(rules, Rule{Label: label, Skip: skip, Extent: extent, CSS: p.labelCSS(scope, run, label)})
			}
		}
	}
	if label, rest, ok := strings.Cut(site.Text[:site.Start], ":"); ok && !strings.HasPrefix(rest, "//") {
		add(site.FirstRun, label, 0)
	}
	struck := p.doc.IsStruck(site.FirstRun)
	for run, skip := site.FirstRun-1, 0; run >= p.doc.Elements[scope.element].FirstRun && skip <= maxSkip; run-- {
		if isWordy(p.doc, run) && (struck || !p.doc.IsStruck(run)) {
			if p.mayLabel(run, site) {
				add(run, p.doc.RunText(run), skip)
			}
			skip++
		}
	}
	return rules
}

// mayLabel tells a label from text that merely comes first, such as the end of a menu.
func (p *Proposer) mayLabel(run int, site evidence.Site) bool {
	const maxRowRuns = 8
	n := p.doc.Elements[p.doc.Runs[run].Element].Node
	row := p.doc.Elements[p.doc.Around(run, site.EndRun)]
	return isLabel(p.doc, run) || htmltree.HeadingLevel(n) > 1 || slices.Contains([]string{"b", "strong", "label", "td"}, n.Data) ||
		strings.Contains(strings.ToLower(htmltree.Attr(n, "class")), "label") || row.EndRun-row.FirstRun <= maxRowRuns ||
		n.Data != "a" && !strings.Contains(p.doc.TextOf(run, site.FirstRun+1), "\n")
}

// labelCSS tells a label from the same words earlier on the page, as in a menu.
func (p *Proposer) labelCSS(scope hit, run int, label string) string {
	earlier := &Rule{Label: label}
	if next, inline := earlier.afterLabel(p.doc, p.doc.Elements[scope.element].FirstRun, run); next > run && !inline {
		return ""
	}
	return bestStep(p.doc, p.doc.Runs[run].Element)
}

// fit returns source with each trimming and parsing that may turn text into value.
func fit(source Rule, text string, value any, form evidence.Form) (rules []Rule) {
	want, isString := value.(string)
	switch {
	case form == evidence.AsURL:
		source.As = asURL
		return []Rule{source, {CSS: source.CSS, Attr: source.Attr, JSON: source.JSON}}
	case form == evidence.AsDate:
		return fitDate(source, text, want)
	case !isString:
		return fitNumber(source, text, evidence.JSONText(value))
	}
	for span := range literal.NewHaystack(text).Find(want, nil) {
		lead, tail := text[:span.Start], text[span.End:]
		for _, source.After = range openers(lead) {
			for _, source.Before = range closers(tail) {
				source.Trim = leftover(lead, source.After) + leftover(tail, source.Before)
				rules = append(rules, source)
			}
		}
		break
	}
	return rules
}

func fitNumber(source Rule, text, want string) (rules []Rule) {
	afters := func(literal.Number) []string { return []string{""} }
	for n := range literal.Numbers(text) {
		power, _ := literal.Magnitude(text, n)
		isScaled := func(value string) bool { return literal.Scale(value, power) == want }
		if i := slices.IndexFunc([]string{n.Value, n.Other}, func(v string) bool { return v == want || isScaled(v) }); i >= 0 {
			written := []string{n.Value, n.Other}[i]
			source.Decimal, source.Unscaled = n.PointFor(written), !isScaled(written)
			for _, source.After = range afters(n) {
				rules = append(rules, source)
			}
			break
		}
		afters = func(n literal.Number) []string {
			// A currency alone does not tell "Now $5" from "Was $9".
			words := strings.TrimRightFunc(text[:n.Start], func(c rune) bool { return !unicode.IsLetter(c) })
			return append(openers(text[:n.Start]), openers(words)...)
		}
	}
	return rules
}

func fitDate(source Rule, text, want string) (rules []Rule) {
	source.As = asDate
	afters := []string{""}
	for d := range literal.Dates(text) {
		if !d.Is(want) {
			afters = nil
			continue
		}
		if d.DayFirst != want {
			source.Order = monthFirst
		} else if d.MonthFirst != want {
			source.Order = dayFirst
		}
		if afters == nil {
			afters = openers(text[:d.Start])
		}
		for _, source.After = range afters {
			rules = append(rules, source)
		}
		break
	}
	return rules
}

// openers returns the values of After that may drop lead: its last word, or the marks after that.
func openers(lead string) []string {
	words := strings.TrimRightFunc(lead, literal.IsFiller)
	if words == "" {
		return []string{""}
	}
	return cuts(lead[strings.LastIndexByte(words, ' ')+1:], lead[len(words):])
}

// closers is openers for Before.
func closers(tail string) []string {
	words := strings.TrimLeftFunc(tail, literal.IsFiller)
	if words == "" {
		return []string{""}
	}
	marks := tail[:len(tail)-len(words)]
	word, _, _ := strings.Cut(words, " ")
	return cuts(marks+word, marks)
}

// cuts leaves out a word with digits, which the next page will not repeat, and a
// bare space, which the next value may hold.
func cuts(word, marks string) (found []string) {
	if len(word) <= maxLabelBytes && !strings.ContainsFunc(word, unicode.IsDigit) {
		found = append(found, word)
	}
	if len(marks) <= maxLabelBytes && strings.TrimSpace(marks) != "" {
		found = append(found, marks)
	}
	return found
}

// leftover returns the punctuation in text that must be trimmed, if no cut drops it.
func leftover(text, cut string) string {
	if cut != "" {
		return ""
	}
	marks := []rune(strings.Join(strings.Fields(text), ""))
	slices.SortFunc(marks, cmp.Compare)
	return string(slices.Compact(marks))
}
