package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

const (
	// maxRules is how many rules are kept for one part of the answer.
	maxRules = 3
	// maxCommonValue is the length of a value, like "2", that any page may show for another reason.
	maxCommonValue = 2
)

// proposeRules returns rules that read the whole answer from the last page, or nil.
//
// A recipe is tried on many pages before it is trusted, and these have seen one.
// So none is kept that could be right by chance: that reads the second row because
// today's largest order happens to stand there.
func (r *Run) proposeRules(end Ending) map[string][]*rule.Rule {
	data, err := shape.Decode(end.Data)
	if err != nil || end.Page == nil || end.ReadFile || end.HasGuesses {
		return nil
	}
	doc := dom.New(end.Page)
	spansPages := false
	r.units = marks{noUnit: true}
	proposer, chosen := rule.NewProposer(doc), map[string][]*rule.Rule{}
	for _, slot := range rule.Slots(shapeOf(r.request.schema)) {
		value := slot.Get(data)
		if value == nil || slot.Choice || slot.Kind == shape.Array && r.stoppedShort {
			return nil
		}
		for _, general := range r.generalRules(proposer.Propose(slot, value)) {
			if rule.Same(r.readRule(general, slot, doc, end.Snapshot), value) {
				chosen[slot.Pointer] = append(chosen[slot.Pointer], general)
			}
			if len(chosen[slot.Pointer]) == maxRules {
				break
			}
		}
		if chosen[slot.Pointer] == nil && slot.Kind == shape.Array {
			chosen[slot.Pointer] = r.proposeGathering(slot, value, doc)
			spansPages = true
		}
		if chosen[slot.Pointer] == nil {
			return nil
		}
	}
	r.answerSpansPages = spansPages
	return chosen
}

// generalRules returns those of some rules that do not depend on this run's vars, with a placeholder for any in a label.
func (r *Run) generalRules(candidates []*rule.Rule) (rules []*rule.Rule) {
	for _, candidate := range candidates {
		general := candidate.Clone()
		general.Label = r.request.vars.generalize(general.Label, strings.EqualFold)
		// Anywhere but in its label, a var's value would tie the rule to this run.
		rest := strings.Join([]string{general.CSS, general.JSON, general.After, general.Before}, " ")
		if r.request.vars.generalize(rest, strings.EqualFold) == rest {
			rules = append(rules, general)
		}
	}
	return rules
}

// readRules returns the answer that the flow's rules find on the page, or nil.
func (r *Run) readRules(end Ending) any {
	if end.Page == nil {
		return nil
	}
	doc, whole := dom.New(end.Page), shapeOf(r.request.schema)
	r.units = marks{}
	var data any
	for _, slot := range rule.Slots(whole) {
		var agreed any
		rules := r.flow.Answer.Rules[slot.Pointer]
		// If the rule that names a var misses, the others would read what the old value had.
		if i := slices.IndexFunc(rules, func(one *rule.Rule) bool { return hasPlaceholder(one.Label) }); i >= 0 {
			rules = rules[i : i+1]
		}
		for _, value := range r.readEach(rules, slot, doc, end.Snapshot) {
			switch {
			case value == nil:
			case agreed != nil && !rule.Same(agreed, value):
				return nil
			default:
				agreed = value
			}
		}
		if agreed == nil {
			return nil
		}
		data = slot.Put(data, agreed)
	}
	if r.hasNewUnit(r.flow.Answer.Units) {
		return nil
	}
	return data
}

// readEach returns what each rule reads. A list that the flow has moved through is gathered from all its pages.
func (r *Run) readEach(rules []*rule.Rule, slot rule.Slot, doc *dom.Doc, page *browserfleet.Snapshot) (found []any) {
	if slot.Kind == shape.Array && r.flow.endsInRepeat() {
		return r.gather(rules, slot, doc)
	}
	for _, one := range rules {
		found = append(found, r.readRule(one, slot, doc, page))
	}
	return found
}

// read applies a rule with this run's vars. The reading is empty if the rule misses or is in doubt.
func (r *Run) read(general *rule.Rule, slot rule.Slot, doc *dom.Doc) rule.Reading {
	filled := general.Clone()
	filled.Label = r.values.fill(filled.Label)
	if filled.Compile(slot.Shape) != nil {
		return rule.Reading{}
	}
	reading := filled.Read(doc, slot.Shape)
	if reading.Doubt != "" || len(reading.Sources) == 0 {
		return rule.Reading{}
	}
	reading.Absorb() // into filled, which is a copy
	r.noteUnits(filled)
	return reading
}

// readRule returns what a rule reads, or nil if it misses or may have picked one of several.
func (r *Run) readRule(general *rule.Rule, slot rule.Slot, doc *dom.Doc, page *browserfleet.Snapshot) any {
	reading := r.read(general, slot, doc)
	if reading.Value == nil {
		return nil
	}
	prompt, source := r.request.prompt, reading.Sources[0]
	alone := !isOneOfSeveral(doc, source.Element)
	var sound bool
	switch family := general.Family(); {
	case slot.Kind == shape.Array:
		clickedToTheEnd := r.stretch != nil && r.stretch.grewByClick && r.stretch.ended
		sound = !r.purpose.mayJudge() && (clickedToTheEnd || !hasNextPage(page))
	case family == rule.Labelled && (hasPlaceholder(general.Label) || hasWord(prompt, general.Label)):
		sound = alone || strings.Count(strings.ToLower(doc.Text), strings.ToLower(r.values.fill(general.Label))) == 1
	case len(fmt.Sprint(reading.Value)) <= maxCommonValue:
		sound = alone && !r.purpose.mayJudge() && sharesWord(strings.Join([]string{general.CSS, general.Label, source.Text}, " "), prompt)
	default:
		sound = alone && !r.purpose.mayJudge() && family != rule.Structured && !isDated(general.Label)
	}
	if !sound {
		return nil
	}
	return reading.Value
}

// isOneOfSeveral reports whether an element lies in a record of a list: a row,
// or an element with a class, that has a sibling like it.
func isOneOfSeveral(doc *dom.Doc, element int) bool {
	for ; element != dom.Root; element = doc.Elements[element].Parent {
		n := doc.Elements[element].Node
		class := htmltree.Attr(n, "class")
		if n.Parent == nil || class == "" && !slices.Contains([]string{"tr", "li", "article"}, n.Data) {
			continue
		}
		for sibling := range n.Parent.ChildNodes() {
			if sibling != n && sibling.Type == n.Type && sibling.Data == n.Data && htmltree.Attr(sibling, "class") == class {
				return true
			}
		}
	}
	return false
}
