package browserfleet

import (
	"fmt"
	"strings"
)

// shortestFoldedRun is how many nameless, like elements must follow each other for a view to show only the first.
const shortestFoldedRun = 12

// JoinedLines returns the page's lines, with one line for all the cells of each row of a grid.
func (s *Snapshot) JoinedLines() (lines []Line) {
	isSameRow := func(a, b Line) bool {
		return a.Cell != nil && b.Cell != nil && a.Cell.Grid == b.Cell.Grid && a.Cell.Row == b.Cell.Row
	}
	for _, run := range runsOf(s.Lines, isSameRow) {
		line := run[0]
		if line.Cell != nil {
			line.Text, line.Element = joinCells(run), nil
			line.Box.Right = run[len(run)-1].Box.Right
		}
		lines = append(lines, line)
	}
	return lines
}

// joinCells writes a cell as its text and its ref, since the header's line names the columns.
func joinCells(row []Line) string {
	var out strings.Builder
	for i, line := range row {
		if i > 0 && line.Cell.Column != row[i-1].Cell.Column {
			out.WriteString(" |")
		}
		text := line.brief()
		if e := line.Element; e != nil && (e.Role == "gridcell" || e.Role == "columnheader") {
			text = strings.Join(append([]string{line.Cell.Text, "[ref=" + e.Ref + "]"}, line.States...), " ")
		}
		out.WriteString(" " + strings.TrimSpace(text))
	}
	return strings.TrimSpace(out.String())
}

// largestPalette is the most swatches that are listed one by one.
const largestPalette = 100

// foldRuns leaves the first of each long run of elements that no words tell apart, such as the squares of a chart.
func foldRuns(all []Line) (lines []Line) {
	isPlain := func(l Line) bool { return l.Element != nil && l.Element.Nameless && len(l.States)+len(l.Values) == 0 }
	isAlike := func(a, b Line) bool {
		return isPlain(a) && isPlain(b) && a.Element.Role == b.Element.Role && a.Element.Name == b.Element.Name && b.Element.Href == ""
	}
	for _, run := range runsOf(all, isAlike) {
		if len(run) < shortestFoldedRun || isPalette(run) {
			lines = append(lines, run...)
			continue
		}
		first := run[0]
		first.Text += fmt.Sprintf(" (and %d more like it, which read lists)", len(run)-1)
		lines = append(lines, first)
	}
	return lines
}

// isPalette reports whether a run has reds, greens and blues to choose from. A heat map has the shades of one or two.
func isPalette(run []Line) bool {
	var hasRed, hasGreen, hasBlue bool
	for _, line := range run {
		var red, green, blue int
		if _, err := fmt.Sscanf(line.Element.Colour, "#%02x%02x%02x", &red, &green, &blue); err != nil {
			continue
		}
		hasRed = hasRed || red > max(green, blue)
		hasGreen = hasGreen || green > max(red, blue)
		hasBlue = hasBlue || blue > max(red, green)
	}
	return len(run) <= largestPalette && hasRed && hasGreen && hasBlue
}

// runsOf cuts lines wherever one does not continue the one before it.
func runsOf(lines []Line, continues func(previous, next Line) bool) (runs [][]Line) {
	start := 0
	for i := range lines {
		if i+1 == len(lines) || !continues(lines[i], lines[i+1]) {
			runs, start = append(runs, lines[start:i+1]), i+1
		}
	}
	return runs
}
