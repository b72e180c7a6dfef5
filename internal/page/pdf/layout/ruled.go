package layout

import (
	"cmp"
	"slices"
)

const (
	ruleTolerance = 3.0    // in points: rules this near are one, or meet
	maxRules      = 2000   // in each direction, once their pieces are joined; more are a drawing
	maxGridCells  = 20_000 // in one table on one page
)

// A rule is a line at a place on one axis, which runs from start to end on the other.
type rule struct{ at, start, end float64 }

// A grid is rules that meet each other.
type grid struct {
	Box
	across, down []rule
	xs, ys       []float64 // the edges of its columns and rows
}

// takeRuledTables lifts out the tables that have rules between their columns, and returns the other words.
func (s *sheet) takeRuledTables(words []*Word) []*Word {
	for _, g := range gridsOf(s.Rules) {
		var inside, outside []*Word
		for _, w := range words {
			if g.HoldsCenterOf(w.start()) {
				inside = append(inside, w)
			} else {
				outside = append(outside, w)
			}
		}
		if rows := g.rowsOf(inside); rows != nil {
			s.phrases = append(s.phrases, tableLine(rows, inside, g.Box))
			words = outside
		}
	}
	return words
}

// start returns the first part of a word, which is in its cell even if the rest overflows.
func (w *Word) start() Box {
	start := w.Box
	start.Right = min(w.Right, w.Left+w.Size)
	return start
}

// joinRules joins the pieces in which rules are drawn.
func joinRules(pieces []rule) []rule {
	slices.SortFunc(pieces, func(a, b rule) int { return cmp.Compare(a.at, b.at) })
	for i := 1; i < len(pieces); i++ {
		if pieces[i].at-pieces[i-1].at < ruleTolerance {
			pieces[i].at = pieces[i-1].at
		}
	}
	slices.SortFunc(pieces, func(a, b rule) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.start, b.start)) })
	var rules []rule
	for _, p := range pieces {
		if last := len(rules) - 1; last >= 0 && rules[last].at == p.at && p.start <= rules[last].end+ruleTolerance {
			rules[last].end = max(rules[last].end, p.end)
		} else {
			rules = append(rules, p)
		}
	}
	return rules
}

func (r rule) covers(place float64) bool {
	return r.start-ruleTolerance <= place && place <= r.end+ruleTolerance
}

// gridsOf returns the grids that have several columns, the smallest first, since one may be inside a frame.
func gridsOf(boxes []Box) []*grid {
	var across, down []rule
	for _, b := range boxes {
		if b.Width() > b.Height() {
			across = append(across, rule{b.centerY(), b.Left, b.Right})
		} else {
			down = append(down, rule{b.centerX(), b.Top, b.Bottom})
		}
	}
	across, down = joinRules(across), joinRules(down)
	if len(across) > maxRules || len(down) > maxRules {
		return nil
	}
	var grids []*grid
	for len(down) > 0 {
		g := &grid{down: []rule{down[0]}}
		down = down[1:]
		for x, y := 0, 0; x < len(g.down) || y < len(g.across); {
			for ; x < len(g.down); x++ {
				g.across, across = moveMeeting(g.down[x], g.across, across)
			}
			for ; y < len(g.across); y++ {
				g.down, down = moveMeeting(g.across[y], g.down, down)
			}
		}
		if g.measure() {
			grids = append(grids, g)
		}
	}
	slices.SortStableFunc(grids, func(a, b *grid) int { return cmp.Compare(a.Width()*a.Height(), b.Width()*b.Height()) })
	return grids
}

// moveMeeting moves the free rules that meet r to those that are taken.
func moveMeeting(r rule, taken, free []rule) (nowTaken, nowFree []rule) {
	free = slices.DeleteFunc(free, func(o rule) bool {
		meets := r.covers(o.at) && o.covers(r.at)
		if meets {
			taken = append(taken, o)
		}
		return meets
	})
	return taken, free
}

// measure finds the grid's edges, and reports whether it could be a table.
func (g *grid) measure() bool {
	if len(g.across) == 0 {
		return false
	}
	g.xs, g.ys = edgesOf(g.down, g.across), edgesOf(g.across, g.down)
	g.Box = Box{g.xs[0], g.ys[0], g.xs[len(g.xs)-1], g.ys[len(g.ys)-1]}
	return len(g.xs) > 2 && len(g.xs) <= maxColumns && len(g.ys) > 1 && len(g.xs)*len(g.ys) <= maxGridCells
}

