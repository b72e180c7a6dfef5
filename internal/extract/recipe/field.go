package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
)

// maxPool is the most candidates that are kept for a field.
const maxPool = 48

// A fieldRecipe is the part of a field that reads pages, and that people see.
type fieldRecipe struct {
	// Rules must agree, where more than one finds a value.
	Rules []*rule.Rule `json:"rules,omitempty"`
	// Optional makes the value null if no rule finds one.
	Optional bool `json:"optional,omitempty"`
	// Digits expects text that is mostly digits, as a phone number is.
	Digits bool `json:"digits,omitempty"`
	// MaxLength is the most bytes that a text is expected to have. Zero is any number.
	MaxLength int `json:"max_length,omitempty"`
	// Model leaves the field to the model on every page.
	Model bool `json:"model,omitempty"`
}

// A field is one slot of a template's data, with the record of how rules have fared on it.
type field struct {
	fieldRecipe
	Pool []*candidate `json:"pool,omitempty"`

	Shown     history `json:"shown,omitempty"`  // the model gave a value that the page shows
	Unshown   history `json:"unseen,omitempty"` // the model gave a value that the page does not show
	Absent    history `json:"absent,omitempty"` // the model gave no value
	NotDigits history `json:"wordy,omitempty"`  // the value shown was not a text of digits

	Mentions []uint32 `json:"mentions,omitempty"` // uses of the field's name that came with no value
}

// A candidate is a rule on trial. On a lesson in neither history, it found
// nothing, or had not yet been proposed.
type candidate struct {
	Rule  *rule.Rule `json:"rule"`
	Right history    `json:"right,omitempty"`
	Wrong history    `json:"wrong,omitempty"`
	InUse bool       `json:"in_use,omitempty"`
	// Predicted has the values that a rule on a control's state has read rightly, without being told.
	Predicted []string `json:"foretold,omitempty"`
}

// isProven asks for agreement on a page that the rule was not derived from, and
// for more to outweigh each mistake, which may have been the model's. Mistakes on
// the excused lessons count for less: another rule will be asked first there.
func (c *candidate) isProven(excused history) bool {
	right := c.Right.count()
	// Any page has controls that never change, and that match a value for as long as it does not.
	if c.Rule.State && (len(c.Predicted) < 2 || c.Wrong != 0 || right < 2*minLessons) {
		return false
	}
	// A text that has stayed the same while the value changed says nothing of it.
	if c.Rule.Map != nil && !c.Rule.TellsApart() && c.Wrong != 0 {
		return false
	}
	return right >= 1+max(len(c.Rule.Map), 1)+2*(c.Wrong&^excused).count() && right > c.Wrong.count()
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
	var doubt, strange string
	var struck, undercut, isInText bool
	for _, r := range f.Rules {
		if (r.Fallback || r.Trial) && agreed.Value != nil {
			continue
		}
		reading := r.Read(doc, slot.Shape)
		if reading.Strange != "" {
			strange, reading = reading.Strange, rule.Reading{}
		}
		isInText = isInText || reading.Value != nil && r.JSON == "" && r.Attr == ""
		doubt, struck, undercut = cmp.Or(doubt, reading.Doubt), struck || reading.Struck, undercut || reading.Undercut
		agreed.Lower = append(agreed.Lower, reading.Lower...)
		switch {
		case reading.Value == nil:
			if r.Always {
				agreed.Doubt = "a rule that always holds found nothing"
			}
		case r.Trial:
			return rule.Reading{Value: reading.Value, Doubt: "the rule that found a value is not proven yet"}
		case agreed.Value == nil:
			agreed.Value, agreed.Sources = reading.Value, reading.Sources
		case !rule.Same(agreed.Value, reading.Value):
			return rule.Reading{Doubt: "the rules disagree"}
		}
	}
	// Another rule may know the setting. Hidden data cannot vouch for what a reader sees.
	if !isInText {
		doubt = cmp.Or(strange, doubt)
	}
	agreed.Undercut = undercut
	switch {
	case agreed.Value != nil:
		agreed.Doubt = cmp.Or(doubt, agreed.Doubt, f.anomaly(agreed.Value))
	case struck:
		agreed.Doubt = "the value is crossed out"
	case !f.Optional:
		agreed.Doubt = cmp.Or(doubt, "no rule found a value")
	default:
		agreed.Doubt = doubt
	}
	return agreed
}

