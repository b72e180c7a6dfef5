// Package rule owns the declarative rules that read one value from a page, and
// the proposing of rules that would have read a given value.
package rule

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// A Rule finds some text, trims it, and parses it as its field's type. For a
// list, every match is an item. Once compiled, it is safe for concurrent reading.
type Rule struct {
	// CSS selects the value's element. With Label it selects the label's, and
	// with JSON the script. Within a record, a rule with none of the three reads
	// the record's own element.
	CSS  string `json:"css,omitempty"`
	Attr string `json:"attr,omitempty"` // read in place of the element's text
	// State reads a control's label and state, as in "Add to cart: disabled", for Map.
	State bool `json:"state,omitempty"`
	// Piece reads just one of the element's text nodes: 1 is the first, -1 the last.
	Piece int `json:"piece,omitempty"`

	// Label is the text before the value, without its colon.
	Label  string `json:"label,omitempty"`
	Skip   int    `json:"skip,omitempty"`   // text nodes between the label and the value
	Extent string `json:"extent,omitempty"` // "line" or "block"; by default one text node

	// JSON is a path such as "Product/offers/price". It starts with a JSON-LD type,
	// or with "$" for other JSON or the record in hand. "*" is every item of an array.
	JSON string `json:"json,omitempty"`

	// Columns lists the headings that a table may have over the value. Without it, or with "*", any will do.
	Columns []string `json:"columns,omitempty"`

	// Struck reads crossed-out text, which is otherwise passed over.
	Struck bool `json:"struck,omitempty"`

	After  string `json:"after,omitempty"`  // keep what follows this, which must be there
	Before string `json:"before,omitempty"` // keep what precedes this, if it is there
	Split  string `json:"split,omitempty"`  // parts the items of a list
	Trim   string `json:"trim,omitempty"`   // characters to drop from both ends

	As      string         `json:"as,omitempty"`      // "url" or "date"
	Order   string         `json:"order,omitempty"`   // "dmy" or "mdy", for a date in digits
	Decimal string         `json:"decimal,omitempty"` // "." or ",", for a number such as 1.299
	Map     map[string]any `json:"map,omitempty"`     // from text, digits aside, to a boolean or an enum's member

	// Unscaled reads "1.6 million" as 1.6.
	Unscaled bool `json:"unscaled,omitempty"`
	// Wordings lists what may stand around a number, such as "from $ #". Without it, anything may.
	Wordings []string `json:"wordings,omitempty"`
	// Blank lists the wordings whose number is not the value, as in "back in # days".
	// BlankOnce has those of which the model has said so only once.
	Blank     []string `json:"blank,omitempty"`
	BlankOnce []string `json:"blank_once,omitempty"`

	// Fields reads each record of a list, by JSON pointer within the record.
	Fields map[string]*Rule `json:"fields,omitempty"`

	// Fallback is for a rule that counts only where those before it find nothing.
	Fallback bool `json:"fallback,omitempty"`
	// Trial is for a fallback that is not proven: what it finds is a reason to ask the model.
	Trial bool `json:"trial,omitempty"`
	// Always says that the rule has never missed, so that a miss is a warning.
	Always bool `json:"always,omitempty"`
	// Cheaper lists the elements near this price that are known to hold a lower
	// one. A lower one elsewhere suggests that this has become the old price.
	// Without the list, even an empty one, that is not checked.
	Cheaper []string `json:"cheaper_nearby,omitzero"`

	matcher cascadia.Matcher
	tag     atom.Atom // the tag of every element that matcher accepts, or 0 if that is unknown
	byName  bool
	path    []string
}

// The values of Extent, As and Order.
const (
	line, block          = "line", "block"
	asURL, asDate        = "url", "date"
	dayFirst, monthFirst = "dmy", "mdy"
)

var endsInName = regexp.MustCompile(`([.#][\w-]+|\]|\b(h1|del|s|time|address))$`)

var lastTag = regexp.MustCompile(`^(?:[^,]*[\s>+~])?([a-z][a-z0-9]*)(?:[.#][\w-]+|\[[^\],]*\]|:[\w-]+(?:\(\d+\))?)*$`)

// Compile checks that the rule can read a value of shape s, and readies it.
func (r *Rule) Compile(s *shape.Shape) error {
	if r != nil && r.CSS == "" && r.Label == "" && r.JSON == "" {
		return errors.New(`needs "css", "label" or "json"`)
	}
	return r.compile(s)
}

func (r *Rule) compile(s *shape.Shape) error {
	if r == nil {
		return errors.New(`must be a rule, such as {"css":"h1"}`)
	}
	if err := r.check(s); err != nil {
		return err
	}
	if r.CSS != "" {
		matcher, err := cascadia.ParseGroup(r.CSS)
		if err != nil {
			return fmt.Errorf("css: %q is not a selector: %w", r.CSS, err)
		}
		r.matcher, r.byName = matcher, endsInName.MatchString(r.CSS)
		if m := lastTag.FindStringSubmatch(r.CSS); m != nil {
			r.tag = atom.Lookup([]byte(m[1]))
		}
	}
	for text, value := range r.Map {
		if n, ok := value.(float64); ok { // as a stored rule decodes, but data never does
			r.Map[text] = json.Number(strconv.FormatFloat(n, 'f', -1, 64))
		}
	}
	if r.JSON != "" {
		r.path = shape.Split("/" + r.JSON)
	}
	slots := Slots(s.Items())
	for _, pointer := range slices.Sorted(maps.Keys(r.Fields)) {
		slot, err := slots.Find(pointer)
		if err == nil {
			err = r.Fields[pointer].compile(slot.Shape)
		}
		if err != nil {
			return fmt.Errorf("fields[%q]: %w", pointer, err)
		}
	}
	return nil
}

