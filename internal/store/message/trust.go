package message

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// A Trust is what a result has to do with trust in recipes, which it names with their versions.
type Trust struct {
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

// Unaudited follows a job's results in the order of its record. For each recipe
// it keeps a T for every result that no audit has vouched for yet. The dispatcher
// and a reader of the record each have one, and so agree on what may be corrected.
// The zero value is ready for use.
type Unaudited[T any] struct{ byRecipe map[string]*unauditedRun[T] }

func (s *Unaudited[T]) of(recipe string) *unauditedRun[T] {
	if s.byRecipe == nil {
		s.byRecipe = map[string]*unauditedRun[T]{}
	}
	if s.byRecipe[recipe] == nil {
		s.byRecipe[recipe] = &unauditedRun[T]{}
	}
	return s.byRecipe[recipe]
}

// Add takes in the next result. It returns the results that will now never be
// corrected, and those that must be. This one may be among either.
func (s *Unaudited[T]) Add(trust *Trust, result T) (cleared, doubted []T) {
	if trust == nil {
		return []T{result}, nil
	}
	if trust.Retires != "" {
		doubted = s.Retire(trust.Retires)
	}
	if trust.Vouches != "" {
		cleared = s.of(trust.Vouches).clearUntil(trust.Fetched)
	}
	if trust.ReadBy == "" {
		return append(cleared, result), doubted
	}
	switch own := s.of(trust.ReadBy); {
	case trust.Fetched < own.clearedUntil:
		cleared = append(cleared, result)
	case own.retired:
		doubted = append(doubted, result)
	default:
		own.results = append(own.results, unauditedResult[T]{trust.Fetched, result})
	}
	return cleared, doubted
}

// Retire is Take for a recipe whose later results are in doubt too.
func (s *Unaudited[T]) Retire(recipe string) []T {
	s.of(recipe).retired = true
	return s.Take(recipe)
}

// Take removes a recipe's unaudited results, and returns them.
func (s *Unaudited[T]) Take(recipe string) []T {
	results := s.Results(recipe)
	s.of(recipe).results = nil
	return results
}

// Results returns a recipe's results that no audit has vouched for, in the order in which their pages were fetched.
func (s *Unaudited[T]) Results(recipe string) (results []T) {
	own := s.of(recipe).results
	slices.SortStableFunc(own, func(a, b unauditedResult[T]) int { return cmp.Compare(a.fetched, b.fetched) })
	for _, u := range own {
		results = append(results, u.result)
	}
	return results
}

// Recipes returns, in order, the recipes that have unaudited results.
func (s *Unaudited[T]) Recipes() (names []string) {
	for name, own := range s.byRecipe {
		if len(own.results) > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// A SavedRun is what an [Unaudited] has of one recipe, in a form that can be stored.
type SavedRun[T any] struct {
	Results      []T     `json:"results,omitempty"`
	Fetched      []int64 `json:"fetched,omitempty"` // for each result
	ClearedUntil int64   `json:"cleared_until,omitempty"`
	Retired      bool    `json:"retired,omitempty"`
}

// SaveUnaudited returns all that s has, by recipe, with each result converted.
func SaveUnaudited[T, Saved any](s *Unaudited[T], convert func(T) Saved) map[string]SavedRun[Saved] {
	saved := map[string]SavedRun[Saved]{}
	for recipe, own := range s.byRecipe {
		run := SavedRun[Saved]{ClearedUntil: own.clearedUntil, Retired: own.retired}
		for _, u := range own.results {
			run.Results, run.Fetched = append(run.Results, convert(u.result)), append(run.Fetched, u.fetched)
		}
		saved[recipe] = run
	}
	return saved
}

// LoadUnaudited is the reverse of [SaveUnaudited].
func LoadUnaudited[T, Saved any](saved map[string]SavedRun[Saved], convert func(Saved) T) (s Unaudited[T]) {
	for recipe, run := range saved {
		own := s.of(recipe)
		own.clearedUntil, own.retired = run.ClearedUntil, run.Retired
		for i, result := range run.Results {
			own.results = append(own.results, unauditedResult[T]{run.Fetched[i], convert(result)})
		}
	}
	return s
}

type unauditedRun[T any] struct {
	results      []unauditedResult[T]
	clearedUntil int64
	retired      bool
}

func (s *unauditedRun[T]) clearUntil(fetched int64) (cleared []T) {
	if s.retired {
		return nil
	}
	s.clearedUntil = max(s.clearedUntil, fetched)
	s.results = slices.DeleteFunc(s.results, func(u unauditedResult[T]) bool {
		if u.fetched < fetched {
			cleared = append(cleared, u.result)
		}
		return u.fetched < fetched
	})
	return cleared
}

type unauditedResult[T any] struct {
	fetched int64
	result  T
}

// MaxCorrections is how often one page's result can be replaced. The last time, a model reads it.
const MaxCorrections = 2

// CorrectionID returns the id of the task that replaces the result of the task id:
// the next number. A page's result can so be found from its URL, corrected or not.
func CorrectionID(id string) string {
	number, _ := strconv.ParseUint(id, 16, 64) // a page's id is in hexadecimal
	return fmt.Sprintf("%016x", number+1)
}

// RelatedIDs returns id, and then the ids that the same page may have in a job that has corrected it more or less often.
func RelatedIDs(id string) []string {
	ids := []string{id}
	number, err := strconv.ParseUint(id, 16, 64)
	for step := uint64(1); step <= MaxCorrections && err == nil; step++ {
		ids = append(ids, fmt.Sprintf("%016x", number+step), fmt.Sprintf("%016x", number-step))
	}
	return ids
}
