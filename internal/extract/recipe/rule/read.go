package rule

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// A Reading is what a rule made of a page.
type Reading struct {
	Value   any // nil if the rule missed
	Sources []Source

	// Doubt says why the value, or the lack of one, should not be trusted.
	Doubt string
	// Undercut is set when that is a new, lower price beside this one.
	Undercut bool
	// Lower holds the lower prices that stand beside the value.
	Lower []string
	// Struck is set when the rule missed because its text is crossed out.
	Struck bool
	// Unmapped is the text that the rule's Map lacks.
	Unmapped string
	// Strange says how the value's setting is new to the rule. The value is then
	// only a guess, which the model must confirm.
	Strange string

	wording  string // the new wording, if Strange is about one
	observed []observation
}

// A Source is the text that gave one leaf of a value.
type Source struct {
	Pointer string // the leaf's place within the value
	Element int
	Text    string
}

// An observation is something about a page that [Reading.Absorb] may keep.
type observation struct {
	rule    *Rule
	missed  bool
	point   string
	wording string
	column  *string
	isPrice bool
	cheaper []string
}

// Read applies a compiled rule for a value of shape s.
func (r *Rule) Read(doc *dom.Doc, s *shape.Shape) Reading { return r.readIn(doc, hit{}, s) }

func (r *Rule) readIn(doc *dom.Doc, scope hit, s *shape.Shape) Reading {
	rd := reader{doc: doc}
	rd.Value = rd.value(r, scope, s, "")
	return rd.Reading
}

type reader struct {
	doc *dom.Doc
	Reading
}

func (rd *reader) value(r *Rule, scope hit, s *shape.Shape, pointer string) any {
	if s.Kind != shape.Array {
		h := r.first(rd.doc, scope)
		rd.Struck = rd.Struck || h.struck
		return rd.leaf(r, scope, h, r.cut(h.text), s, pointer)
	}
	var items []any
	add := func(item any) {
		if !shape.IsEmpty(item) {
			items = append(items, item)
		}
	}
	next := func() string { return pointer + "/" + strconv.Itoa(len(items)) }
	slots := Slots(s.Item)
	for h := range r.find(rd.doc, scope, true) {
		switch {
		case r.Fields != nil:
			add(rd.record(r, h, slots, next()))
		case r.Split != "":
			for text := range strings.SplitSeq(r.cut(h.text), r.Split) {
				add(rd.leaf(r, h, h, text, s.Item, next()))
			}
		default:
			add(rd.leaf(r, h, h, r.cut(h.text), s.Item, next()))
		}
	}
	if items == nil {
		return nil
	}
	return items
}

// first returns the first hit with text. After a crossed-out one, only a
// neighbour will do: one further on belongs to something else.
func (r *Rule) first(doc *dom.Doc, scope hit) (struck hit) {
	for h := range r.find(doc, scope, false) {
		switch {
		case struck.struck && (h.end == 0 || h.first >= struck.end+nearby):
			return struck
		case h.text != "":
			return h
		case h.struck:
			struck = h
		}
	}
	return struck
}

// record returns nil for a match with none of the fields, such as a table's heading.
func (rd *reader) record(r *Rule, item hit, slots SlotList, pointer string) (record any) {
	var missed []Slot
	for _, slot := range slots {
		var value any
		if field := r.Fields[slot.Pointer]; field != nil {
			value = rd.value(field, item, slot.Shape, pointer+slot.Pointer)
			if value == nil {
				missed = append(missed, slot)
			}
		}
		record = slot.Put(record, value)
	}
	if shape.IsEmpty(record) {
		return nil
	}
	for _, slot := range missed {
		field := r.Fields[slot.Pointer]
		rd.observed = append(rd.observed, observation{rule: field, missed: true})
		if field.Always {
			rd.Doubt = fmt.Sprintf("a record lacks %s", slot.Pointer)
		}
	}
	return record
}

func (r *Rule) cut(text string) string {
	if r.After != "" {
		_, text, _ = strings.Cut(text, r.After)
	}
	if r.Before != "" {
		text, _, _ = strings.Cut(strings.TrimSpace(text), r.Before)
	}
	return text
}

func (rd *reader) leaf(r *Rule, scope, h hit, text string, s *shape.Shape, pointer string) any {
	text = strings.TrimFunc(text, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(r.Trim, c) })
	if text == "" {
		return nil
	}
	value := rd.parse(r, text, h, s)
	if value == nil {
		return nil
	}
	rd.Sources = append(rd.Sources, Source{pointer, h.element, text})
	rd.checkColumn(r, scope, h)
	if r.Map == nil && r.As == "" {
		rd.observe(r, scope, h, text, s != nil && s.Kind == shape.Number)
	}
	return value
}

func (rd *reader) parse(r *Rule, text string, h hit, s *shape.Shape) any {
	switch {
	case r.Map != nil:
		return rd.lookUp(r, text)
	case r.As == asURL:
		if url := rd.doc.Page.Resolve(text); url != "" {
			return url
		}
	case r.As == asDate:
		return r.date(text)
	case s == nil:
		return text
	case s.Kind == shape.Number:
		if exact, ok := h.json.(json.Number); ok {
			return json.Number(shape.Plain(exact))
		}
		if value, ok := rd.number(r, h, text); ok {
			return json.Number(value)
		}
	case s.Kind == shape.Boolean:
		if value, err := strconv.ParseBool(text); err == nil {
			return value
		}
	default:
		return text
	}
	return nil
}

func (rd *reader) lookUp(r *Rule, text string) any {
	if value, ok := r.Map[text]; ok {
		return value
	}
	key := wording(text)
	for known, value := range r.Map {
		if wording(known) == key {
			return value
		}
	}
	rd.Unmapped, rd.Doubt = text, fmt.Sprintf("%.60q is a new wording", text)
	return nil
}

// wording is the same for "3 in stock" and "12 in stock", but not for "0 in stock".
func wording(text string) string {
	var out strings.Builder
	from := 0
	for n := range literal.Numbers(text) {
		if n.Value != "0" && n.End-n.Start < len(text) {
			out.WriteString(text[from:n.Start] + "#")
			from = n.End
		}
	}
	return literal.Fold(out.String() + text[from:])
}

func (r *Rule) date(text string) any {
	for d := range literal.Dates(text) {
		iso := d.DayFirst
		if r.Order == monthFirst || r.Order == "" && iso == "" {
			iso = d.MonthFirst
		}
		// Without an order, 3/4/2020 could be either day.
		if iso != "" && (r.Order != "" || d.MonthFirst == "" || d.MonthFirst == iso) {
			return iso
		}
		break
	}
	return nil
}
