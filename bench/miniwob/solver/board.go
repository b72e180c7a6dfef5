package solver

import "slices"

// A board is a game of tic-tac-toe, row by row. A cell holds "x", "o" or "".
type board [9]string

func (b board) hasLine(mark string) bool {
	lines := [][3]int{{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6}, {1, 4, 7}, {2, 5, 8}, {0, 4, 8}, {2, 4, 6}}
	return slices.ContainsFunc(lines, func(line [3]int) bool { return b[line[0]] == mark && b[line[1]] == mark && b[line[2]] == mark })
}

func (b board) freeCells() (cells []int) {
	for cell, mark := range b {
		if mark == "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

func (b board) with(cell int, mark string) board {
	b[cell] = mark
	return b
}

// bestMove returns the cell that gives x the best chance of a win, and that chance. A draw is worth no more than a loss.
func (b board) bestMove() (cell int, chance float64) {
	cell = -1
	for _, free := range b.freeCells() {
		if c := b.with(free, "x").chanceAfterMove(); cell < 0 || c > chance {
			cell, chance = free, c
		}
	}
	return cell, chance
}

// chanceAfterMove returns x's chance of a win when o is to move, if o overlooks a threat half of the time.
func (b board) chanceAfterMove() float64 {
	if b.hasLine("x") {
		return 1
	}
	free := b.freeCells()
	if len(free) == 0 {
		return 0
	}
	sum, worst := 0.0, 1.0
	for _, cell := range free {
		chance := 0.0
		if next := b.with(cell, "o"); !next.hasLine("o") {
			_, chance = next.bestMove()
		}
		sum += chance
		worst = min(worst, chance)
	}
	return (sum/float64(len(free)) + worst) / 2
}
