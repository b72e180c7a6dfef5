package browserfleet

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// isSameText reports whether a field holds what was typed, apart from the way in which it writes that: in
// capitals, with the separators of a telephone number or a date, or as an amount like "$1,250.00".
func isSameText(typed, held string) bool {
	return slices.EqualFunc(linesOf(typed), linesOf(held), isSameLine)
}

// linesOf returns the lines of a text that are not blank, with single spaces.
func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

var (
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})([.,]\d+)?$`)
	hasFraction = regexp.MustCompile(`^\D*\d[\d\s]*[.,]\d+\D*$`)
	// amount matches a number with marks between its digits, and any unit around it.
	amount = regexp.MustCompile(`^[^\d.,−-]*([−-]?)[^\d.,]*(\d[\d.,'\s]*)\D*$`)
)

func isSameLine(typed, held string) bool {
	if strings.EqualFold(typed, held) {
		return true
	}
	if plainNumber.MatchString(typed) {
		want, _ := strconv.ParseFloat(strings.Replace(typed, ",", ".", 1), 64) // the pattern has checked it
		if slices.Contains(readingsOf(held), want) {
			return true
		}
		// Without its sign or its point it is another number, and so it is with a new one.
		if strings.ContainsAny(typed, "-.,") || hasFraction.MatchString(held) {
			return false
		}
	}
	return essenceOf(typed) != "" && essenceOf(typed) == essenceOf(held)
}

// readingsOf returns the numbers that an amount may mean: with a decimal point, and with a decimal comma.
func readingsOf(text string) (numbers []float64) {
	match := amount.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	digits := strings.NewReplacer("'", "", " ", "").Replace(match[2])
	if match[1] != "" {
		digits = "-" + digits
	}
	for _, marks := range []struct{ decimal, group string }{{".", ","}, {",", "."}} {
		whole, fraction, _ := strings.Cut(digits, marks.decimal)
		groups := strings.Split(whole, marks.group)
		isGrouped := len(groups) == 1 || len(groups[len(groups)-1]) == 3
		if number, err := strconv.ParseFloat(strings.Join(groups, "")+"."+fraction+"0", 64); err == nil && isGrouped {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// essenceOf returns the letters and digits of a text, in lower case.
func essenceOf(text string) string {
	return strings.Map(func(r rune) rune {
		if !isWordRune(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
