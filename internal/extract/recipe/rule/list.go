package rule

import (
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

const (
	maxClimb     = 6 // levels from a record's value up to the record's element
	maxGroupings = 6 // selectors of records that are worked out in full
	maxExamples  = 3 // records from which a field's rules are drafted
)

// draftList drafts from the first item alone. The others then test the drafts.
func (p *Proposer) draftList(scope hit, items []any) (drafts []Rule) {
	for _, site := range p.sites(scope, items[0]) {
		for _, source := range p.sources(scope, site) {
			if source.Piece != 0 || source.Skip != 0 || site.Source == evidence.InJSON {
				continue
			}
			for _, source.Split = range []string{",", ";", "|", "/", "·"} {
				if len(items) == 1 && source.Split == "," || strings.Contains(site.Text, source.Split) {
					drafts = append(drafts, source)
				}
			}
			source.Split = ""
			if source.Label != "" && source.Extent != "" {
				drafts = append(drafts, source)
			}
		}
		for _, source := range p.repeats(scope, site, 1) {
			source.Attr = site.Attr
			drafts = append(drafts, fit(source, site.Text, items[0], site.Form)...)
		}
	}
	return drafts
}

// repeats returns rules that match a site, or what holds it up to some levels above, and its like.
func (p *Proposer) repeats(scope hit, site evidence.Site, levels int) (rules []Rule) {
	if site.Source == evidence.InJSON {
		names := strings.Split(site.Pointer, "/")
		for i, name := range names {
			if _, err := strconv.Atoi(name); err != nil {
				continue
			}
			path := slices.Concat(names[:i], []string{"*"})
			if levels == 1 {
				path = append(path, names[i+1:]...)
			}
			rules = append(rules, p.jsonSource(site.Embedded, strings.Join(path, "/")))
		}
		return rules
	}
	for e := site.Element; levels >= 0 && e != scope.element; e, levels = p.doc.Elements[e].Parent, levels-1 {
		for _, css := range selectors(p.doc, scope.element, e, true) {
			rules = append(rules, Rule{CSS: css})
		}
	}
	return rules
}

// draftRecords looks for what repeats once for each record, and then for a rule
// for each field that holds in every one.
func (p *Proposer) draftRecords(scope hit, s *shape.Shape, records []any) (drafts []Rule) {
	keys := make([][]evidence.Site, len(records))
	for i, record := range records {
		keys[i] = p.finder.Find(keyOf(s.Item, record))
	}
	var groupings []Rule
	for _, site := range p.sites(scope, keyOf(s.Item, records[0])) {
		groupings = append(groupings, p.repeats(scope, site, maxClimb)...)
	}
	slices.SortStableFunc(groupings, func(a, b Rule) int { return a.Frailty() - b.Frailty() })
	seen := map[string]bool{}
	solved := map[[2]int]map[string]*Rule{} // since many selectors match the same elements
	for _, r := range groupings {
		if seen[r.Key()] || r.compile(&shape.Shape{}) != nil {
			continue
		}
		seen[r.Key()] = true
		matches := slices.Collect(r.find(p.doc, scope, true))
		aligned := p.align(matches, keys, records)
		if aligned == nil {
			continue
		}
		group := [2]int{matches[0].element, len(matches)}
		fields, known := solved[group]
		if !known || r.JSON != "" {
			fields = p.draftFields(s.Item, matches, aligned)
			solved[group] = fields
		}
		r.Fields = fields
		if fields != nil {
			drafts = append(drafts, *r.Clone())
			if len(drafts) == maxGroupings {
				break
			}
		}
	}
	return drafts
}

// keyOf returns the leaf most likely to tell a record from the others: its longest.
func keyOf(s *shape.Shape, record any) (key any) {
	for leaf := range s.Leaves(record) {
		if !leaf.Choice && (key == nil || len(evidence.JSONText(leaf.Value)) > len(evidence.JSONText(key))) {
			key = leaf.Value
		}
	}
	return key
}

// align returns the record that each match holds, which is nil for such matches
// as a heading or an ad. It returns nil if a record is left over.
func (p *Proposer) align(matches []hit, keys [][]evidence.Site, records []any) []any {
	aligned, next := make([]any, len(matches)), 0
	for i, match := range matches {
		holdsKey := func(s evidence.Site) bool { return p.doc.Holds(match.element, s.Element) }
		if slices.ContainsFunc(keys[next], holdsKey) {
			aligned[i] = records[next]
			next++
			if next == len(records) {
				return aligned
			}
		}
	}
	return nil
}

// draftFields returns nil unless every field that has a value gets a rule.
func (p *Proposer) draftFields(s *shape.Shape, items []hit, records []any) map[string]*Rule {
	fields := map[string]*Rule{}
	for _, slot := range Slots(s) {
		values := make([]any, len(records))
		for i, record := range records {
			values[i] = slot.Get(record)
		}
		if shape.IsEmpty(values) {
			continue
		}
		fields[slot.Pointer] = p.draftField(slot, items, values)
		if fields[slot.Pointer] == nil {
			return nil
		}
	}
	return fields
}

func (p *Proposer) draftField(slot Slot, items []hit, values []any) *Rule {
	examples := 0
	for i := 0; i < len(items) && examples < maxExamples; i++ {
		if values[i] == nil {
			continue
		}
		examples++
		rules := p.proposeInRecord(items[i], slot, values[i])
		// In a short list, a neighbour that happens to repeat would pass for a label.
		slices.SortStableFunc(rules, func(a, b *Rule) int { return recordFrailty(a) - recordFrailty(b) })
		for _, r := range rules {
			if r.holdsFor(p.doc, slot, items, values) && (!r.State || r.TellsApart()) {
				r.Always = true
				return r
			}
		}
	}
	return nil
}

func recordFrailty(r *Rule) int {
	if r.Label != "" {
		return r.Frailty() + 3
	}
	return r.Frailty()
}

func (p *Proposer) proposeInRecord(item hit, slot Slot, value any) (rules []*Rule) {
	if item.json == nil {
		return p.propose(item, slot, value)
	}
	for leaf := range (*shape.Shape)(nil).Leaves(item.json) {
		r := Rule{JSON: untyped + strings.TrimSuffix(leaf.Pointer, "/0")}
		if slot.Choice {
			if !Same(leaf.Value, value) {
				continue
			}
			r.Map = map[string]any{evidence.JSONText(leaf.Value): value}
		}
		for _, r.As = range []string{"", asURL, asDate} {
			if r.compile(slot.Shape) == nil && Same(r.readIn(p.doc, item, slot.Shape).Value, value) {
				rules = append(rules, r.Clone())
			}
		}
	}
	return rules
}

func (r *Rule) holdsFor(doc *dom.Doc, slot Slot, items []hit, values []any) bool {
	for i, item := range items {
		reading := r.readIn(doc, item, slot.Shape)
		if !Same(reading.Value, values[i]) && (values[i] == nil || !r.Learn(reading, values[i])) {
			return false
		}
	}
	return true
}
