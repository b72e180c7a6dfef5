// Package numberformat owns showing a number as a workbook's number format says.
package numberformat

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A number format is applied to each cell, and each @ in it repeats the cell's text.
const (
	MaxBytes = 1024
	MaxTexts = 4
)

// IsTooLong reports whether a format's code is over those limits.
func IsTooLong(code string) bool { return len(code) > MaxBytes || strings.Count(code, "@") > MaxTexts }

// A Format has a code, or else the id of one that is built into Excel. The zero Format is General.
type Format struct {
	ID   int
	Code string

	sections []string
}

// New returns the format that a style names by id. code is empty unless the workbook defines that id.
func New(id int, code string) Format {
	switch {
	case strings.EqualFold(code, "General"):
		return Format{}
	case code != "":
		return Format{Code: code, sections: SectionsOf(code)}
	}
	return Format{ID: id}
}

// formatLiteral matches the parts of a code in which a letter does not stand for a part of a date.
var formatLiteral = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)

// IsDate reports whether the format shows a day.
func (f Format) IsDate() bool {
	isBuiltIn := 14 <= f.ID && f.ID <= 17 || f.ID == 22 || f.isAsianDate()
	return isBuiltIn || strings.ContainsAny(formatLiteral.ReplaceAllString(f.Code, ""), "dDyY")
}

// isAsianDate reports whether the format is a date whose form differs from country to country.
func (f Format) isAsianDate() bool {
	return 27 <= f.ID && f.ID <= 31 || f.ID == 36 || 50 <= f.ID && f.ID <= 58
}

// Show returns a number as Excel shows it. A date that Excel shows as the reader's own system does is written like 2026-03-31.
func (w *Writer) Show(number float64, format Format) (string, error) {
	const shortDate, text = 14, 49
	switch {
	case format.isAsianDate():
		return w.write(number, styleKey{id: shortDate})
	case format.Code == "" && (format.ID == 0 || format.ID == text):
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64) // Excel keeps 15 digits
		return strconv.FormatFloat(rounded, 'f', -1, 64), nil
	}
	if sectioned, ok := ChooseSection(format.sections, number); ok {
		return w.Write(sectioned)
	}
	return w.write(number, styleKey{id: format.ID, code: format.Code})
}

// A Writer shows numbers by putting them into a cell of an empty workbook, which is excelize's only way to apply a format.
type Writer struct {
	book   *excelize.File
	styles map[styleKey]int
}

type styleKey struct {
	id   int
	code string
}

// Write shows a number by the section that was chosen for it.
func (w *Writer) Write(n Sectioned) (string, error) {
	if n.section == "" {
		return "", nil
	}
	return w.write(n.number, styleKey{code: n.section})
}

func (w *Writer) write(number float64, key styleKey) (text string, err error) {
	const sheet, cell = "Sheet1", "A1"
	if w.book == nil {
		w.book, w.styles = excelize.NewFile(excelize.Options{ShortDatePattern: "yyyy-mm-dd"}), map[styleKey]int{}
	}
	style, isKnown := w.styles[key]
	if !isKnown {
		definition := &excelize.Style{NumFmt: key.id}
		if key.code != "" {
			definition.CustomNumFmt = &key.code
		}
		style, err = w.book.NewStyle(definition)
		if err != nil {
			return "", err
		}
		w.styles[key] = style
	}
	if err := w.book.SetCellValue(sheet, cell, number); err != nil {
		return "", err
	}
	if err := w.book.SetCellStyle(sheet, cell, cell, style); err != nil {
		return "", err
	}
	return w.book.GetCellValue(sheet, cell)
}
