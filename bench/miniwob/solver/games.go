package solver

import (
	"image"
	"math"
	"slices"
	"strconv"
	"strings"
)

// gameRoutines are for tasks whose next step depends on how the page has answered the last.
func gameRoutines() routines {
	return routines{
		"find-greatest":   pickGreatestCard,
		"generate-number": generateNumber,
		"guess-number":    guessNumber,
		"hot-cold":        findHotSpot,
		"odd-or-even":     markOddOrEven,
		"stock-market":    buyStock,
		"tic-tac-toe":     playTicTacToe,
	}
}

func pickGreatestCard(p *player) {
	var turned view
	for _, card := range p.page.all(role("clickable")) {
		p.do(click(card))
		turned = append(turned, p.one(same(card)))
	}
	p.do(click(p.nth(sortedByNumber(p, turned), len(turned))))
	p.submit()
}

func generateNumber(p *player) {
	fits := func(n int) bool {
		switch {
		case p.mentions("less"):
			return n < p.number(p.task)
		case p.mentions("greater"):
			return n > p.number(p.task)
		}
		return p.mentions("odd") == (n%2 != 0)
	}
	for {
		p.click(named("Generate"))
		if fits(p.number(p.one(isText, like(`^\d+$`)).name)) {
			p.submit()
		}
	}
}

func guessNumber(p *player) {
	bounds := p.asks(`(\d+)-(\d+)`)
	for low, high := p.number(bounds[0]), p.number(bounds[1]); low <= high; {
		guess := (low + high) / 2
		p.answer(strconv.Itoa(guess))
		if p.page.has(like(`higher than`)) {
			low = guess + 1
		} else {
			high = guess - 1
		}
	}
}

func markOddOrEven(p *player) {
	var marks view
	for _, odd := range p.page.all(named("Odd")) {
		row := p.page.after(same(odd))
		if p.number(p.first(row).name)%2 != 0 {
			marks = append(marks, odd)
		} else {
			marks = append(marks, p.first(row.all(named("Even"))))
		}
	}
	p.clickAll(marks)
	p.submit()
}

// buyStock watches a price that changes ten times a second, and buys as soon as it is below the limit.
func buyStock(p *player) {
	cents := func(text string) int { return p.number(strings.Join(p.match(`\$(\d+)\.(\d\d)`, text), "")) }
	for {
		prices := p.page.all(like(`price: \$`))
		if len(prices) > 0 && cents(prices[0].name) <= cents(p.task) {
			p.click(named("Buy"))
		}
		p.do(wait(100))
	}
}

// warmthAt returns what the page says of a point that is so far from the hot spot.
func warmthAt(distance float64) string {
	switch {
	case distance < 5:
		return "HOT"
	case distance < 10:
		return "WARM"
	case distance < 40:
		return "COLD"
	}
	return "ICE COLD"
}

// findHotSpot keeps the points that agree with every answer so far, and tries one of them.
func findHotSpot(p *player) {
	surface := p.one(role("surface"))
	size := p.match(`(\d+)x(\d+)`, surface.states["size"])
	reach := image.Pt(p.number(size[0])/2-1, p.number(size[1])/2-1)
	var possible []image.Point
	for x := -reach.X; x <= reach.X; x++ {
		for y := -reach.Y; y <= reach.Y; y++ {
			possible = append(possible, image.Pt(x, y))
		}
	}
	for len(possible) > 0 {
		tried := possible[len(possible)/3]
		at := args{"ref": surface.ref, "dx": tried.X, "dy": tried.Y}
		p.do(call{"hover", at})
		answer := p.first(p.page.after(same(surface)).all(like(`HOT|WARM|COLD`))).name
		if answer == "HOT" {
			p.do(call{"click", at})
		}
		possible = slices.DeleteFunc(possible, func(spot image.Point) bool {
			distance := math.Hypot(float64(spot.X-tried.X), float64(spot.Y-tried.Y))
			return warmthAt(distance-1) != answer && warmthAt(distance+1) != answer // the mouse is placed to a pixel
		})
	}
}

func playTicTacToe(p *player) {
	for {
		cells := p.page.all(role("clickable"))
		var b board
		for i := range b {
			b[i] = p.nth(cells, i+1).states["picture"]
		}
		move, _ := b.bestMove()
		p.do(click(p.nth(cells, move+1)))
	}
}
