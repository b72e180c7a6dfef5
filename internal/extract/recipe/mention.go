package recipe

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// After maxMentions uses of a field's name with no value, the name is taken to be just a word of the site's prose.
const maxMentions = 12

// unread returns the pointers, within the slot's records if it has them, for which f has no proven rule.
func (f *field) unread(slot rule.Slot) (pointers []string) {
	switch {
	case f == nil || f.Model || len(f.Mentions) >= maxMentions:
		return nil
	case !f.isRuled():
		return []string{slot.Pointer}
	}
	for _, inner := range rule.Slots(slot.Items()) {
		if inner.Pointer != "" && !slices.ContainsFunc(f.Rules, func(r *rule.Rule) bool { return r.Fields[inner.Pointer] != nil }) {
			pointers = append(pointers, inner.Pointer)
		}
	}
	return pointers
}

// mentions returns a hash for each place where the text has a field's name. It
// takes in the next word, so that "SKU AB45" is not "SKU unknown".
func (v *pageView) mentions(pointer string) (found []uint32) {
	if pointer == "" {
		return nil
	}
	if v.words == nil {
		v.words = literal.NewHaystack(v.Text)
	}
	names := shape.Split(pointer)
	isEdge := func(at int) bool { return at < len(v.Text) && v.Runs[v.RunAt(at)].Start == at }
	for span := range v.words.Find(names[len(names)-1], isEdge) {
		next := strings.TrimLeftFunc(v.Text[span.End:], literal.IsFiller)
		if end := strings.IndexFunc(next, literal.IsFiller); end >= 0 {
			next = next[:end]
		}
		if strings.ContainsFunc(next, unicode.IsDigit) {
			next = "0"
		}
		tag := v.Elements[v.Runs[v.RunAt(span.Start)].Element].Node.Data
		found = append(found, uint32(hash(0, pointer+" "+tag+" "+next)))
		if len(found) == 16*maxMentions {
			break
		}
	}
	return found
}

// noteMentions keeps the uses of a name that the model has read without finding a value.
func (f *field) noteMentions(slot rule.Slot, l *lesson) {
	given := map[string]bool{}
	value := l.answers[slot.Pointer].value
	records, _ := value.([]any)
	for _, inner := range rule.Slots(slot.Items()) {
		given[inner.Pointer] = slices.ContainsFunc(records, func(record any) bool { return inner.Get(record) != nil })
	}
	given[slot.Pointer] = value != nil
	for _, pointer := range f.unread(slot) {
		for _, m := range l.mentions(pointer) {
			if !given[pointer] && !slices.Contains(f.Mentions, m) && len(f.Mentions) < maxMentions {
				f.Mentions = append(f.Mentions, m)
			}
		}
	}
}

// newMention says which field that no rule reads the page has begun to name, if it has.
func (b *Book) newMention(t *template, v *pageView) string {
	for _, slot := range b.slots {
		f := t.Fields[slot.Pointer]
		for _, pointer := range f.unread(slot) {
			if slices.ContainsFunc(v.mentions(pointer), func(m uint32) bool { return !slices.Contains(f.Mentions, m) }) {
				return fmt.Sprintf("the page names %s, which no rule reads yet", pointer)
			}
		}
	}
	return ""
}
