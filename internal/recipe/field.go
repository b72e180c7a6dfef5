package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/evidence/dom"
	"github.com/trawlfleet/trawl/internal/recipe/rule"
)

const (
	maxPool  = 48 // candidates kept for a field
	maxRules = 6  // in use, to cover a template's variants
	// witnesses is how many rules, each of another family, should read every page.
	witnesses = 2
)

// A fieldRecipe is the part of a field that reads pages, and that people see.
type fieldRecipe struct {
	// Rules must agree, where more than one finds a value.
	Rules []*rule.Rule `json:"rules,omitempty"`
	// Optional makes the value null if no rule finds one.
	Optional bool `json:"optional,omitempty"`
	// Unproven sends a page to the model if a rule does find one.
	Unproven bool `json:"unproven,omitempty"`
	// Model leaves the field to the model on every page.
	Model bool `json:"model,omitempty"`
}

// A field is one slot of a template's data, with the record of how rules have fared on it.
type field struct {
	fieldRecipe
	Pool []*candidate `json:"pool,omitempty"`

	Shown  history `json:"shown,omitempty"`  // the model gave a value that the page shows
	Unseen history `json:"unseen,omitempty"` // it gave one that the page does not show
	Absent history `json:"absent,omitempty"` // it gave none
}

// A candidate is a rule on trial. On a lesson in neither history, it found
// nothing, or had not yet been proposed.
type candidate struct {
	Rule  *rule.Rule `json:"rule"`
	Right history    `json:"right,omitempty"`
	Wrong history    `json:"wrong,omitempty"`
	InUse bool       `json:"in_use,omitempty"`
}

// isProven asks for agreement on a page that the rule was not derived from, and
// for more to outweigh each mistake, which may have been the model's.
func (c *candidate) isProven() bool {
	return c.Right.count() >= 1+max(len(c.Rule.Map), 1)+2*c.Wrong.count()
}

// compile leaves the pool for the next lesson: most copies of a book only read.
func (f *field) compile(slot rule.Slot) error {
	if f == nil || slices.Contains(f.Pool, nil) {
		return errors.New("is null")
	}
	for i, r := range f.Rules {
		if err := r.Compile(slot.Shape); err != nil {
			return fmt.Errorf("rules[%d]: %w", i, err)
		}
	}
	return nil
}

func (f *field) compilePool(slot rule.Slot) {
	f.Pool = slices.DeleteFunc(f.Pool, func(c *candidate) bool { return c.Rule.Compile(slot.Shape) != nil })
}

// read returns the value that the rules agree on. Its Doubt is set if they cannot be trusted.
func (f *field) read(doc *dom.Doc, slot rule.Slot) (agreed rule.Reading) {
	var doubt string
	var struck, undercut bool
	for _, r := range f.Rules {
		reading := r.Read(doc, slot.Shape)
		doubt, struck, undercut = cmp.Or(doubt, reading.Doubt), struck || reading.Struck, undercut || reading.Undercut
		switch {
		case reading.Value == nil:
			if r.Always {
				agreed.Doubt = "a rule that always holds found nothing"
			}
		case agreed.Value == nil:
			agreed.Value, agreed.Sources = reading.Value, reading.Sources
		case !rule.Same(agreed.Value, reading.Value):
			return rule.Reading{Doubt: "the rules disagree"}
		}
	}
	switch agreed.Undercut = undercut; {
	case agreed.Value != nil && f.Unproven:
		agreed.Doubt = "the rules are not proven yet"
	case agreed.Value != nil:
		agreed.Doubt = cmp.Or(doubt, agreed.Doubt)
	case struck:
		agreed.Doubt = "the value is crossed out"
	case !f.Optional:
		agreed.Doubt = cmp.Or(doubt, "no rule found a value")
	default:
		agreed.Doubt = doubt
	}
	return agreed
}

func (f *field) isJudged() bool { return isJudged(f.Unseen.count(), f.Shown.count()) }

// isJudged reports whether the model's values are mostly its own words.
func isJudged(unseen, shown int) bool { return unseen >= 2 && unseen > shown }

// recall keeps the record of only these lessons.
func (f *field) recall(lessons history) {
	f.Shown, f.Unseen, f.Absent = f.Shown&lessons, f.Unseen&lessons, f.Absent&lessons
	for _, c := range f.Pool {
		c.Right, c.Wrong = c.Right&lessons, c.Wrong&lessons
	}
}

// advance makes room for a lesson.
func (f *field) advance() {
	f.Shown, f.Unseen, f.Absent = f.Shown<<1, f.Unseen<<1, f.Absent<<1
	for _, c := range f.Pool {
		c.Right, c.Wrong = c.Right<<1, c.Wrong<<1
	}
}

