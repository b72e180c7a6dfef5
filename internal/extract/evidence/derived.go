package evidence

import (
	"encoding/json"
	"maps"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// DerivationsSchema is the JSON Schema of a list of [Derivation] values, as a model writes it.
const DerivationsSchema = `{"type":"array","items":{"type":"object","properties":{"pointer":{"type":"string"},"quote":{"type":"string"}},` +
	`"required":["pointer","quote"],"additionalProperties":false}}`

// A Derivation is a model's statement that it worked a value out, as with a
// summary, a sum, or 12 from "a dozen".
type Derivation struct {
	// Pointer is the value's, or that of the list or object that directly holds it.
	// It may start at the model's reply, with "/data", or at the data.
	Pointer string `json:"pointer"`
	// Quote is words of the page from which the value follows.
	Quote string `json:"quote"`
}

// Derived returns a test of whether the value at a pointer into the data has a
// derivation whose quote the page really has.
func (f *Finder) Derived(derivations []Derivation) func(pointer string) bool {
	backed := map[string]bool{}
	for _, d := range derivations {
		if strings.ContainsFunc(d.Quote, isWordCharacter) && len(f.Find(d.Quote)) > 0 {
			backed[d.Pointer] = true
		}
	}
	covers := func(pointer string) bool { return backed[pointer] || backed["/data"+pointer] }
	return func(pointer string) bool {
		parent := pointer[:max(strings.LastIndexByte(pointer, '/'), 0)]
		// One quote cannot speak for every field of the data.
		return covers(pointer) || parent != "" && covers(parent)
	}
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Reject makes the leaves of a decoded value at some pointers null. It returns
// the value, and what stood at each pointer.
func Reject(s *shape.Shape, value any, pointers []string) (_ any, rejected map[string]json.RawMessage) {
	if len(pointers) == 0 {
		return value, nil
	}
	rejected = map[string]json.RawMessage{}
	for _, pointer := range pointers {
		rejected[pointer] = nil
	}
	for leaf := range s.Leaves(value) {
		if _, isRejected := rejected[leaf.Pointer]; isRejected {
			rejected[leaf.Pointer] = s.Encode(leaf.Value)
			value = shape.Replace(value, leaf.Pointer, nil)
		}
	}
	return value, rejected
}

// AddWithdrawn returns rejected with those of a model's earlier guesses in whose
// place its last answer, value, has a null.
func AddWithdrawn(rejected, earlier map[string]json.RawMessage, value any) map[string]json.RawMessage {
	all := maps.Clone(earlier)
	maps.DeleteFunc(all, func(pointer string, _ json.RawMessage) bool { return !shape.IsNullAt(value, pointer) })
	if len(all) == 0 {
		return rejected
	}
	maps.Copy(all, rejected)
	return all
}
