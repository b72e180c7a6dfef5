package browserfleet

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An option is one of those that a custom dropdown offers.
type option struct {
	name  string
	value string // what it stands for, if the markup says
	// ref is "" for one that a virtual list has not drawn. It is then at row.
	ref string
	row Row
	// area is the ref of the part of the list that scrolls, or "".
	area     string
	isTicked bool
}

// exactOptions returns the options that have wanted as their text, or else as their value.
func exactOptions(options []option, wanted string) []option {
	return firstMatches(options,
		func(o option) bool { return o.name == wanted },
		func(o option) bool { return fold(o.name) == fold(wanted) },
		func(o option) bool { return o.value == wanted && wanted != "" })
}

// matchOptions returns the options that match wanted in the strictest way that any does.
// A part of a word never matches, since "Ann Lee" is not "Ann Leeds".
func matchOptions(options []option, wanted string) []option {
	if exact := exactOptions(options, wanted); len(exact) > 0 {
		return exact
	}
	return firstMatches(options,
		func(o option) bool { return indexOfWords(fold(o.name), fold(wanted)) == 0 },
		func(o option) bool { return indexOfWords(fold(o.name), fold(wanted)) > 0 })
}

func firstMatches(options []option, tests ...func(option) bool) []option {
	for _, matches := range tests {
		if found := slices.DeleteFunc(slices.Clone(options), func(o option) bool { return !matches(o) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// indexOfWords returns where text has words, other than as a part of a longer word or number, or -1.
func indexOfWords(text, words string) int {
	for from := 0; words != ""; {
		i := strings.Index(text[from:], words)
		if i < 0 {
			break
		}
		if from += i; isWordEdge(text, from) && isWordEdge(text, from+len(words)) {
			return from
		}
		from++
	}
	return -1
}

func isWordEdge(text string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i:])
	hasNoSpaces := unicode.In(before, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	return !isWordRune(before) || !isWordRune(after) || hasNoSpaces
}

// listOptions names some options for a message. Those that resemble wanted come first.
func listOptions(options []option, wanted string) string {
	const most = 20
	var alike, others []string
	for _, o := range options {
		if strings.Contains(fold(o.name), fold(wanted)) {
			alike = append(alike, fmt.Sprintf("%.60q", o.name))
		} else {
			others = append(others, fmt.Sprintf("%.60q", o.name))
		}
	}
	names := slices.Concat(alike, others)
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}
