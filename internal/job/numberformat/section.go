package numberformat

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A number format has up to three sections for numbers, such as `0.0;(0.0);"none"` or `[>=1000]0,"k";0`. excelize ignores
// conditions and the section for zero, so that 50 becomes "0k". This file chooses the section, and has excelize apply only that.

var (
	formatSection   = regexp.MustCompile(`(?:"[^"]*"|\[[^\]]*\]|[\\_*].|[^;])*;`)
	formatCondition = regexp.MustCompile(`\[(<=|>=|<>|<|>|=)\s*(-?[\d.]+)\]`)
	// formatPadding matches placeholders that show a zero as blank, and the literal text in which they are none.
	formatPadding = regexp.MustCompile(`"[^"]*"|\\.|\?`)
)

// A Sectioned is a cell's number, with the one section of its format that shows it.
type Sectioned struct {
	number  float64
	section string
}

// SectionsOf returns a format's sections for numbers.
func SectionsOf(format string) (sections []string) {
	const most = 3
	for _, section := range formatSection.FindAllString(format+";", most) {
		if !strings.Contains(section, "@") {
			sections = append(sections, strings.TrimSuffix(section, ";"))
		}
	}
	return sections
}

// ChooseSection returns how a number is shown. ok is false if excelize chooses right by itself.
func ChooseSection(sections []string, number float64) (_ Sectioned, ok bool) {
	const withZero = 3
	hasConditions := false
	for i, section := range sections {
		condition := formatCondition.FindStringSubmatch(section)
		switch {
		case condition != nil:
			hasConditions = true
			bound, _ := strconv.ParseFloat(condition[2], 64) // a bad one counts as 0
			if !holds(number, condition[1], bound) {
				continue
			}
			if strings.HasPrefix(condition[1], "<") && condition[1] != "<>" && bound <= 0 {
				number = math.Abs(number) // a section for negative numbers writes its own sign
			}
			return Sectioned{number, strings.Replace(section, condition[0], "", 1)}, true
		case i == 0 && number > 0:
			return Sectioned{}, false
		case hasConditions && i == len(sections)-1:
			return Sectioned{number, section}, true
		case hasConditions && number < 0:
			return Sectioned{-number, section}, true
		case i == withZero-1 && number == 0:
			return Sectioned{0, withoutPadding(section)}, true
		}
	}
	return Sectioned{number, "General"}, hasConditions
}

func holds(number float64, operator string, bound float64) bool {
	return number < bound && strings.Contains(operator, "<") ||
		number > bound && strings.Contains(operator, ">") ||
		number == bound && strings.Contains(operator, "=")
}

func withoutPadding(section string) string {
	return formatPadding.ReplaceAllStringFunc(section, func(match string) string {
		if match == "?" {
			return ""
		}
		return match
	})
}
