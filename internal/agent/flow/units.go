package flow

import (
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A rule that was made for "950 Follower" would read "1,2 Mio. Follower" as 1.2. So a flow
// remembers the word after each number that it reads, and leaves any other word to the model.

const (
	// anyUnit stands for all words, where the numbers of a list are followed by free text.
	anyUnit = "*"
	// noUnit tells bare numbers from a flow without this record.
	noUnit = "-"
)

// noteUnits adds the words after the numbers that a rule has absorbed to those of the run.
func (r *Run) noteUnits(absorbed *rule.Rule) {
	for _, wording := range absorbed.Wordings {
		_, after, _ := strings.Cut(wording, "# ")
		word, _, _ := strings.Cut(after, " ")
		if strings.HasPrefix(word, anyUnit) {
			r.units[anyUnit] = true
		} else if unit := r.wordingOf(browserfleet.Line{Text: "0 " + word}); unit != "" {
			r.units[r.mark("unit", unit)] = true
		}
	}
	for _, field := range absorbed.Fields {
		r.noteUnits(field)
	}
}

// hasNewUnit reports whether a number that the run has read is followed by a word that the recording did not see there.
func (r *Run) hasNewUnit(recorded string) bool {
	known := parseMarks(recorded)
	if len(known) == 0 || known[anyUnit] {
		return false
	}
	for unit := range r.units {
		if !known[unit] {
			return true
		}
	}
	return false
}
