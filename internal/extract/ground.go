package extract

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/llm"
)

// maxNamed is how many of the values that were not found a model is told of.
const maxNamed = 200

// A derived is a leaf that the model has worked out from words that the page
// has. The mark stays with the leaf when the answers for a page's parts are merged.
type derived struct{ value any }

// MarshalJSON writes the leaf without its mark.
func (d derived) MarshalJSON() ([]byte, error) { return (*shape.Shape)(nil).Encode(d.value), nil }

// ground gives values that the page does not show one more chance. The first
// answer stands unless the second is at least as good.
func (r *reader) ground(ctx context.Context, req llm.Request, reply *llm.Reply, answer *envelope) (any, error) {
	first := r.markDerived(answer, r.isJudged)
	guesses := r.guesses(first)
	if len(guesses) == 0 {
		return first, nil
	}
	named := "/data" + strings.Join(guesses[:min(len(guesses), maxNamed)], ", /data")
	req = r.followUp(req, reply, fmt.Sprintf(
		"The page does not show the values at %s. Copy each as the page writes it, or make it null if the page lacks it. %s",
		named, strings.TrimSpace(derivedPrompt)))
	req.Schema = r.answerSchema(true)
	reply, err := r.complete(ctx, req)
	if err != nil {
		return nil, err
	}
	again, problem := r.check(reply)
	if problem != nil {
		return first, nil //nolint:nilerr // the first answer stands
	}
	second := r.markDerived(again, func(string) bool { return true })
	dropsProof := second == nil && len(r.finder.Report(r.shape, first).Evidence) > 0
	if dropsProof || len(r.guesses(second)) > len(guesses) {
		return first, nil
	}
	r.noteWithdrawn(first, guesses)
	return second, nil
}

// noteWithdrawn keeps the guesses of an answer that another has replaced.
func (r *reader) noteWithdrawn(value any, guesses []string) {
	_, guessed := evidence.Reject(r.shape, value, guesses)
	if r.withdrawn == nil {
		r.withdrawn = map[string]json.RawMessage{}
	}
	maps.Copy(r.withdrawn, guessed)
}

// isJudged reports whether a value is of a field that pages like this one do not spell out.
func (r *reader) isJudged(pointer string) bool {
	return slices.Contains(r.Judgment, "") || slices.Contains(r.Judgment, shape.Top(pointer))
}

// markDerived returns an answer's value, with a mark on each guess that is eligible and that a quote backs.
func (r *reader) markDerived(answer *envelope, eligible func(pointer string) bool) any {
	var derivations []evidence.Derivation
	if json.Unmarshal(answer.WorkedOut, &derivations) != nil {
		return answer.value
	}
	isDerived := r.finder.Derived(derivations)
	value := answer.value
	for leaf := range r.shape.Leaves(value) {
		if eligible(leaf.Pointer) && isDerived(leaf.Pointer) && r.isGuess(leaf) {
			value = shape.Replace(value, leaf.Pointer, derived{leaf.Value})
		}
	}
	return value
}

// guesses returns the pointers of the values that the page should show, and does not.
func (r *reader) guesses(value any) (pointers []string) {
	if _, isProse := value.(string); isProse && r.MayAct {
		return nil // an agent answers in its own words
	}
	for leaf := range r.shape.Leaves(value) {
		if r.isGuess(leaf) {
			pointers = append(pointers, leaf.Pointer)
		}
	}
	return pointers
}

func (r *reader) isGuess(leaf shape.Leaf) bool {
	_, isDerived := leaf.Value.(derived)
	return !leaf.Choice && !isDerived && len(r.finder.Find(leaf.Value)) == 0
}
