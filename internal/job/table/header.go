package table

import (
	"regexp"
	"slices"
	"strings"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 20

// figure matches a number, a date or a time, which few columns are named by.
var figure = regexp.MustCompile(`^[-+(]?\d[\d\s.,:/TZ%)+-]*$`)

// findHeader returns how many of a file's first records are titles, and whether the next is a header or already data.
func findHeader(sample []record) (titles int, hasHeader bool) {
	usual := usualFill(sample)
	for titles < min(maxTitleRows, len(sample)-1) && isTitle(sample[titles:], usual) {
		titles++
	}
	// A row that calls a column the URL is the header, even under a title that is as wide.
	for i := range min(len(sample), maxTitleRows) {
		if isData(sample[i:]) {
			break
		}
		isBetter := i > titles && !namesURLs(sample[titles]) || i < titles && usual == 1 && !namesURLs(sample[titles])
		if isBetter && namesColumnOfURLs(sample[i:]) {
			titles = i
		}
	}
	return titles, !isData(sample[titles:])
}

// usualFill returns how many cells the fuller rows have filled. It is 1 only for a table of one column.
func usualFill(sample []record) int {
	var fills []int
	for _, r := range sample {
		if n := r.filled(); n > 1 {
			fills = append(fills, n)
		}
	}
	if len(fills) == 0 {
		return 1
	}
	slices.Sort(fills)
	return fills[len(fills)/2]
}

// isTitle reports whether the first of at least two records stands above the table.
func isTitle(records []record, usual int) bool {
	r, next := records[0], records[1]
	standsApart := next.Line > r.Line+1
	switch {
	case isData(records):
		return false
	case usual == 1:
		isNextApart := len(records) > 2 && records[2].Line > next.Line+1
		return !isData(records[1:]) && (namesURLs(next) || !namesURLs(r) && standsApart && !isNextApart)
	case r.filled() == 1:
		return !namesColumnOfURLs(records) || !isData(records[1:])
	case namesURLs(r):
		return false
	case strings.HasSuffix(trim(r.Cells[0]), ":") && (standsApart || hasFigure(r) || r.filled() < usual):
		return true // as in "Exported:", "1 March"
	case r.filled() >= usual:
		return false
	}
	groupsColumns := 2*r.filled() <= next.filled() && !hasFigure(next) && !isData(records[1:])
	return standsApart || hasFigure(r) || groupsColumns
}

func hasFigure(r record) bool {
	return slices.ContainsFunc(r.Cells, func(cell string) bool { return figure.MatchString(trim(cell)) })
}

// isData reports whether the first record holds a URL, even a mistyped one. A name such as contact.email reads as a host,
// so one without a scheme counts only if it stands alone or has more URLs below it.
func isData(records []record) bool {
	r := records[0]
	for i, cell := range r.Cells {
		isAlone := len(r.Cells) == 1 || len(records) == 1
		if isAttempt(cell) || isURL(firstWord(cell)) && (isAlone || hasURLs(records[1:], i) && !namesURLs(r)) {
			return true
		}
	}
	return false
}

// findListStart returns the index of a plain list's first URL if up to three titles stand above it, and no header.
func findListStart(sample []record) (start int, ok bool) {
	const mostTitles = 3
	for i := 0; i < len(sample) && i <= mostTitles && !namesURLs(sample[i]); i++ {
		if isData(sample[i:]) {
			return i, true
		}
	}
	return 0, false
}

func firstWord(cell string) string {
	word, _, _ := strings.Cut(trim(cell), " ")
	return word
}

func hasURLs(records []record, column int) bool {
	return slices.ContainsFunc(records, func(r record) bool { return isURL(at(r.Cells, column)) })
}

// namesURLs reports whether a cell of r is a name such as url or website.
func namesURLs(r record) bool {
	return slices.ContainsFunc(r.Cells, func(cell string) bool { return rankName(cell) >= synonym })
}

// namesColumnOfURLs reports whether the first record has such a name, with URLs below it.
func namesColumnOfURLs(records []record) bool {
	for i, cell := range records[0].Cells {
		if rankName(cell) >= synonym && hasURLs(records[1:], i) {
			return true
		}
	}
	return false
}
