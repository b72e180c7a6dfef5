package approval

import (
	_ "embed"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Each line of these files is a language's code, a colon, and phrases with commas between them.
// They only add to what waits, so a wrong one costs a question.
var (
	//go:embed words/delete.txt
	deleteWords string
	//go:embed words/pay.txt
	payWords string
)

// phrases are in the form that [words] returns.
type phrases []string

func parsePhrases(file string) phrases {
	var all phrases
	for line := range strings.Lines(file) {
		_, list, _ := strings.Cut(line, ":")
		for phrase := range strings.SplitSeq(list, ",") {
			all = append(all, words(phrase))
		}
	}
	return all
}

// areIn reports whether text has one of the phrases, in any place, since many languages put the verb last.
func (p phrases) areIn(text string) bool {
	return slices.ContainsFunc(p, func(phrase string) bool {
		if strings.ContainsFunc(phrase, joinsWords) {
			return strings.Contains(text, phrase)
		}
		return strings.Contains(" "+text+" ", " "+phrase+" ")
	})
}

// joinsWords reports whether a letter is of a script that may put no space after a word.
func joinsWords(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hangul, unicode.Thai) }

// isBrief tells a link's label from a headline.
func isBrief(text string) bool {
	const mostWords, mostJoinedLetters = 4, 12
	letters := utf8.RuneCountInString(norm.NFC.String(text))
	if strings.ContainsFunc(text, joinsWords) && letters > mostJoinedLetters {
		return false
	}
	return len(strings.Fields(text)) <= mostWords
}
