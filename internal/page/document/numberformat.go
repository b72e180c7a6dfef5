package document

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A number format has up to three sections for numbers, such as `0.0;(0.0);"none"` or `[>=1000]0,"k";0`. excelize ignores
// conditions and the section for zero, so that 50 becomes "0k". This file chooses the section, and has excelize apply only that.

var (
	formatSection   = regexp.MustCompile(`(?:"[^"]*"|\[[^\]]*\]|[\\_*].|[^;])*;`)
	formatCondition = regexp.MustCompile(`\[(<=|>=|<>|<|>|=)\s*(-?[\d.]+)\]`)
	// formatPadding matches placeholders that show a zero as blank, and the literal text in which they are none.
	formatPadding = regexp.MustCompile(`"[^"]*"|\\.|\?`)
)

// A sectionedNumber is a cell's number, with the one section of its format that shows it.
type sectionedNumber struct {
	number  float64
	section string
}

// sectionsOf returns a format's sections for numbers.
func sectionsOf(format string) (sections []string) {
	const most = 3
	for _, section := range formatSection.FindAllString(format+";", most) {
		if !strings.Contains(section, "@") {
			sections = append(sections, strings.TrimSuffix(section, ";"))
		}
	}
	return sections
}

// chooseSection returns how a number is shown. ok is false if excelize chooses right by itself.
func chooseSection(sections []string, number float64) (_ sectionedNumber, ok bool) {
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
			return sectionedNumber{number, strings.Replace(section, condition[0], "", 1)}, true
		case i == 0 && number > 0:
			return sectionedNumber{}, false
		case hasConditions && i == len(sections)-1:
			return sectionedNumber{number, section}, true
		case hasConditions && number < 0:
			return sectionedNumber{-number, section}, true
		case i == withZero-1 && number == 0:
			return sectionedNumber{0, withoutPadding(section)}, true
		}
	}
	return sectionedNumber{number, "General"}, hasConditions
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

// A sectionWriter shows numbers by putting them into a cell of an empty workbook, which is excelize's only way to apply a format.
type sectionWriter struct {
	book   *excelize.File
	styles map[string]int // by section
}

func (w *sectionWriter) write(n sectionedNumber) (text string, err error) {
	const sheet, cell = "Sheet1", "A1"
	if n.section == "" {
		return "", nil
	}
	if w.book == nil {
		w.book, w.styles = excelize.NewFile(), map[string]int{}
	}
	style, isKnown := w.styles[n.section]
	if !isKnown {
		style, err = w.book.NewStyle(&excelize.Style{CustomNumFmt: &n.section})
		if err != nil {
			return "", err
		}
		w.styles[n.section] = style
	}
	if err := w.book.SetCellValue(sheet, cell, n.number); err != nil {
		return "", err
	}
	if err := w.book.SetCellStyle(sheet, cell, cell, style); err != nil {
		return "", err
	}
	return w.book.GetCellValue(sheet, cell)
}
