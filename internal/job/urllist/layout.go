package urllist

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// sampleRows is how many rows are looked at to tell how a file is laid out.
const sampleRows = 200

// A sample is the start of a file, as one delimiter splits it.
type sample struct {
	delimiter byte
	preamble  []row // titles and the header
	data      []row // the rows from the first that has a URL
}

func takeSample(text string, delimiter byte) sample {
	s := sample{delimiter: delimiter}
	for r := range rows(text, delimiter) {
		if s.data != nil || slices.ContainsFunc(r.cells, isURL) {
			s.data = append(s.data, r)
		} else {
			s.preamble = append(s.preamble, r)
		}
		if len(s.preamble)+len(s.data) == sampleRows {
			break
		}
	}
	return s
}

// header returns the row of the preamble that best names a column of URLs, or
// else the first of the widest. Of equally good names the last wins, since a
// title may be "Links" too.
func (s sample) header() (header row, rank int) {
	for _, r := range s.preamble {
		best := unnamed
		for _, name := range r.cells {
			best = max(best, rankName(name))
		}
		// A title with a word such as "site" in it is not a table's header.
		if s.delimiter != '\n' && r.width() < 2 && best < synonym {
			continue
		}
		if best > rank || best == rank && (best >= synonym || r.width() > header.width()) {
			header, rank = r, best
		}
	}
	return header, rank
}

// The evidence that a delimiter separates cells, and is not a part of the URLs.
const (
	none     = iota
	doubtful // every row has as many, and nothing says what they are
	byShape
	byColumn // there are URLs after it
	byHeader // a row above has as many
	byName   // and calls one of them the URL
)

func (s sample) evidence() int {
	header, rank := s.header()
	if len(header.cells) > 1 && rank >= synonym {
		return byName
	}
	if len(s.data) == 0 {
		return none
	}
	first := s.data[0]
	split := !slices.ContainsFunc(s.data, func(r row) bool { return len(r.cells) < 2 })
	switch {
	case split && len(header.cells) == len(first.cells):
		return byHeader
	case !isURL(first.cells[0]) && !hasScheme(first.cells[0]):
		return byColumn
	case rank >= synonym:
		return none // the header names one column
	case slices.ContainsFunc(s.data, s.looksSplit) && (split || s.delimiter == '\t'):
		return byShape
	case split && s.isDoubtful():
		return doubtful
	}
	return none
}

// isDoubtful reports whether the rows, which all have the delimiter, are as
// regular as a table's, and most do not read as one URL.
func (s sample) isDoubtful() bool {
	whole := 0
	for _, r := range s.data {
		if len(r.cells) != len(s.data[0].cells) {
			return false
		}
		if looksWhole(r) {
			whole++
		}
	}
	return 2*whole < len(s.data)
}

// looksSplit reports whether r, which starts with a URL, could not be one URL.
func (s sample) looksSplit(r row) bool {
	if len(r.cells) < 2 || !r.quoted && strings.Contains(r.cells[0], " ") {
		return false
	}
	endsInHost := !strings.ContainsAny(strings.Replace(r.cells[0], "://", "", 1), "/?")
	return s.delimiter == '\t' || r.quoted || endsInHost || !strings.Contains(r.cells[1], "=") &&
		slices.ContainsFunc(r.cells[1:], func(cell string) bool { return cell == "" || strings.Contains(cell, " ") || hasScheme(cell) })
}

var (
	urlTail    = regexp.MustCompile(`[=?&]|\pL.*/|/.*\pL|/$|\.(html?|php|aspx?|jsp)$`)
	openValue  = regexp.MustCompile(`(/@|=)-?[\d.]+$`)
	wholeValue = regexp.MustCompile(`^-?\d+$`)
)

// looksWhole reports whether the cells of r read as the parts of one URL.
func looksWhole(r row) bool {
	return slices.ContainsFunc(r.cells[1:], urlTail.MatchString) ||
		openValue.MatchString(r.cells[0]) && (wholeValue.MatchString(r.cells[1]) || strings.Contains(r.cells[0], "/@"))
}

var excelHint = regexp.MustCompile(`^(?i)"?sep=([,;|\t])"?[,;]*\n`)

// findLayout returns the sample for the delimiter that text uses, which is a
// newline for a plain list.
func findLayout(text string) (sample, error) {
	if m := excelHint.FindStringSubmatch(text); m != nil {
		s := takeSample(text, m[1][0])
		s.preamble = slices.DeleteFunc(s.preamble, func(r row) bool { return r.line == 1 })
		return s, nil
	}
	best, strongest := takeSample(text, '\n'), none
	for _, delimiter := range []byte("\t;,|") {
		s := takeSample(text, delimiter)
		if evidence := s.evidence(); evidence > strongest {
			best, strongest = s, evidence
		}
	}
	if strongest == doubtful {
		return best, atLine(best.data[0].line, fmt.Errorf(
			`the %q may be part of the URL or end it; add a first line that says which: "url" for a plain list, or "url%cname" for a table`,
			best.delimiter, best.delimiter))
	}
	return best, nil
}