// edgesOf returns the places of some rules, and the ends of those that cross them, since a table need have no frame.
func edgesOf(rules, crossing []rule) []float64 {
	var edges []float64
	for _, r := range rules {
		edges = append(edges, r.at)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	start := slices.MinFunc(crossing, func(a, b rule) int { return cmp.Compare(a.start, b.start) }).start
	end := slices.MaxFunc(crossing, func(a, b rule) int { return cmp.Compare(a.end, b.end) }).end
	if start < edges[0]-2*ruleTolerance {
		edges = slices.Insert(edges, 0, start)
	}
	if end > edges[len(edges)-1]+2*ruleTolerance {
		edges = append(edges, end)
	}
	return edges
}

// hasRule reports whether there is a rule at a place that runs past the middle of two others. The rules are sorted by place.
func hasRule(rules []rule, at, from, to float64) bool {
	i, _ := slices.BinarySearchFunc(rules, at, func(r rule, at float64) int { return cmp.Compare(r.at, at) })
	for middle := (from + to) / 2; i < len(rules) && rules[i].at == at; i++ {
		if rules[i].start <= middle && middle <= rules[i].end {
			return true
		}
	}
	return false
}

// A room is a cell of a grid, which may span several of its rows and columns.
type room struct {
	stretch
	words []*Word
	rows  int
}

// rooms returns the room at each row and column.
func (g *grid) rooms() [][]*room {
	byPlace := func(a, b rule) int { return cmp.Compare(a.at, b.at) }
	slices.SortFunc(g.down, byPlace)
	slices.SortFunc(g.across, byPlace)
	rooms := make([][]*room, len(g.ys)-1)
	for y := range rooms {
		for start := 0; start < len(g.xs)-1; {
			end := start + 1
			for end < len(g.xs)-1 && !hasRule(g.down, g.xs[end], g.ys[y], g.ys[y+1]) {
				end++
			}
			const inset = 0.1 // so that neighbours do not overlap
			r := &room{stretch: stretch{g.xs[start] + inset, g.xs[end] - inset}}
			if y > 0 && rooms[y-1][start].stretch == r.stretch && !hasRule(g.across, g.ys[y], r.left, r.right) {
				r = rooms[y-1][start]
			}
			r.rows++
			rooms[y] = append(rooms[y], slices.Repeat([]*room{r}, end-start)...)
			start = end
		}
	}
	return rooms
}

// rowsOf puts words in the grid's cells. It returns nil if they make no table, as in a chart or on a framed page.
func (g *grid) rowsOf(words []*Word) []*row {
	rooms := g.rooms()
	for _, w := range words {
		x, _ := slices.BinarySearch(g.xs[1:len(g.xs)-1], w.start().centerX())
		y, _ := slices.BinarySearch(g.ys[1:len(g.ys)-1], w.centerY())
		rooms[y][x].words = append(rooms[y][x].words, w)
	}
	var rows []*row
	var filled, all, wideRows int
	for _, across := range rooms {
		across = slices.Compact(across)
		withText := count(across, func(r *room) bool { return len(r.words) > 0 })
		filled += withText
		all += len(across)
		if withText > 1 {
			wideRows++
		}
		if withText > 0 {
			rows = append(rows, rowsIn(across)...)
		}
	}
	const tallCell = 12
	isTall := func(c *cell) bool { return len(c.lines) > tallCell }
	if wideRows == 0 || 10*filled < all || len(rows) <= 2 && slices.ContainsFunc(rows[len(rows)-1].cells, isTall) {
		return nil
	}
	return rows
}

// rowsIn returns the rows between two rules. There are several if the drawing goes back to the left, lower down.
func rowsIn(rooms []*room) []*row {
	type placed struct {
		*Word
		room int
	}
	var words []placed
	for i, r := range rooms {
		for _, w := range r.words {
			if r.rows == 1 {
				words = append(words, placed{w, i})
			}
		}
	}
	slices.SortFunc(words, func(a, b placed) int { return a.order - b.order })
	parts := [][][]*Word{make([][]*Word, len(rooms))}
	var lowest float64
	for i, w := range words {
		if i > 0 && w.room < words[i-1].room && w.Top > lowest {
			parts = append(parts, make([][]*Word, len(rooms)))
		}
		part := parts[len(parts)-1]
		part[w.room] = append(part[w.room], w.Word)
		lowest = max(lowest, w.Baseline-w.Size/4)
	}
	var rows []*row
	for _, part := range parts {
		r := &row{}
		for i, room := range rooms {
			if room.rows > 1 {
				part[i] = room.words // it holds for each row that it spans
			}
			c := newCell(part[i])
			c.stretch, c.hasBorders = room.stretch, true
			r.cells = append(r.cells, c)
		}
		rows = append(rows, r)
	}
	return rows
}
