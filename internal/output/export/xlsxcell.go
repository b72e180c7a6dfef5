package export

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

const (
	textFormat     = "@"
	dateFormat     = "yyyy-mm-dd"
	dateTimeFormat = "yyyy-mm-dd hh:mm:ss"

	maxDigits    = 15   // that Excel keeps of a number
	maxLinkBytes = 2079 // Excel takes a file with a longer link for damaged
	// maxLinks bounds a sheet's links. excelize holds them in memory, and goes through all of them to add one.
	maxLinks = 10_000
	// maxStyles leaves room below Excel's limit of about 200 number formats.
	maxStyles = 200

	cutMark = "… [cut at Excel's limit for a cell]"
)

// linkable matches what may become a link. Another scheme could start a program or open a file.
var linkable = regexp.MustCompile(`^(?i:https?://|mailto:)[^\s"<>\x00-\x1F]+$`)

// A cellStyle is how a cell looks. An empty format is Excel's General.
type cellStyle struct {
	format         string
	formatID       int // of a format that is built into Excel
	isBold, isLink bool
}

// convert returns a cell for a column of the sheet's last row. It never has a formula: excelize writes a string as a string.
func (b *workbook) convert(s *sheet, column int, c cell) (excelize.Cell, error) {
	value, format := typedValue(c)
	style := cellStyle{format: format, formatID: c.Original.FormatID}
	if text, isText := value.(string); isText {
		value = b.fit(text, s, column)
	}
	target := c.Original.Link
	if c.Kind == pageText {
		target = c.Text
	}
	switch {
	case len(target) > maxLinkBytes || !linkable.MatchString(target):
	case s.links == maxLinks:
		b.unlinked++
	default:
		s.links++
		style.isLink = true
		if err := b.book.SetCellHyperLink(s.stream.Sheet, cellName(column, s.rows), target, "External"); err != nil {
			return excelize.Cell{}, err
		}
	}
	if _, isKnown := b.styles[style]; !isKnown && len(b.styles) >= maxStyles && c.Original.Format != "" {
		value, style.format = c.Text, textFormat
	}
	id, err := b.style(style)
	return excelize.Cell{StyleID: id, Value: value}, err
}

// typedValue returns a number, a truth value or a time if the cell is one and Excel can hold it exactly, and else its text.
func typedValue(c cell) (value any, format string) {
	if value := c.Original.Value; value == "true" || value == "false" {
		return value == "true", ""
	}
	if n, err := strconv.ParseFloat(c.Original.Value, 64); err == nil && !math.IsInf(n, 0) && !math.IsNaN(n) {
		return n, c.Original.Format
	}
	switch c.Kind {
	case boolean:
		return c.Text == "true", ""
	case number:
		if n, ok := exactNumber(c.Text); ok {
			return n, numberFormat(n)
		}
	case pageText:
		// Excel's calendar starts in 1900, and is wrong until March.
		if t, err := time.Parse(time.DateOnly, c.Text); err == nil && t.Year() > 1900 {
			return t, dateFormat
		}
		if t, err := time.Parse("2006-01-02T15:04:05Z", c.Text); err == nil && t.Year() > 1900 {
			return t, dateTimeFormat
		}
	case ownText:
	}
	return c.Text, textFormat
}

// exactNumber refuses a number that Excel would round, such as an id of 19 digits.
func exactNumber(text string) (n float64, ok bool) {
	n, err := strconv.ParseFloat(text, 64)
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	digits := strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
	isLongID := len(digits) > maxDigits && !strings.Contains(mantissa, ".")
	return n, err == nil && !isLongID && (n != 0 || digits == "")
}

// numberFormat keeps a barcode from showing as 4.00638E+12.
func numberFormat(n float64) string {
	if size := math.Abs(n); size >= 1e11 && size < 1e15 && n == math.Trunc(n) {
		return "0"
	}
	return ""
}

// fit cuts a text that is too long for a cell, and marks the cut. Excel counts in UTF-16.
func (b *workbook) fit(text string, s *sheet, column int) string {
	if len(text) <= excelize.TotalCellChars {
		return text
	}
	units := utf16.Encode([]rune(text))
	if len(units) <= excelize.TotalCellChars {
		return text
	}
	b.cutCells++
	if b.cutCells == 1 {
		b.firstCutCell = s.stream.Sheet + "!" + cellName(column, s.rows)
	}
	return string(utf16.Decode(units[:excelize.TotalCellChars-len(cutMark)])) + cutMark
}

func (b *workbook) style(s cellStyle) (int, error) {
	if id, isKnown := b.styles[s]; isKnown {
		return id, nil
	}
	style := &excelize.Style{NumFmt: s.formatID}
	switch s.format {
	case "":
	case textFormat:
		style.NumFmt = 49
	default:
		style.CustomNumFmt = &s.format
	}
	switch {
	case s.isBold:
		style.Font = &excelize.Font{Bold: true}
	case s.isLink:
		style.Font = &excelize.Font{Color: "0563C1", Underline: "single"}
	}
	id, err := b.book.NewStyle(style)
	b.styles[s] = id
	return id, err
}
