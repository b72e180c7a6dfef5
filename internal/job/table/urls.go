package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxListedSkips is how many rows without a URL are named one by one.
const maxListedSkips = 100

var (
	endComment  = regexp.MustCompile(`\s#(\s.*)?$`)
	errManyURLs = fmt.Errorf("there are more URLs than the limit of %d; split them into several jobs", tasks.MaxURLs)
	errSpace    = errors.New(`text follows the URL; write a space in a URL as %20, and put " # " before a comment`)
)

// A URLList is the start URLs of a file.
type URLList struct {
	// URLs are in the file's order and with any repeats, as [ParseURL] returns them.
	URLs []string
	// Notices are sentences for the user, such as the line of each row that has no URL.
	Notices []string
}

// ReadURLs returns the URLs in one column of a file, which is chosen as [Table.URLColumn] says.
// A row without a URL is passed over, but one whose URL is mistyped refuses the file.
func ReadURLs(r io.Reader, options Options, columnName string) (*URLList, error) {
	options.onlyURLs = true
	t, err := Read(r, options)
	if errors.Is(err, errNoRows) {
		return nil, ErrNoURLs
	}
	if err != nil {
		return nil, err
	}
	defer t.Close()
	column, err := t.findURLColumn(columnName)
	if err != nil {
		return nil, err
	}
	urls, err := t.collectURLs(column, columnName == "")
	if err != nil {
		return nil, err
	}
	return &URLList{URLs: urls, Notices: t.Notices}, nil
}

// collectURLs notes each row that has no URL. mayLookAround is set unless the user has named the column.
func (t *Table) collectURLs(column int, mayLookAround bool) (urls []string, err error) {
	var firstLack error
	lacking := 0
	for row, err := range t.Rows() {
		if err != nil {
			return nil, err
		}
		found, lack, err := t.urlsOf(row, column, mayLookAround)
		if err != nil {
			return nil, atLine(row.Line, err)
		}
		urls = append(urls, found...)
		if len(urls) > tasks.MaxURLs {
			return nil, atLine(row.Line, errManyURLs)
		}
		if lack == nil {
			continue
		}
		lacking++
		if lacking == 1 {
			firstLack = atLine(row.Line, lack)
		}
		if lacking <= maxListedSkips {
			t.notef("Line %d is skipped (no_url): %v.", row.Line, lack)
		}
	}
	if 2*lacking > t.Len {
		return nil, t.mostLackURLs(column, lacking, firstLack)
	}
	if lacking > maxListedSkips {
		t.notef("Another %d lines are skipped (no_url).", lacking-maxListedSkips)
	}
	return urls, nil
}

// urlsOf returns a row's URLs, or else why it lacks one. An error means that the row has a URL which cannot be used.
func (t *Table) urlsOf(row Row, column int, mayLookAround bool) (urls []string, lack, err error) {
	cells := []string{row.urlText(column)}
	switch {
	case t.isJSON:
		cells = jsonURLCells(row, column, mayLookAround)
	case t.isList && !row.isQuoted:
		cells[0], err = cleanLine(cells[0])
	case t.Header == nil && mayLookAround && holdsOnlyURLs(row.Cells):
		err = errSeveral
	}
	if err != nil {
		return nil, nil, err
	}
	for _, cell := range cells {
		url, err := ParseURL(cell)
		switch {
		case err == nil && t.isGarbled(cell):
			return nil, nil, unknownEncoding(cell)
		case err == nil:
			urls = append(urls, url)
		case isAttempt(cell) || errors.Is(err, errSeveral) || len(cells) > 1:
			return nil, nil, err
		default:
			return nil, err, nil
		}
	}
	return urls, nil, nil
}

// jsonURLCells returns at least one text. A field may be a list, a job has both url and urls, and
// objects from several sources may call the field by several names.
func jsonURLCells(row Row, column int, mayLookAround bool) (cells []string) {
	add := func(i int) {
		var list []string
		if json.Unmarshal(row.values[i], &list) == nil {
			cells = append(cells, list...)
		} else if row.Cells[i] != "" {
			cells = append(cells, row.Cells[i])
		}
	}
	add(column)
	for i, name := range row.columns {
		if i == column || !mayLookAround || len(row.values[i]) == 0 {
			continue
		}
		rank := rankName(name)
		isAbsent := len(row.values[column]) == 0
		if rank == named && (name == "urls" || isAbsent) || rank == synonym && isAbsent && cells == nil {
			add(i)
		}
	}
	if cells == nil {
		return []string{""}
	}
	return cells
}

// cleanLine returns the URL on a line of a plain list, where only quotes protect a space.
func cleanLine(line string) (string, error) {
	line = trim(line)
	if !strings.ContainsAny(line, " \t,;|") {
		return line, nil
	}
	line = strings.TrimRight(endComment.ReplaceAllString(line, ""), " \t,;")
	before, after, isSpaced := strings.Cut(line, " ")
	if isSpaced && isURL(before) && !hasScheme(strings.TrimSpace(after)) {
		return "", fmt.Errorf("%.80q: %w", line, errSpace)
	}
	return line, nil
}

// holdsOnlyURLs reports whether cells are several URLs on one line, and no row of a table.
func holdsOnlyURLs(cells []string) bool {
	return len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return !hasScheme(trim(cell)) })
}