// learn scores every candidate against the model's value, and adds new ones.
func (f *field) learn(doc *dom.Doc, slot rule.Slot, a answer) {
	if a.value != nil && !a.shown {
		f.Unseen |= 1 // which proves nothing about any rule
		return
	}
	known := map[string]bool{}
	for _, c := range f.Pool {
		known[c.Rule.Key()] = true
		switch reading := c.Rule.Read(doc, slot.Shape); {
		case reading.Value != nil && rule.Same(reading.Value, a.value):
			reading.Absorb()
			c.Right |= 1
		case a.value != nil && c.Rule.Learn(reading, a.value):
			c.Right |= 1
		case reading.Value != nil || reading.Unmapped != "":
			c.Wrong |= 1
		}
	}
	if a.value == nil {
		f.Absent |= 1
		return
	}
	f.Shown |= 1
	for _, r := range a.proposals {
		if !known[r.Key()] {
			f.Pool = append(f.Pool, &candidate{Rule: r.Clone(), Right: 1})
		}
	}
	f.prune()
}

// prune keeps the best of the pool, and some of the newest, which have had no chance yet.
func (f *field) prune() {
	slices.SortStableFunc(f.Pool, func(a, b *candidate) int {
		return cmp.Or(b.merit()-a.merit(), a.Rule.Frailty()-b.Rule.Frailty())
	})
	newcomers := 0
	for i, c := range f.Pool {
		if i >= maxPool*2/3 && (c.InUse || c.Right == 1 && c.Wrong == 0) && newcomers < maxPool/3 {
			f.Pool[maxPool*2/3+newcomers], f.Pool[i] = c, f.Pool[maxPool*2/3+newcomers]
			newcomers++
		}
	}
	f.Pool = f.Pool[:min(len(f.Pool), maxPool)]
}

func (c *candidate) merit() int { return 2*c.Right.count() - 3*c.Wrong.count() }

// choose puts the best rules to use, and reports whether they account for the lessons.
func (f *field) choose() (settled bool) {
	for _, c := range f.Pool {
		c.InUse = false
	}
	chosen := f.cover((*candidate).isProven)
	if f.Unproven = len(chosen) == 0; f.Unproven {
		chosen = f.cover(func(c *candidate) bool { return c.Wrong == 0 })
	}
	var right, wrong history
	f.Rules = nil
	for _, c := range chosen {
		r := c.Rule.Clone()
		r.Always = f.Shown&^(c.Right|c.Wrong) == 0
		f.Rules, right, wrong = append(f.Rules, r), right|c.Right, wrong|c.Wrong
	}
	// Where a rule found a value and the model none, one of them erred: the page did not lack it.
	f.Optional = f.Absent&^wrong != 0
	if f.Unproven {
		f.Unproven = len(chosen) > 0
		return f.Optional && f.Shown.count() <= 1 && minLessons*f.Unseen.count() <= f.Absent.count()
	}
	return 4*(f.Shown&^right|wrong).count() <= (f.Shown | f.Absent).count()
}

// cover picks rules until every lesson has its witnesses, or no more can be had.
func (f *field) cover(eligible func(*candidate) bool) (chosen []*candidate) {
	var covered [witnesses]history // covered[n] has more than n
	var families [rule.Positional + 1]history
	var wrong history
	for level := range covered {
		for len(chosen) < maxRules {
			var best *candidate
			var bestGain int
			for _, c := range f.Pool {
				fresh := c.Right &^ covered[level] &^ families[c.Rule.Family()]
				// A second opinion is not worth a rule that has erred, or that holds only at times.
				if c.InUse || !eligible(c) || level > 0 && (c.Wrong&^wrong != 0 || 2*c.Right.count() <= f.Shown.count()) {
					continue
				}
				gain := fresh.count() - 3*(c.Wrong&^wrong).count()
				if gain > bestGain || gain == bestGain && best != nil && c.Rule.Frailty() < best.Rule.Frailty() {
					best, bestGain = c, gain
				}
			}
			if best == nil {
				break
			}
			best.InUse, chosen, wrong = true, append(chosen, best), wrong|best.Wrong
			covered[1] |= covered[0] & best.Right
			covered[0] |= best.Right
			families[best.Rule.Family()] |= best.Right
		}
	}
	return chosen
}

// knowsAny reports whether an earlier page gave one of these rules too.
func (f *field) knowsAny(rules []*rule.Rule) bool {
	known := map[string]bool{}
	for _, c := range f.Pool {
		known[c.Rule.Key()] = true
	}
	return slices.ContainsFunc(rules, func(r *rule.Rule) bool { return known[r.Key()] })
}
