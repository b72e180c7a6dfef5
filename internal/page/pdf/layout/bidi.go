package layout

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

// A PDF has characters where they are seen. This file finds the order in which right-to-left text was typed,
// by turning round what the Unicode bidirectional algorithm has turned.

const firstHebrew = 0x0590

// IsRightToLeft reports whether r is a letter of a script such as Arabic or Hebrew.
func IsRightToLeft(r rune) bool {
	if r < firstHebrew {
		return false
	}
	class := classOf(r)
	return class == bidi.R || class == bidi.AL
}

// FromLeft returns typed text as it stands on a page, from left to right.
func FromLeft(text string) string {
	if !strings.ContainsFunc(text, IsRightToLeft) {
		return text
	}
	letters := lettersOf(text, Style{})
	reverseRuns(letters, isLeftToRight)
	slices.Reverse(letters)
	return stringOf(letters)
}

func classOf(r rune) bidi.Class {
	properties, _ := bidi.LookupRune(r)
	return properties.Class()
}

func isLeftToRight(r rune) bool { return classOf(r) == bidi.L }

// directionBalance returns by how many the right-to-left letters of a text outnumber the others.
func directionBalance(text string) int {
	var balance int
	for _, r := range text {
		if IsRightToLeft(r) {
			balance++
		} else if unicode.IsLetter(r) {
			balance--
		}
	}
	return balance
}

func reversed(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

// A letter is a character with the marks on it, which stay after it in any order.
type letter struct {
	base  rune
	marks string
	style Style
}

func lettersOf(text string, style Style) []letter {
	var letters []letter
	for _, r := range text {
		if len(letters) > 0 && unicode.Is(unicode.Mn, r) {
			letters[len(letters)-1].marks += string(r)
		} else {
			letters = append(letters, letter{base: r, style: style})
		}
	}
	return letters
}

func stringOf(letters []letter) string {
	var text strings.Builder
	for _, l := range letters {
		text.WriteRune(l.base)
		text.WriteString(l.marks)
	}
	return text.String()
}

// inReadingOrder is spansOf for a line that may have right-to-left text.
func (s *sheet) inReadingOrder(l *line) Text {
	var letters []letter
	var balance int
	for i, w := range l.words {
		word := lettersOf(w.Text, s.styleOf(l, w))
		if s.isMirrored {
			slices.Reverse(word)
		}
		if l.hasSpaceBefore(i) {
			letters = append(letters, letter{base: ' '})
		}
		letters = append(letters, word...)
		balance += directionBalance(w.Text)
	}
	// The letters now run as the page does. A line with none of the page's direction, or few, runs the other way.
	isRightToLeft := balance > 0 || s.isMirrored && slices.ContainsFunc(letters, func(l letter) bool { return IsRightToLeft(l.base) })
	if isRightToLeft != s.isMirrored {
		slices.Reverse(letters)
	}
	if isRightToLeft {
		reverseRuns(letters, isLeftToRight)
	} else {
		reverseRuns(letters, IsRightToLeft)
	}
	mendBrackets(letters)

	var spans Text
	for i, l := range letters {
		if l.base == ' ' && i+1 < len(letters) {
			spans.addGap(" ", letters[i+1].style)
		} else {
			spans.add(string(l.base)+l.marks, l.style)
		}
	}
	return spans
}

// reverseRuns turns round each run of letters that go against their line, and each number in right-to-left text.
func reverseRuns(letters []letter, isAgainst func(rune) bool) {
	isLineRightToLeft := isAgainst('a')
	for start := 0; start < len(letters); {
		end := start + 1
		switch first := letters[start].base; {
		case isAgainst(first) || isLineRightToLeft && unicode.IsDigit(first) && leadsToLatin(letters[start:]):
			end = start + runLength(letters[start:], isAgainst)
			slices.Reverse(letters[start:end])
			if !isLineRightToLeft {
				reverseRuns(letters[start:end], isLeftToRight)
			}
		case isLineRightToLeft && unicode.IsDigit(first):
			start, end = numberAround(letters, start)
			slices.Reverse(letters[start:end])
		}
		start = end
	}
}

// leadsToLatin reports whether the number with which letters start is beside left-to-right text, as in "Windows 11".
func leadsToLatin(letters []letter) bool {
	const longest = 24
	for _, l := range letters[:min(len(letters), longest)] {
		if unicode.IsLetter(l.base) {
			return isLeftToRight(l.base)
		}
		if !unicode.IsDigit(l.base) && !strings.ContainsRune(" .-", l.base) {
			return false
		}
	}
	return false
}

// runLength counts the letters up to the last that goes against the line, before one that goes with it.
func runLength(letters []letter, isAgainst func(rune) bool) int {
	length := 1
	for i, l := range letters {
		switch {
		case isAgainst(l.base), unicode.IsDigit(l.base) && i == length:
			length = i + 1
		case unicode.IsLetter(l.base):
			return length
		}
	}
	return length
}

// numberAround returns the ends of the number whose first digit is at an index, with its separators and a sign such as %.
func numberAround(letters []letter, index int) (start, end int) {
	isAt := func(i int, classes ...bidi.Class) bool {
		return i >= 0 && i < len(letters) && slices.Contains(classes, classOf(letters[i].base))
	}
	// After Arabic letters, digits count as Arabic ones, which neither a hyphen nor a sign joins.
	previous := index - 1
	for previous >= 0 && index-previous < 40 && !unicode.IsLetter(letters[previous].base) {
		previous--
	}
	isArabic := isAt(previous, bidi.AL) || isAt(index, bidi.AN)

	start, end = index, index
	for isAt(end, bidi.EN, bidi.AN) || (isAt(end, bidi.CS) || !isArabic && isAt(end, bidi.ES)) && isAt(end+1, bidi.EN, bidi.AN) {
		end++
	}
	if !isArabic && isAt(start-1, bidi.ET) {
		start--
	}
	if !isArabic && isAt(end, bidi.ET) {
		end++
	}
	return start, max(end, index+1)
}

// mendBrackets turns round the brackets that face the wrong way. Files differ in whether they name a mirrored bracket
// by its shape or by its meaning, so it goes by which side of it the space is on.
func mendBrackets(letters []letter) {
	const opening, closing = "([{", ")]}"
	isText := func(i int) bool {
		return i >= 0 && i < len(letters) && (unicode.IsLetter(letters[i].base) || unicode.IsDigit(letters[i].base))
	}
	for i, l := range letters {
		if kind := strings.IndexRune(closing, l.base); kind >= 0 && isText(i+1) && !isText(i-1) {
			letters[i].base = rune(opening[kind])
		}
		if kind := strings.IndexRune(opening, l.base); kind >= 0 && isText(i-1) && !isText(i+1) && !isClosedAtOnce(letters[i:]) {
			letters[i].base = rune(closing[kind])
		}
	}
}

func isClosedAtOnce(letters []letter) bool {
	return len(letters) > 1 && strings.ContainsRune(`)]}"'`, letters[1].base)
}
