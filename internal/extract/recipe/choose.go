package recipe

import (
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
)

const (
	// maxRules is the most rules in use for a field, which cover its template's variants.
	maxRules = 6

	// What a lesson read right, and one read wrong, weigh against a rule's frailty.
	rightWeight = 10
	wrongWeight = 30
	// sturdy is the frailty of a rule that goes by a name or a label, and cuts nothing.
	sturdy = 3
	// maxFrailty is more than that of any rule worth a trial.
	maxFrailty = 100
)

// choose puts the best candidates to use, and reports whether they account for the lessons.
func (f *field) choose() (settled bool) {
	for _, c := range f.Pool {
		c.InUse = false
	}
	p := &ruleSet{field: f}
	p.pickRules()
	if challenger := p.challenger(); challenger != nil {
		p.add(challenger)
		p.putOnTrial(0)
		f.Rules = p.rules
		return false
	}
	proven, unread := len(p.rules), f.Shown&^p.right|p.wrong
	// That no rule finds a value says little, if they have often missed one that was there.
	missed := (f.Shown &^ p.right).count()
	f.Optional = f.Absent&^p.wrong != 0 && !f.modelMayHaveErred() && (missed < 2 || 8*missed < f.Shown.count())
	// An optional value that has been seen in a new place must not pass for absent there.
	if f.Optional || proven == 0 {
		p.addWhileUseful(func(c *candidate) int {
			if c.Wrong&^p.right != 0 || c.Right&^p.right == 0 {
				return 0
			}
			return maxFrailty + rightWeight*(c.Right&^p.right).count()
		})
		p.putOnTrial(proven)
	}
	f.Rules = p.rules
	if proven == 0 {
		return f.Optional && minLessons*f.Unshown.count() <= f.Absent.count()
	}
	return 4*unread.count() <= (f.Shown | f.Absent).count()
}

// modelMayHaveErred reports whether the one page that lacked the value, by the
// model's word, had one by that of a rule which has otherwise always been right.
func (f *field) modelMayHaveErred() bool {
	alwaysFindsValue := func(c *candidate) bool { return c.Right == f.Shown && c.Wrong == f.Absent }
	return f.Absent.count() == 1 && slices.ContainsFunc(f.Pool, alwaysFindsValue)
}

// A ruleSet is the rules that have been chosen so far, with their record together.
type ruleSet struct {
	*field
	rules               []*rule.Rule
	right, twice, wrong history // twice has the lessons on which two rules were right
	byFamily            [rule.Positional + 1]history
}

// pickRules picks rules until every lesson is read, and then until each is read by
// two that work differently, as far as the pool allows.
func (p *ruleSet) pickRules() {
	p.addWhileUseful(func(c *candidate) int {
		if !c.isProven(p.right) || !p.isSafeAlone(c) {
			return 0
		}
		return rightWeight*(c.Right&^p.right).count() - wrongWeight*(c.Wrong&^p.wrong&^p.right).count()
	})
	p.addWhileUseful(func(c *candidate) int {
		if !c.isProven(0) || len(p.rules) == 0 || !p.isUsefulSecond(c) {
			return 0
		}
		return rightWeight * (c.Right &^ p.twice &^ p.byFamily[c.Rule.Family()]).count()
	})
}

// isSafeAlone reports whether c can be used without a second rule. Where the value is
// sometimes absent, a rule that goes by position needs a longer record.
func (p *ruleSet) isSafeAlone(c *candidate) bool {
	return p.Absent.count() <= c.Wrong.count() || c.Rule.IsAnchored() || c.Right.count() >= 2*minLessons && p.Absent.count() >= minLessons
}

// isUsefulSecond reports whether a second opinion is worth the calls that its mistakes
// will cost. Of many frail rules, one may have been right so far by luck alone, so
// a frail lead is checked even by a rule that has erred.
func (p *ruleSet) isUsefulSecond(c *candidate) bool {
	if !p.isSafeAlone(c) && !p.rules[0].Always {
		return false
	}
	isSturdy := c.Rule.Frailty() <= sturdy
	if c.Wrong&^p.wrong != 0 {
		return isSturdy && p.rules[0].Frailty() > 2*sturdy
	}
	return isSturdy || 2*c.Right.count() > p.Shown.count()
}

// challenger returns a rule as sturdy as the first chosen one that has been right about every
// value, and once found one that the model left out. More pages will tell who erred.
func (p *ruleSet) challenger() *candidate {
	for _, c := range p.Pool {
		if c.Right == p.Shown && c.Right != 0 && c.Wrong.count() == 1 && !c.isProven(0) &&
			(p.right != p.Shown || c.Rule.Frailty() <= p.rules[0].Frailty()) {
			return c
		}
	}
	return nil
}

func (p *ruleSet) putOnTrial(from int) {
	for _, r := range p.rules[from:] {
		r.Trial, r.Always, r.Fallback = true, false, false
	}
}

// addWhileUseful adds the candidate that brings the most, for as long as one brings more than its frailty.
func (p *ruleSet) addWhileUseful(brings func(*candidate) int) {
	for len(p.rules) < maxRules {
		var best *candidate
		var most int
		for _, c := range p.Pool {
			frailty := c.Rule.Frailty()
			if len(p.rules) == 0 {
				frailty = min(frailty, minLessons*rightWeight-1) // some pages offer nothing better
			}
			if gain := brings(c) - frailty; !c.InUse && gain > most {
				best, most = c, gain
			}
		}
		if best == nil {
			return
		}
		p.add(best)
	}
}

func (p *ruleSet) add(c *candidate) {
	r := c.Rule.Clone()
	r.Always, r.Fallback = p.Shown&^(c.Right|c.Wrong) == 0, c.Wrong&p.right != 0 && c.Right&^p.right != 0
	c.InUse, p.rules = true, append(p.rules, r)
	p.wrong |= c.Wrong &^ p.right
	p.twice |= c.Right & p.right
	p.right |= c.Right
	p.byFamily[r.Family()] |= c.Right
}
