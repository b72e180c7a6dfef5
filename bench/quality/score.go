package main

import (
	"strings"
	"unicode"
)

// A score compares extracted text with the truth.
type score struct{ precision, recall, f1 float64 }

func harmonicMean(a, b float64) float64 {
	if a+b == 0 {
		return 0
	}
	return 2 * a * b / (a + b)
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' })
}

func lowerWords(text string) []string { return words(strings.ToLower(text)) }

// shingles returns every run of four words. A shorter text is one run.
func shingles(text string) []string {
	const size = 4
	all := words(text)
	var runs []string
	for i := range min(len(all), max(len(all)-size+1, 1)) {
		runs = append(runs, strings.Join(all[i:min(i+size, len(all))], " "))
	}
	return runs
}

// compare scores got against want as multisets.
func compare(got, want []string) score {
	if len(got) == 0 && len(want) == 0 {
		return score{1, 1, 1}
	}
	left := map[string]int{}
	for _, token := range want {
		left[token]++
	}
	var shared float64
	for _, token := range got {
		if left[token] > 0 {
			left[token]--
			shared++
		}
	}
	precision, recall := shared/float64(max(len(got), 1)), shared/float64(max(len(want), 1))
	return score{precision, recall, harmonicMean(precision, recall)}
}

// meanOfPages averages each figure over the pages.
func meanOfPages(scores []score) (mean score) {
	for _, s := range scores {
		n := float64(len(scores))
		mean = score{mean.precision + s.precision/n, mean.recall + s.recall/n, mean.f1 + s.f1/n}
	}
	return mean
}

// f1OfMeans averages precision and recall, and takes F1 of the two means.
func f1OfMeans(scores []score) score {
	mean := meanOfPages(scores)
	mean.f1 = harmonicMean(mean.precision, mean.recall)
	return mean
}
