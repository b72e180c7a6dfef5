package action

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// PartBytes is how much one read returns.
const PartBytes = 12_000

// A Reader reads all of a page, with the rows that its virtual areas have not drawn.
// It scrolls through each area once, so the page must not change while it is in use.
type Reader struct {
	Browser Browser
	// Mask, if set, takes secrets out of a row before anything is made of it.
	Mask func(string) string

	scans map[string]*browserfleet.Scan // by the area's ref
}

// A Reading is what one read has found.
type Reading struct {
	// Summary says what was read, and Text is that. Text is "" if nothing matches.
	Summary, Text string
	// Rows counts the rows of virtual areas that have the query as whole words. The first of them has been scrolled into view.
	Rows int
}

// Read returns a part of the page, counted from 1, or of its lines that match a query.
func (r *Reader) Read(ctx context.Context, page *browserfleet.Snapshot, query string, part int) (Reading, error) {
	lines, notes, err := r.lines(ctx, page)
	if err != nil {
		return Reading{}, err
	}
	reading, err := Excerpt("the page", lines, query, part, false)
	if err != nil {
		return Reading{}, err
	}
	reading.Summary = strings.Join(append([]string{reading.Summary}, notes...), " ")
	if query == "" || part > 1 {
		return reading, nil
	}
	reading.Rows, err = r.showFirstMatch(ctx, page, query)
	if reading.Rows > 0 {
		reading.Summary += " The first row that has it is now in view."
	}
	return reading, err
}

// Scanned returns the text of an area that has been scrolled through, or "".
func (r *Reader) Scanned(area string) string {
	var text strings.Builder
	if scan := r.scans[area]; scan != nil {
		for _, row := range scan.Rows {
			text.WriteString(row.Text + "\n")
		}
	}
	return text.String()
}

// lines returns the page's lines, in which all rows of each virtual area stand for those that are drawn.
func (r *Reader) lines(ctx context.Context, page *browserfleet.Snapshot) (lines, notes []string, err error) {
	for _, line := range page.JoinedLines() {
		isHeader := line.Cell != nil && line.Cell.IsHeader
		if line.PartOf == "" || isHeader {
			lines = append(lines, line.WithHref())
		}
		if line.Part == nil {
			if line.Content != "" {
				lines = append(lines, strings.Split(line.Content, "\n")...)
			}
			continue
		}
		scan, err := r.scan(ctx, line.Part.Area)
		if err != nil {
			return nil, nil, err
		}
		isEditor := line.Element != nil && line.Element.Role != "scrollable"
		for _, row := range scan.Rows {
			if isEditor {
				lines = append(lines, row.Text)
			} else {
				lines = append(lines, fmt.Sprintf("row %d: %s", row.Number, row.Text))
			}
		}
		if !scan.IsWhole || len(scan.Rows) < line.Part.Total && !line.Part.IsEstimate {
			const note = "Scrolling reached only %d rows of a longer list; use its filter or its other pages."
			notes = append(notes, fmt.Sprintf(note, len(scan.Rows)))
		}
	}
	return lines, notes, nil
}

func (r *Reader) scan(ctx context.Context, area string) (*browserfleet.Scan, error) {
	if scan := r.scans[area]; scan != nil {
		return scan, nil
	}
	scan, err := r.Browser.ReadArea(ctx, area)
	if err != nil {
		return nil, err
	}
	for i := 0; r.Mask != nil && i < len(scan.Rows); i++ {
		scan.Rows[i].Text = r.Mask(scan.Rows[i].Text)
	}
	if r.scans == nil {
		r.scans = map[string]*browserfleet.Scan{}
	}
	r.scans[area] = scan
	return scan, nil
}

// showFirstMatch scrolls to the first row that has all words of query, since only a drawn row can be acted on.
func (r *Reader) showFirstMatch(ctx context.Context, page *browserfleet.Snapshot, query string) (matches int, err error) {
	wanted := wordsOf(query)
	for _, line := range page.Lines {
		if line.Part == nil || r.scans[line.Part.Area] == nil || len(wanted) == 0 {
			continue
		}
		for _, row := range r.scans[line.Part.Area].Rows {
			words := wordsOf(row.Text)
			if slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) }) {
				continue
			}
			if matches++; matches == 1 {
				err = r.Browser.ShowRow(ctx, line.Part.Area, row)
			}
		}
	}
	return matches, err
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-'
	})
}

// Excerpt returns a part of some lines, or of those that match a query. what names their source.
// keepFirst keeps the first line in any case, since it may name the columns of a file.
func Excerpt(what string, lines []string, query string, part int, keepFirst bool) (Reading, error) {
	if query != "" {
		what += fmt.Sprintf(" where it has %.100q", query)
		lines = search(lines, query, keepFirst)
		if lines == nil {
			return Reading{Summary: "Found nothing in " + what + "."}, nil
		}
	}
	parts := split(strings.Join(lines, "\n"))
	part = max(part, 1)
	if part > len(parts) {
		return Reading{}, fmt.Errorf("there is no part %d; the last is %d", part, len(parts))
	}
	return Reading{Summary: fmt.Sprintf("Read %s, part %d of %d.", what, part, len(parts)), Text: parts[part-1]}, nil
}

// search returns the lines that have the most words of query, with their
// neighbours.
func search(lines []string, query string, keepFirst bool) (found []string) {
	words := strings.Fields(strings.ToLower(query))
	scores := make([]int, len(lines))
	best := 1
	for i, line := range lines {
		line = strings.ToLower(line)
		for _, word := range words {
			if strings.Contains(line, word) {
				scores[i]++
			}
		}
		best = max(best, scores[i])
	}
	if !slices.Contains(scores, best) {
		return nil
	}
	const before, after = 1, 2
	previous := -1
	for i, line := range lines {
		if i == 0 && keepFirst || slices.Contains(scores[max(i-after, 0):min(i+before+1, len(lines))], best) {
			if i > previous+1 {
				found = append(found, "…")
			}
			found, previous = append(found, line), i
		}
	}
	return found
}

// split cuts text into parts, between lines where it can.
func split(text string) (parts []string) {
	for len(text) > PartBytes {
		cut := strings.LastIndexByte(text[:PartBytes], '\n')
		if cut <= 0 {
			for cut = PartBytes; cut > PartBytes-utf8.UTFMax && !utf8.RuneStart(text[cut]); {
				cut--
			}
		}
		parts, text = append(parts, text[:cut]), strings.TrimPrefix(text[cut:], "\n")
	}
	return append(parts, text)
}