func (r *Rule) check(s *shape.Shape) error {
	for _, option := range [][]string{
		{"extent", r.Extent, line, block},
		{"as", r.As, asURL, asDate},
		{"order", r.Order, dayFirst, monthFirst},
		{"decimal", r.Decimal, ".", ","},
	} {
		if value := option[1]; value != "" && !slices.Contains(option[2:], value) {
			return fmt.Errorf("%s: is %q, and must be %q or %q", option[0], value, option[2], option[3])
		}
	}
	switch {
	case r.Label != "" && r.JSON != "":
		return errors.New(`has both "label" and "json"; make them two rules`)
	case (r.Attr != "" || r.Piece != 0) && (r.Label != "" || r.JSON != ""):
		return errors.New(`"attr" and "piece" go with "css" alone`)
	case r.State && (r.Map == nil || r.Attr != "" || r.Piece != 0 || r.Label != "" || r.JSON != ""):
		return errors.New(`"state" goes with "css" and "map" alone`)
	case r.Label == "" && (r.Skip != 0 || r.Extent != ""):
		return errors.New(`"skip" and "extent" need a "label"`)
	case r.Skip < 0:
		return errors.New("skip: must not be negative")
	case r.Split != "" && s.Kind != shape.Array:
		return errors.New("split: the field is not a list")
	case isRecords(s) && (len(r.Fields) == 0 || r.Label != ""):
		return errors.New(`the field is a list of records, so the rule needs "css" or "json" for each record, and "fields"`)
	case !isRecords(s) && len(r.Fields) > 0:
		return errors.New("fields: the field is not a list of records")
	}
	return nil
}

func isRecords(s *shape.Shape) bool { return s.Item != nil && len(s.Item.Fields) > 0 }

// Clone returns a copy that can be changed without changing r.
func (r *Rule) Clone() *Rule {
	c := *r
	c.Map, c.Fields, c.Cheaper = maps.Clone(r.Map), maps.Clone(r.Fields), slices.Clone(r.Cheaper)
	c.Wordings, c.Blank, c.BlankOnce = slices.Clone(r.Wordings), slices.Clone(r.Blank), slices.Clone(r.BlankOnce)
	c.Columns = slices.Clone(r.Columns)
	for pointer, field := range c.Fields {
		c.Fields[pointer] = field.Clone()
	}
	return &c
}

// Key is the same for rules that differ only in what [Reading.Absorb] adds.
func (r *Rule) Key() string {
	c := r.Clone()
	c.forget()
	key, _ := json.Marshal(c) // without its map, it holds only strings and integers
	return string(key)
}

func (r *Rule) forget() {
	r.Always, r.Cheaper, r.Decimal, r.Map = false, nil, "", nil
	r.Wordings, r.Blank, r.BlankOnce, r.Columns = nil, nil, nil, nil
	for _, field := range r.Fields {
		field.forget()
	}
}

// maxMap is the most texts that a learned Map holds. A field with more wordings needs judgment.
const maxMap = 12

// Absorb adds to its rule what a reading that proved right shows of the site's habits.
func (reading Reading) Absorb() {
	for _, o := range reading.observed {
		if o.missed {
			o.rule.Always = false
		}
		if o.column != nil {
			o.rule.absorbColumn(*o.column)
		}
		if o.wording != "" {
			o.rule.Wordings = withWording(o.rule.Wordings, o.wording)
		}
		if o.rule.Decimal == "" {
			o.rule.Decimal = o.point
		}
		if o.isPrice && o.rule.Cheaper == nil {
			o.rule.Cheaper = []string{}
		}
		for _, place := range o.cheaper {
			if !slices.Contains(o.rule.Cheaper, place) && len(o.rule.Cheaper) < maxCheaper {
				o.rule.Cheaper = append(o.rule.Cheaper, place)
			}
		}
	}
}

// A Family is a way of finding a value. Rules of different families seldom fail alike.
type Family int

// The families.
const (
	Structured Family = iota
	Labelled
	Attribute
	Named
	Positional
)

// Family returns the way in which the rule finds its value.
func (r *Rule) Family() Family {
	switch {
	case r.JSON != "":
		return Structured
	case r.Label != "":
		return Labelled
	case strings.Contains(r.CSS, ":nth-") || strings.HasPrefix(r.CSS, "body >"):
		return Positional
	case r.Attr != "" && r.As != asURL:
		return Attribute
	}
	return Named
}

// IsAnchored reports whether the rule goes by what the page calls the value. One
// that goes by place reads a neighbour when the value is left out.
func (r *Rule) IsAnchored() bool {
	if r.Label != "" || r.JSON != "" || r.Fields != nil {
		return r.Skip == 0
	}
	return strings.ContainsFunc(r.After, unicode.IsLetter) || r.Piece == 0 && r.selectsByName()
}

func (r *Rule) selectsByName() bool {
	if r.matcher != nil {
		return r.byName // which compile has worked out, since it is asked on every page
	}
	return endsInName.MatchString(r.CSS)
}

// Frailty guesses how likely the rule is to fail on another page. Zero is best.
func (r *Rule) Frailty() int {
	frailty := [...]int{Structured: 0, Labelled: 1, Attribute: 3, Named: 2, Positional: 8}[r.Family()]
	frailty += 4*r.Skip + strings.Count(r.CSS, " ")/2 + 2*strings.Count(r.CSS, ":nth-")
	for _, cut := range []string{r.After, r.Before} {
		if cut != "" {
			frailty += 5
		}
	}
	if r.Piece != 0 {
		frailty += max(r.Piece, 1)
	}
	if r.Extent == block || r.Label != "" && r.CSS != "" {
		frailty++
	}
	for _, field := range r.Fields {
		frailty += field.Frailty() / 2
	}
	return frailty
}
