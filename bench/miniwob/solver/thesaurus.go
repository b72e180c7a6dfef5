package solver

import (
	"cmp"
	"slices"
	"strings"
)

// A Thesaurus stands in for what a model knows of English. It has the words that are related to each word.
type Thesaurus map[string][]string

// ParseThesaurus reads the format of MyThes: a line "word|2", and then a line "(noun)|related|related" for each meaning.
func ParseThesaurus(data string) Thesaurus {
	t := Thesaurus{}
	var headword string
	for line := range strings.Lines(strings.ToLower(data)) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), "|")
		if !strings.HasPrefix(first, "(") {
			headword = first
			continue
		}
		for entry := range strings.SplitSeq(rest, "|") {
			if word, relation, _ := strings.Cut(entry, " ("); relation != "antonym)" {
				t[headword] = append(t[headword], word)
			}
		}
	}
	return t
}

// circle returns a word in the singular, and those that are related to it.
func (t Thesaurus) circle(word string) map[string]bool {
	word = strings.ToLower(word)
	circle := map[string]bool{}
	for _, form := range []string{word, strings.TrimSuffix(word, "s"), strings.Replace(word, "ies", "y", 1)} {
		circle[form] = true
		for _, related := range t[form] {
			circle[related] = true
		}
	}
	return circle
}

// likeness returns the share of the smaller of two words' circles that they have in common.
func (t Thesaurus) likeness(a, b string) float64 {
	first, second := t.circle(a), t.circle(b)
	shared := 0
	for word := range first {
		if second[word] {
			shared++
		}
	}
	return float64(shared) / float64(min(len(first), len(second)))
}

// closest returns a different one of the candidates for each word, giving the likest pairs the first choice.
func (t Thesaurus) closest(words, candidates []string) (chosen []string) {
	type pair struct {
		word, candidate string
		likeness        float64
	}
	var pairs []pair
	for _, word := range words {
		for _, candidate := range candidates {
			pairs = append(pairs, pair{word, candidate, t.likeness(word, candidate)})
		}
	}
	for len(pairs) > 0 {
		best := slices.MaxFunc(pairs, func(a, b pair) int { return cmp.Compare(a.likeness, b.likeness) })
		chosen = append(chosen, best.candidate)
		pairs = slices.DeleteFunc(pairs, func(p pair) bool { return p.word == best.word || p.candidate == best.candidate })
	}
	return chosen
}
