package table

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// sampleRows is how many rows are looked at to tell how a file is laid out.
const sampleRows = 200

var (
	// excelHint is how Excel lets a file name its delimiter.
	excelHint = regexp.MustCompile(`^(?i)"?sep=([,;|\t])"?[,;]*\n`)

	urlTail    = regexp.MustCompile(`[=?&]|\pL.*/|/.*\pL|/$|\.(html?|php|aspx?|jsp)$`)
	openValue  = regexp.MustCompile(`(/@|=)-?[\d.]+$`)
	wholeValue = regexp.MustCompile(`^-?\d+$`)
)

// findDelimiter returns the delimiter that gives the most of the first rows one width, or noDelimiter for a plain list.
// In a tie the comma loses, since it also stands in numbers and sentences.
func findDelimiter(text io.ReaderAt, start []byte) (rune, error) {
	if match := excelHint.FindSubmatch(start); match != nil {
		return rune(match[1][0]), nil
	}
	best, mostRows := noDelimiter, 0
	var doubt error
	for _, delimiter := range "\t;,|" {
		var sample []record
		for r, err := range csvRecords(text, delimiter) {
			if err != nil || len(sample) == sampleRows {
				break // if this is the delimiter, reading the file meets the error again
			}
			if !r.mayBeComment {
				sample = append(sample, r)
			}
		}
		rows, err := countTableRows(sample, delimiter)
		if rows > mostRows {
			best, mostRows, doubt = delimiter, rows, err
		}
	}
	return best, doubt
}

// countTableRows returns how many records have the commonest width, or 0 if the delimiter does not make a table of them.
// It also returns an error if the delimiter may as well be a part of the URLs in a list.
func countTableRows(sample []record, delimiter rune) (rows int, doubt error) {
	isSplit := func(r record) bool { return len(r.Cells) > 1 }
	first := slices.IndexFunc(sample, isSplit)
	if first < 0 {
		return 0, nil
	}
	titles, body := sample[:first], sample[first:]
	rowsByWidth, split := map[int]int{}, 0
	for _, r := range body {
		if isSplit(r) {
			split++
			rowsByWidth[len(r.Cells)]++
			rows = max(rows, rowsByWidth[len(r.Cells)])
		}
	}
	startsWithURL := func(r record) bool { return isURL(r.Cells[0]) || hasScheme(trim(r.Cells[0])) }
	switch {
	case namesURLs(body[0]) && !startsWithURL(body[0]):
		return rows + 1, nil
	case delimiter == '\t' && startsWithURL(body[0]):
		return rows, nil // no URL has a tab
	case 2*split <= len(body):
		return 0, nil
	case !startsWithURL(body[0]):
		return rows, nil
	case split < len(body), slices.ContainsFunc(titles, namesURLs), slices.ContainsFunc(titles, startsWithURL):
		return 0, nil
	case slices.ContainsFunc(body, looksSplit):
		return rows, nil
	case rows < len(body) || 2*count(body, looksWhole) >= len(body):
		return 0, nil
	}
	return rows, atLine(body[0].Line, fmt.Errorf(
		`the %q may be part of the URL or end it; add a first line that says which: "url" for a plain list, or "url%cname" for a table`,
		delimiter, delimiter))
}

// looksSplit reports whether r, which starts with a URL, could not be one URL.
func looksSplit(r record) bool {
	if !r.Quoted && strings.Contains(trim(r.Cells[0]), " ") {
		return false
	}
	endsInHost := !strings.ContainsAny(strings.Replace(r.Cells[0], "://", "", 1), "/?")
	isOwnCell := func(cell string) bool { return cell == "" || strings.Contains(cell, " ") || hasScheme(cell) }
	return r.Quoted || endsInHost || !strings.Contains(r.Cells[1], "=") && slices.ContainsFunc(r.Cells[1:], isOwnCell)
}

// looksWhole reports whether the cells of r read as the parts of one URL.
func looksWhole(r record) bool {
	return slices.ContainsFunc(r.Cells[1:], urlTail.MatchString) ||
		openValue.MatchString(r.Cells[0]) && (wholeValue.MatchString(r.Cells[1]) || strings.Contains(r.Cells[0], "/@"))
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
