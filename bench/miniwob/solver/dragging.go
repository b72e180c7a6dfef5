package solver

import (
	"fmt"
	"image"
	"slices"
	"strings"
)

// draggingRoutines are for tasks that move things with the mouse.
func draggingRoutines() routines {
	return routines{
		"daily-calendar":    createEvent,
		"drag-box":          dragBox,
		"drag-circle":       dragShapeAside,
		"drag-items":        func(p *player) { moveItem(p, 1) },
		"drag-items-grid":   func(p *player) { moveItem(p, 3) },
		"drag-shapes":       sortShapes,
		"drag-shapes-2":     sortShapes,
		"drag-single-shape": dragShapeAside,
		"drag-sort-numbers": sortNumbers,
		"resize-textarea":   resizeTextArea,
	}
}

// stepTowards returns a step of one in a direction.
func stepTowards(direction string) image.Point {
	return map[string]image.Point{"left": {X: -1}, "right": {X: 1}, "up": {Y: -1}, "down": {Y: 1}}[direction]
}

// nudge is how many pixels to move something that must only go the right way.
const nudge = 20

func dragBox(p *player) {
	p.do(drag(p.one(named("s")), p.one(named("L"))))
	p.submit()
}

func dragShapeAside(p *player) {
	step := stepTowards(p.asks(`(\w+) then`)[0])
	p.do(dragBy(p.one(with("color")), step.Mul(nudge)))
	p.submit()
}

func resizeTextArea(p *player) {
	step := stepTowards("down")
	if p.mentions("width") {
		step = stepTowards("right")
	}
	if p.mentions("smaller") {
		step = step.Mul(-1)
	}
	p.do(dragBy(p.one(role("resizer")), step.Mul(nudge)))
	p.submit()
}

// sortShapes drags the shapes that the task describes into the first box, and the others into the second if there is one.
func sortShapes(p *player) {
	boxes := p.page.all(role("outline"))
	isAsked := described(p, p.asks(`Drag all (.*?)s into`)[0])
	for _, shape := range p.page.all(with("color")) {
		switch {
		case isAsked(shape):
			p.do(drag(shape, p.first(boxes)))
		case len(boxes) > 1:
			p.do(drag(shape, boxes[1]))
		}
	}
	p.submit()
}

// moveItem drags an item to another place in a list of so many columns.
func moveItem(p *player, columns int) {
	asked := p.asks(`Drag (.+?) (?:(up|down|left|right) by one|to the (.*)\.)`)
	name, direction, place := asked[0], asked[1], asked[2]
	items := p.page.all(role("draggable"))
	var target int
	switch {
	case direction != "":
		step := stepTowards(direction)
		target = 1 + slices.IndexFunc(items, named(name)) + step.X + step.Y*columns
	case strings.HasSuffix(place, "position"):
		target = p.number(place)
	default:
		row := placeAmong(place, "top", "bottom", len(items)/columns)
		target = 1 + row*columns + placeAmong(place, "left", "right", columns)
	}
	p.do(drag(p.one(named(name)), p.nth(items, target)))
}

// placeAmong returns which of n rows or columns some words mean: the first, the last, or else the middle one.
func placeAmong(words, first, last string, n int) int {
	switch {
	case strings.Contains(words, first):
		return 0
	case strings.Contains(words, last):
		return n - 1
	}
	return n / 2
}

func sortNumbers(p *player) {
	for i, number := range sortedByNumber(p, p.page.all(role("draggable"))) {
		if there := p.nth(p.page.all(role("draggable")), i+1); there.ref != number.ref {
			p.do(drag(number, there))
		}
	}
	p.submit()
}

// createEvent drags over the first free half hours from the start of the asked window.
func createEvent(p *player) {
	asked := p.asks(`a ([\d.]+) (min|hour)s? event named "(.*)", between (\w+) and`)
	halfHours := map[string]int{"30": 1, "60": 2, "90": 3, "0.5": 1, "1": 2, "1.5": 3}[asked[0]]
	hour := fmt.Sprintf(`(?i)^%s$`, asked[3])
	slots := p.page.after(like(hour)).all(isElement)
	for start := range slots {
		if p.try(drag(slots[start], p.nth(slots, start+halfHours))) == "" {
			break
		}
	}
	if !p.page.has(named("Event name")) {
		p.click(named("New event"))
	}
	p.do(fill(p.one(named("Event name")), asked[2]))
	p.click(named("Create"))
}
