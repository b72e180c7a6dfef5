package layout

import (
	"cmp"
	"maps"
	"slices"
)

// takeTaggedTables lifts out the tables that the file's tags describe, and returns the other words.
// With onlyRegular it leaves those with merged or missing cells, whose rules say more.
func (s *sheet) takeTaggedTables(words []*Word, onlyRegular bool) []*Word {
	byTable := groupWords(words, func(t *Tag) int { return min(t.Cell, t.Row, 1) * t.Table })
	taken := map[int]bool{}
	for _, members := range byTable {
		rows, isRegular := taggedRows(members)
		if rows == nil || onlyRegular && !isRegular {
			continue
		}
		box := members[0].Box
		for _, w := range members {
			box = box.Union(w.Box)
			taken[w.order] = true
		}
		s.phrases = append(s.phrases, tableLine(rows, members, box))
	}
	return slices.DeleteFunc(words, func(w *Word) bool { return taken[w.order] })
}

// groupWords groups the words whose tags have one element, in the order of the tree. It leaves out those with none.
func groupWords(words []*Word, element func(*Tag) int) [][]*Word {
	byElement := map[int][]*Word{}
	for _, w := range words {
		if w.Tag != nil && element(w.Tag) != 0 {
			byElement[element(w.Tag)] = append(byElement[element(w.Tag)], w)
		}
	}
	var groups [][]*Word
	for _, id := range slices.Sorted(maps.Keys(byElement)) {
		groups = append(groups, byElement[id])
	}
	return groups
}

// taggedRows returns a table's rows, or nil if it only arranges things on the page. It is regular if all have as many cells.
func taggedRows(words []*Word) (rows []*row, isRegular bool) {
	if slices.ContainsFunc(words, func(w *Word) bool { return w.Tag.Heading > 0 }) {
		return nil, false
	}
	width := slices.MaxFunc(words, func(a, b *Word) int { return a.Tag.Columns - b.Tag.Columns }).Tag.Columns
	byColumn := map[int]stretch{}
	columnOf := map[*cell]int{}
	isRegular = true
	for _, rowWords := range groupWords(words, func(t *Tag) int { return t.Row }) {
		r := &row{isHeader: len(rows) == 0 || rows[len(rows)-1].isHeader}
		for _, cellWords := range groupWords(rowWords, func(t *Tag) int { return t.Cell }) {
			c, tag := newCell(cellWords), cellWords[0].Tag
			r.cells = append(r.cells, c)
			r.isHeader = r.isHeader && tag.IsHeaderCell
			if tag.Columns < width {
				isRegular = false
				continue
			}
			columnOf[c] = tag.Column
			byColumn[tag.Column] = cmp.Or(byColumn[tag.Column], c.stretch).union(c.stretch)
		}
		slices.SortFunc(r.cells, func(a, b *cell) int { return cmp.Compare(a.left, b.left) })
		rows = append(rows, r)
	}
	isWide := func(r *row) bool { return len(r.cells) > 1 }
	isTall := func(c *cell) bool { return len(c.lines) > 3 }
	if !slices.ContainsFunc(rows, isWide) || len(rows) == 1 && slices.ContainsFunc(rows[0].cells, isTall) {
		return nil, false
	}
	// A cell's index says which column it is in, unless the file leaves out empty cells.
	columns := slices.SortedFunc(maps.Values(byColumn), func(a, b stretch) int { return cmp.Compare(a.left, b.left) })
	for i := 1; i < len(columns); i++ {
		if columns[i].left <= columns[i-1].right {
			return rows, false
		}
	}
	for c, index := range columnOf {
		c.stretch = byColumn[index]
	}
	return rows, isRegular
}