// anomaly says how a text is unlike those that the field has held, if it is.
func (f *field) anomaly(value any) string {
	switch text, isText := value.(string); {
	case isText && f.Digits && digitShare(text) < 0.5:
		return "the value has words where digits were expected"
	case f.MaxLength > 0 && len(text) > f.MaxLength:
		return "the value is longer than expected"
	}
	return ""
}

// expect widens what anomaly allows, to take in a value that the page shows.
func (f *field) expect(value any) {
	text, isText := value.(string)
	if digitShare(text) < 0.7 {
		f.NotDigits |= 1
	}
	f.Digits = f.Shown&f.NotDigits == 0
	if isText {
		f.MaxLength = max(f.MaxLength, 3*len(text)+20)
	}
}

// digitShare returns how much of a text's letters and digits are digits.
func digitShare(text string) float64 {
	var digits, letters float64
	for _, c := range text {
		if unicode.IsDigit(c) {
			digits++
		} else if unicode.IsLetter(c) {
			letters++
		}
	}
	return digits / max(digits+letters, 1)
}

// isRuled reports whether the field is read by rules that are proven.
func (f *field) isRuled() bool {
	return f != nil && !f.Model && slices.ContainsFunc(f.Rules, func(r *rule.Rule) bool { return !r.Trial })
}

// hasPromisingState reports whether a control has changed with the field's value, and has never misled.
func (f *field) hasPromisingState() bool {
	return slices.ContainsFunc(f.Pool, func(c *candidate) bool { return c.Rule.State && c.Wrong == 0 && c.Rule.TellsApart() })
}

// isUnreadable reports whether a page has had a value, and no rule would notice the next.
func (f *field) isUnreadable() bool { return f.Shown != 0 && len(f.Rules) == 0 && f.Optional }

func (f *field) isJudged() bool { return isJudged(f.Unshown.count(), f.Shown.count()) }

// isJudged reports whether the model's values are mostly its own words.
func isJudged(unshown, shown int) bool { return unshown >= 2 && unshown > shown }

// keepOnly keeps the record of only these lessons.
func (f *field) keepOnly(lessons history) {
	f.Shown, f.Unshown, f.Absent = f.Shown&lessons, f.Unshown&lessons, f.Absent&lessons
	for _, c := range f.Pool {
		c.Right, c.Wrong = c.Right&lessons, c.Wrong&lessons
	}
}

// advance makes room for a lesson.
func (f *field) advance() {
	f.Shown, f.Unshown, f.Absent, f.NotDigits = f.Shown<<1, f.Unshown<<1, f.Absent<<1, f.NotDigits<<1
	for _, c := range f.Pool {
		c.Right, c.Wrong = c.Right<<1, c.Wrong<<1
	}
}

// learn scores every candidate against the model's value, and adds new ones.
func (f *field) learn(doc *dom.Doc, slot rule.Slot, a answer) {
	if a.value != nil && !a.shown {
		f.Unshown |= 1 // which proves nothing about any rule
		return
	}
	known := map[string]bool{}
	for _, c := range f.Pool {
		known[c.Rule.Key()] = true
		switch reading := c.Rule.Read(doc, slot.Shape); {
		case reading.Value != nil && rule.Same(reading.Value, a.value):
			reading.Absorb()
			c.Right |= 1
			if value := fmt.Sprint(a.value); c.Rule.State && !slices.Contains(c.Predicted, value) {
				c.Predicted = append(c.Predicted, value)
			}
		case a.value != nil && c.Rule.Learn(reading, a.value):
			c.Right |= 1
		case reading.Strange != "" && (a.value != nil || c.Rule.LearnBlank(reading)):
			// It would have held back, which is a miss and no mistake.
		case reading.Value != nil || reading.Unmapped != "":
			c.Wrong |= 1
		}
	}
	if a.value == nil {
		f.Absent |= 1
		return
	}
	f.Shown |= 1
	f.expect(a.value)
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

// knowsAny reports whether an earlier page gave one of these rules too.
func (f *field) knowsAny(rules []*rule.Rule) bool {
	known := map[string]bool{}
	for _, c := range f.Pool {
		known[c.Rule.Key()] = true
	}
	return slices.ContainsFunc(rules, func(r *rule.Rule) bool { return known[r.Key()] })
}
