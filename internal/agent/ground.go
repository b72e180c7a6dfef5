package agent

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxNamedGuesses is how many of the values that were not found the model is told of.
const maxNamedGuesses = 20

//go:embed guesses.txt
var guessesPrompt string

// A proof is the search for an answer's values in all that a run has seen.
type proof struct {
	shape   *shape.Shape
	value   any
	finders []*evidence.Finder

	evidence map[string]tasks.Evidence
	// missing has the pointers of the values that no page so far shows.
	missing []string
}

// lookIn searches one more page. A selector is kept only if it is of the run's last page.
func (p *proof) lookIn(seen *page.Page, isLast bool) {
	finder := evidence.NewFinder(dom.New(seen))
	p.finders = append(p.finders, finder)
	for pointer, found := range finder.Report(p.shape, p.value).Evidence {
		if !isLast {
			found.Selector = ""
		}
		if _, known := p.evidence[pointer]; !known {
			p.evidence[pointer] = found
		}
	}
	p.missing = slices.DeleteFunc(p.missing, func(pointer string) bool {
		_, found := p.evidence[pointer]
		return found
	})
}

// sortMissing parts the missing values into those that a real quote backs, and the guesses.
func (p *proof) sortMissing(workedOut json.RawMessage) (derived, guesses []string) {
	var derivations []evidence.Derivation
	_ = json.Unmarshal(workedOut, &derivations) // what is malformed backs nothing
	var tests []func(pointer string) bool
	for _, finder := range p.finders {
		tests = append(tests, finder.Derived(derivations))
	}
	for _, pointer := range p.missing {
		if slices.ContainsFunc(tests, func(isDerived func(string) bool) bool { return isDerived(pointer) }) {
			derived = append(derived, pointer)
		} else {
			guesses = append(guesses, pointer)
		}
	}
	return derived, guesses
}

// prove looks for an answer's values in the last page, which may be nil, and then
// in all else that the run has seen.
func (r *run) prove(data json.RawMessage, last *page.Page) *proof {
	p := &proof{shape: shape.Of(r.Schema.JSON()), evidence: map[string]tasks.Evidence{}}
	p.value, _ = shape.Decode(data) // it has passed the schema
	for leaf := range p.shape.Leaves(p.value) {
		if !leaf.Choice {
			p.missing = append(p.missing, leaf.Pointer)
		}
	}
	if last != nil {
		p.lookIn(last, true)
	}
	if earlier, err := r.sources.asPage(r.page.URL, &r.Keys.All); err == nil {
		p.lookIn(earlier, false)
	}
	// A flow's rules also read attributes, which no snapshot has.
	for _, source := range r.Flow.PassedSources() {
		if len(p.missing) == 0 {
			break
		}
		if passed, err := page.Parse(source); err == nil {
			p.lookIn(passed, false)
		}
	}
	return p
}

// ground puts an answer into the result, with its evidence. Typed data that has
// a guess in it is refused once, and after that the guess is made null.
func (r *run) ground(call *toolCall, last *page.Page) error {
	p := r.prove(call.Data, last)
	derived, guesses := p.sortMissing(call.WorkedOut)
	if len(r.Job.Schema) == 0 { // the agent answers in its own words
		derived, guesses = p.missing, nil
	}
	switch {
	case len(guesses) == 0:
	case call.replayed:
		r.Flow.Refuse("the flow's answer has values that no page shows, at " + namePointers(guesses))
		return fmt.Errorf("no page shows the values at %s", namePointers(guesses))
	case !r.toldOfGuesses:
		r.toldOfGuesses = true
		_, r.firstGuesses = evidence.Reject(p.shape, p.value, guesses)
		r.spareSteps++
		return fmt.Errorf(strings.TrimSpace(guessesPrompt), namePointers(guesses))
	}

	value, rejected := evidence.Reject(p.shape, p.value, guesses)
	r.result.Rejected = evidence.AddWithdrawn(rejected, r.firstGuesses, value)
	if value == nil && r.toldOfGuesses {
		return &ending{tasks.Errorf(tasks.CodeNotFound, "nothing that the agent has seen shows what was asked for")}
	}
	r.result.Data = call.Data
	if len(rejected) > 0 {
		r.result.Data = p.shape.Encode(value)
	}
	r.result.Evidence = p.evidence
	r.result.Ungrounded = derived
	return nil
}

func namePointers(pointers []string) string {
	named := "/data" + strings.Join(pointers[:min(len(pointers), maxNamedGuesses)], ", /data")
	if more := len(pointers) - maxNamedGuesses; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	return named
}
