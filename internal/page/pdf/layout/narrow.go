package layout

import "slices"

// A table with no padding has no more than a space's width between its cells. What gives them away is that
// each is drawn by itself, with no space before it, exactly under another.

// markNarrowCells marks the words that start such cells.
func markNarrowCells(lines []*line) {
	const reach = 2 // lines above and below
	pieces := make([][]*line, len(lines))
	for i, l := range lines {
		pieces[i] = detachedPieces(l)
	}
	isTabular := make([]bool, len(lines))
	for i := range lines {
		if len(pieces[i]) == 0 {
			continue
		}
		others := slices.Concat(slices.Concat(pieces[max(0, i-reach):i]...), slices.Concat(pieces[i+1:min(len(lines), i+1+reach)]...))
		isTabular[i] = most(pieces[i], func(p *line) bool {
			return slices.ContainsFunc(others, func(o *line) bool { return isInLineWith(p, o) })
		})
	}
	for i := range lines {
		// A header may be centred over cells that are not.
		isHeader := i+1 < len(lines) && isTabular[i+1] && len(pieces[i]) >= len(pieces[i+1])
		for _, p := range pieces[i] {
			p.words[0].startsCell = isTabular[i] || isHeader
		}
	}
}

// detachedPieces cuts a line before each detached word, and returns all the pieces but the first.
func detachedPieces(l *line) []*line {
	var pieces []*line
	end := len(l.words)
	for i := end - 1; i > 0 && l.rows == nil && len(pieces) < maxColumns; i-- {
		w, before := l.words[i], l.words[i-1]
		// Some programs draw anew, and with no space, wherever the font changes.
		if w.IsDetached && w.Font == before.Font && !w.Font.IsMonospace || w.Left-before.Right > plainlyACell*l.size {
			pieces = append(pieces, newLine(l.words[i:end:end]))
			end = i
		}
	}
	return pieces
}

func isInLineWith(a, b *line) bool {
	const exactly = 0.3 // in points
	return near(a.Left, b.Left, exactly) || near(a.centerX(), b.centerX(), exactly) || a.isNumeric() && near(a.Right, b.Right, exactly)
}
