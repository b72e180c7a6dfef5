package relevance

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// How well a word fits a term. A whole word in the lightest field must outweigh
// a part of one in the heaviest.
const (
	exact   = 1
	plural  = 0.9
	partial = 0.4
)

// minStem keeps "is" from being the plural of "i", and "go" from finding "goat".
const minStem = 3

// A term is one word of a search.
type term struct {
	text     string
	forms    []string // what its singular and plural might be
	unspaced bool
}

func newTerm(text string) term {
	first, _ := utf8.DecodeRuneInString(text)
	t := term{text: text, forms: plurals(text), unspaced: isUnspaced(first)}
	for _, ending := range [...][2]string{{"s", ""}, {"es", ""}, {"ies", "y"}} {
		stem, _ := strings.CutSuffix(text, ending[0])
		if singular := stem + ending[1]; slices.Contains(plurals(singular), text) {
			t.forms = append(t.forms, singular)
		}
	}
	return t
}

func plurals(word string) []string {
	if utf8.RuneCountInString(word) < minStem {
		return nil
	}
	switch last := word[len(word)-1]; {
	case last == 'y':
		return []string{word + "s", word[:len(word)-1] + "ies"}
	case last == 's':
		return []string{word + "es"}
	case strings.IndexByte("xzho", last) >= 0:
		return []string{word + "s", word + "es"}
	}
	return []string{word + "s"}
}

func (t term) fit(word string) float64 {
	switch {
	case word == t.text:
		return exact
	case t.unspaced:
		return t.fitWithin(word)
	case slices.Contains(t.forms, word):
		return plural
	case utf8.RuneCountInString(t.text) >= minStem && strings.HasPrefix(word, t.text):
		return partial
	}
	return 0
}

// fitWithin is for scripts in which a "word" is a whole phrase. The term may be
// several words too, so half of its pairs of characters make a partial match.
func (t term) fitWithin(phrase string) float64 {
	if strings.Contains(phrase, t.text) {
		return exact
	}
	chars := []rune(t.text)
	found, pairs := 0, len(chars)-1
	for i := range pairs {
		if strings.Contains(phrase, string(chars[i:i+2])) {
			found++
		}
	}
	if found < 2 || 2*found < pairs {
		return 0
	}
	return partial * float64(found) / float64(pairs)
}
