package layout

import (
	"cmp"
	"math"
	"slices"
)

// maxColumns bounds a table's width. Cells beyond that join the nearest column.
const maxColumns = 200

// A stretch is the room that a cell or a column takes from left to right.
type stretch struct{ left, right float64 }

// overlap is negative if there is a gap between two stretches.
func (s stretch) overlap(o stretch) float64 { return min(s.right, o.right) - max(s.left, o.left) }

func (s stretch) union(o stretch) stretch { return stretch{min(s.left, o.left), max(s.right, o.right)} }

// overlapping returns the range of the columns that s overlaps. If there are none, that is empty, and where s would go.
func (s stretch) overlapping(columns []stretch) (start, end int) {
	start, _ = slices.BinarySearchFunc(columns, s.left, func(c stretch, left float64) int { return cmp.Compare(c.right, left) })
	end = start
	for end < len(columns) && columns[end].left <= s.right {
		end++
	}
	return start, end
}

// among returns the first and the last column that s overlaps, or the nearest twice.
func (s stretch) among(columns []stretch) (first, last int) {
	start, end := s.overlapping(columns)
	if start < end {
		return start, end - 1
	}
	if start == len(columns) || start > 0 && s.overlap(columns[start-1]) > s.overlap(columns[start]) {
		start--
	}
	return start, start
}

// columnsOf finds a table's columns, from left to right, by where its cells are.
func columnsOf(rows []*row) []stretch {
	columns := columnsOfFullRows(rows)
	var cells []stretch
	for _, r := range rows {
		for _, c := range r.cells {
			cells = append(cells, c.stretch)
		}
	}
	// Narrow cells go first, so that one which spans several columns does not join them.
	slices.SortFunc(cells, func(a, b stretch) int { return cmp.Compare(a.right-a.left, b.right-b.left) })
	for _, c := range cells {
		switch start, end := c.overlapping(columns); {
		case end == start && len(columns) < maxColumns:
			columns = slices.Insert(columns, start, c)
		case end == start+1:
			columns[start] = columns[start].union(c)
		}
	}
	return joinUnshared(columns, rows)
}

// columnsOfFullRows returns the columns on which the rows with the most cells agree, or nil.
// They tell that a centred header and a figure at the right are of one column, though the two do not overlap.
func columnsOfFullRows(rows []*row) []stretch {
	widest := slices.MaxFunc(rows, func(a, b *row) int { return len(a.cells) - len(b.cells) })
	if len(widest.cells) > maxColumns || len(rows[0].cells) < len(widest.cells) {
		return nil // with no full header, two rows may each lack another cell
	}
	columns := make([]stretch, len(widest.cells))
	for i, c := range widest.cells {
		columns[i] = c.stretch
	}
	for _, r := range rows {
		for i := 0; i < len(columns) && len(r.cells) == len(columns); i++ {
			columns[i] = columns[i].union(r.cells[i].stretch)
		}
	}
	for i := 1; i < len(columns); i++ {
		if columns[i].left <= columns[i-1].right {
			return nil
		}
	}
	if slices.ContainsFunc(columns, func(column stretch) bool { return holdsTwo(column, rows[1:]) }) {
		return nil
	}
	return columns
}

// holdsTwo reports whether the cells in a column are in two groups side by side, with several in each.
func holdsTwo(column stretch, rows []*row) bool {
	var cells []stretch
	for _, r := range rows {
		for _, c := range r.cells {
			if c.overlap(column) > 0 {
				cells = append(cells, c.stretch)
			}
		}
	}
	slices.SortFunc(cells, func(a, b stretch) int { return cmp.Compare(a.left, b.left) })
	right := math.Inf(-1)
	for i, c := range cells {
		if i >= 2 && len(cells)-i >= 2 && c.left > right {
			return true
		}
		right = max(right, c.right)
	}
	return false
}

// joinUnshared joins neighbouring columns if no row has a cell in each, the nearest first.
// It leaves two that both have several cells, as those for debits and credits have.
func joinUnshared(columns []stretch, rows []*row) []stretch {
	for {
		counts := make([]int, len(columns))
		isShared := make([]bool, len(columns)) // with the column before it
		isBridged := make([]bool, len(columns))
		for _, r := range rows {
			previous := -2
			for _, c := range r.cells {
				first, last := c.among(columns)
				counts[first]++
				isShared[first] = isShared[first] || previous == first-1
				isBridged[last] = isBridged[last] || last == first+1
				previous = last
			}
		}
		best, bestGap := 0, math.Inf(1)
		for i := 1; i < len(columns); i++ {
			gap := columns[i].left - columns[i-1].right
			if !isShared[i] && (isBridged[i] || min(counts[i-1], counts[i]) <= 1) && gap < bestGap {
				best, bestGap = i, gap
			}
		}
		if best == 0 {
			return columns
		}
		columns = slices.Replace(columns, best-1, best+1, columns[best-1].union(columns[best]))
	}
}

// placesAmong returns for each column the one among others that it lies in, or nil if they do not fit.
func placesAmong(columns, others []stretch) []int {
	if 2*len(columns) <= len(others) {
		return nil
	}
	var places []int
	for _, c := range columns {
		start, end := c.overlapping(others)
		if end != start+1 || slices.Contains(places, start) {
			return nil
		}
		places = append(places, start)
	}
	return places
}

// isShifted reports whether as many columns as others are those, moved aside as on a facing page.
func isShifted(columns, others []stretch) bool {
	shift := others[0].left - columns[0].left
	moved := make([]stretch, len(columns))
	for i, c := range columns {
		moved[i] = stretch{c.left + shift, c.right + shift}
	}
	return placesAmong(moved, others) != nil
}
