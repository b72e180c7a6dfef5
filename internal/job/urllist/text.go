package urllist

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxTitleRows is how many rows may stand above the URLs when no header shows
// where the titles end.
const maxTitleRows = 3

func (l *list) readText(text string) error {
	s, err := findLayout(text)
	if err != nil {
		return err
	}
	start, header := s.start()
	add := l.addLine
	if s.delimiter != '\n' {
		add, err = l.tableReader(s, header)
		if err != nil {
			return err
		}
	}
	for r := range rows(text, s.delimiter) {
		// Files that were joined repeat their header.
		if r.line < start || slices.Equal(r.cells, header.cells) {
			continue
		}
		if err := add(r); err != nil {
			return atLine(r.line, err)
		}
	}
	return nil
}

// tableReader finds the column of URLs, and returns a function that reads a row.
func (l *list) tableReader(s sample, header row) (add func(row) error, err error) {
	var first row
	if len(s.data) > 0 {
		first = s.data[0]
	}
	columns := pickColumn(header.cells, s.typicalURLs())
	if i := slices.Index(header.cells, "url"); i >= 0 {
		columns = []int{i} // whatever the fields beside it are called, in Trawl's own output
	}
	switch {
	case len(columns) == 0:
		return func(r row) error { return l.addRow(r, header, 0) }, nil
	case len(columns) == 1:
		return func(r row) error { return l.addRow(r, header, columns[0]) }, nil
	case len(s.data) == 1 && header.cells == nil && len(columns) == first.width():
		return nil, atLine(first.line, errSeveral)
	default:
		return nil, atLine(max(first.line, header.line), fmt.Errorf(
			`columns %d and %d both hold URLs; name the one to read "url" in a header row`, columns[0]+1, columns[1]+1))
	}
}

// typicalURLs returns a URL from each column that has nearly the most of them,
// so that neither a gap in the first row nor a link in a note decides.
func (s sample) typicalURLs() []string {
	var urls []string
	counts, most := map[int]int{}, 0
	for _, r := range s.data {
		urls = append(urls, make([]string, max(0, len(r.cells)-len(urls)))...)
		for i, cell := range r.cells {
			if isURL(cell) {
				counts[i]++
				urls[i], most = cmp.Or(urls[i], cell), max(most, counts[i])
			}
		}
	}
	for i := range urls {
		if 2*counts[i] < most {
			urls[i] = ""
		}
	}
	return urls
}

// start returns the first line that must hold a URL. A row that might have been
// meant as one is never passed over as a title.
func (s sample) start() (line int, header row) {
	header, rank := s.header()
	if rank >= synonym || len(header.cells) > 1 && !slices.ContainsFunc(header.cells, attempt.MatchString) {
		return header.line + 1, header
	}
	for i, r := range s.preamble {
		if i == maxTitleRows || len(s.data) == 0 || slices.ContainsFunc(r.cells, attempt.MatchString) {
			return r.line, row{}
		}
	}
	if len(s.data) > 0 {
		line = s.data[0].line
	}
	return line, row{}
}

func (l *list) addRow(r, header row, column int) error {
	switch cell := cellAt(r.cells, column); {
	case cell == "":
		return fmt.Errorf("column %d has no URL; fill it in, or remove the row", column+1)
	case header.cells != nil && r.width() > len(header.cells):
		return fmt.Errorf("it has %d cells and the header has %d; put quotes around a cell that holds the delimiter",
			r.width(), len(header.cells))
	case header.cells == nil && holdsOnlyURLs(r):
		return errSeveral
	default:
		return l.add(cell)
	}
}

// holdsOnlyURLs reports whether a row is several URLs on one line, and no row of a table.
func holdsOnlyURLs(r row) bool {
	cells := r.cells[:r.width()]
	return len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return !hasScheme(cell) })
}

var endComment = regexp.MustCompile(`\s#(\s.*)?$`)

// addLine reads a line of a plain list, where only quotes protect a space.
func (l *list) addLine(r row) error {
	line := r.cells[0]
	if r.quoted || !strings.ContainsAny(line, " \t,;|") {
		return l.add(line)
	}
	line = strings.TrimRight(endComment.ReplaceAllString(line, ""), " \t,;")
	before, after, spaced := strings.Cut(line, " ")
	if spaced && isURL(before) && !hasScheme(strings.TrimSpace(after)) {
		return fmt.Errorf("%.80q: %w", line, errSpace)
	}
	return l.add(line)
}

var errSpace = errors.New(`text follows the URL; write a space in a URL as %20, and put " # " before a comment`)
