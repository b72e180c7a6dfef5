package store

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// standingHeader holds a result's [Standing] as JSON.
const standingHeader = "Trawl-Standing"

// A Standing is what a result has to do with trust in recipes, which it names with their versions.
type Standing struct {
	// Fetched is when the result's page was, in Unix milliseconds: for an audit the
	// earliest that it can have been served, and for a recipe's result the latest.
	Fetched int64 `json:"fetched"`
	// ReadBy is the recipe that read or skipped the page, with no model to check it.
	ReadBy string `json:"read_by,omitempty"`
	// Kept is set if the log has that page, for an audit.
	Kept bool `json:"kept,omitempty"`
	// Vouches is the recipe that passed an audit on the page, which clears what it read before.
	Vouches string `json:"vouches,omitempty"`
	// Retires is the recipe that the page showed to be wrong.
	Retires string `json:"retires,omitempty"`
}

// standingOf returns nil for a result that has nothing to do with any recipe.
func standingOf(header nats.Header) (s *Standing) {
	if text := header.Get(standingHeader); text == "" || json.Unmarshal([]byte(text), &s) != nil {
		return nil
	}
	return s
}

// ReadBy reports that a recipe has read or skipped the task's page.
func (w *Work) ReadBy(recipe string) { w.standing.ReadBy = recipe }

// keptPages is how many of a job's first pages are kept if a recipe reads them.
// A small job's last audit then costs its site no request.
const keptPages = 50

// keepsPage reports whether the task's page is to be stored for an audit.
func (w *Work) keepsPage() bool {
	return w.standing.ReadBy != "" && w.Position < keptPages && w.Page != nil && !w.IsHandedOff()
}

// Vouch reports that a recipe has passed an audit on the task's page.
func (w *Work) Vouch(recipe string) {
	// A job that is reading pages again has doubts that a later audit must not lift.
	if !w.IsReread() {
		w.standing.Vouches = recipe
	}
}

// Retire reports a recipe that has gone out of use. The pages that it has read
// since its last passed audit are read again, and so are any that it yet reads.
func (w *Work) Retire(d tasks.Doubt) {
	w.step.Doubt, w.standing.Retires = &d, d.Recipe
}

// Suspect ends an audit with a doubt of a recipe that is still in use. The pages
// that it has read since its last passed audit are read again.
func (w *Work) Suspect(d tasks.Doubt) { w.step.Doubt = &d }

// EndAudit ends an audit after which no other is needed.
func (w *Work) EndAudit() { w.standing.Vouches = w.Audits }

// finalStanding returns the standing of the task's result, which is nil if that has none.
func (w *Work) finalStanding() *Standing {
	standing := w.standing
	if standing == (Standing{}) {
		return nil
	}
	standing.Fetched = w.Fetched.UnixMilli()
	if standing.ReadBy != "" {
		standing.Fetched = w.servedBy().UnixMilli()
		standing.Kept = w.keepsPage()
	}
	return &standing
}

// An AuditEnd says how the audit of a recipe's last stretch went.
type AuditEnd struct {
	// Settled is set if no further audit is needed.
	Settled bool `json:"settled,omitempty"`
	// Retires is the recipe that the audit has put out of use, if any.
	Retires string `json:"retires,omitempty"`
	// Failure is why the page could not be fetched or read, if it could not.
	Failure *tasks.Error `json:"failure,omitempty"`
	Usage   tasks.Usage  `json:"usage,omitzero"`
}

// Stretches follows a job's results in the order of its record. For each recipe
// it keeps a T for every result that no audit has vouched for yet. The dispatcher
// and a reader of the record each have one, and so agree on what may be corrected.
// The zero value is ready for use.
type Stretches[T any] struct{ byRecipe map[string]*stretch[T] }

type stretch[T any] struct {
	results      []unaudited[T]
	clearedUntil int64
	retired      bool
}

type unaudited[T any] struct {
	fetched int64
	result  T
}

func (s *Stretches[T]) of(recipe string) *stretch[T] {
	if s.byRecipe == nil {
		s.byRecipe = map[string]*stretch[T]{}
	}
	if s.byRecipe[recipe] == nil {
		s.byRecipe[recipe] = &stretch[T]{}
	}
	return s.byRecipe[recipe]
}

// Add takes in the next result. It returns the results that will now never be
// corrected, and those that must be. This one may be among either.
func (s *Stretches[T]) Add(standing *Standing, result T) (cleared, doubted []T) {
	if standing == nil {
		return []T{result}, nil
	}
	if standing.Retires != "" {
		doubted = s.Retire(standing.Retires)
	}
	if standing.Vouches != "" {
		cleared = s.of(standing.Vouches).clearUntil(standing.Fetched)
	}
	if standing.ReadBy == "" {
		return append(cleared, result), doubted
	}
	switch own := s.of(standing.ReadBy); {
	case standing.Fetched < own.clearedUntil:
		cleared = append(cleared, result)
	case own.retired:
		doubted = append(doubted, result)
	default:
		own.results = append(own.results, unaudited[T]{standing.Fetched, result})
	}
	return cleared, doubted
}

func (s *stretch[T]) clearUntil(fetched int64) (cleared []T) {
	if s.retired {
		return nil
	}
	s.clearedUntil = max(s.clearedUntil, fetched)
	s.results = slices.DeleteFunc(s.results, func(u unaudited[T]) bool {
		if u.fetched < fetched {
			cleared = append(cleared, u.result)
		}
		return u.fetched < fetched
	})
	return cleared
}

// Retire is Take for a recipe whose later results are in doubt too.
func (s *Stretches[T]) Retire(recipe string) []T {
	s.of(recipe).retired = true
	return s.Take(recipe)
}

// Take removes a recipe's unaudited results, and returns them.
func (s *Stretches[T]) Take(recipe string) []T {
	results := s.Unaudited(recipe)
	s.of(recipe).results = nil
	return results
}

// Unaudited returns a recipe's results that no audit has vouched for, in the order in which their pages were fetched.
func (s *Stretches[T]) Unaudited(recipe string) (results []T) {
	own := s.of(recipe).results
	slices.SortStableFunc(own, func(a, b unaudited[T]) int { return cmp.Compare(a.fetched, b.fetched) })
	for _, u := range own {
		results = append(results, u.result)
	}
	return results
}

// Recipes returns, in order, the recipes that have unaudited results.
func (s *Stretches[T]) Recipes() (names []string) {
	for name, own := range s.byRecipe {
		if len(own.results) > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
