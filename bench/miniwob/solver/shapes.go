package solver

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/image/colornames"
)

// shapeRoutines are for swatches and simple shapes, which a view gives by their kind, colour and size.
func shapeRoutines() routines {
	return routines{
		"click-color":      clickColour,
		"click-shades":     clickShades,
		"click-shape":      func(p *player) { p.click(described(p, p.asks(`Click on a (.*)`)[0])) },
		"count-shape":      countShapes,
		"identify-shape":   identifyShape,
		"use-colorwheel":   func(p *player) { p.answer(hex(namedColour(p, p.asks(`Select (\w+)`)[0]))) },
		"use-colorwheel-2": func(p *player) { p.answer(p.asks(`#(\w{6})`)[0]) },
	}
}

func namedColour(p *player, name string) color.RGBA {
	c, found := colornames.Map[name]
	if !found {
		p.fail("%q is no colour", name)
	}
	return c
}

// colourOf returns an element's colour, which is transparent if it has none.
func colourOf(element item) (c color.RGBA) {
	if _, err := fmt.Sscanf(element.states["color"], "#%02x%02x%02x", &c.R, &c.G, &c.B); err == nil {
		c.A = 0xff
	}
	return c
}

func hex(c color.RGBA) string { return fmt.Sprintf("%02X%02X%02X", c.R, c.G, c.B) }

func distance(a, b color.RGBA) int {
	return abs(int(a.R)-int(b.R)) + abs(int(a.G)-int(b.G)) + abs(int(a.B)-int(b.B))
}

func nearestInColour(p *player, swatches view, wanted color.RGBA) item {
	byDistance := func(a, b item) int { return distance(colourOf(a), wanted) - distance(colourOf(b), wanted) }
	return p.first(slices.SortedStableFunc(slices.Values(swatches), byDistance))
}

// clickColour takes the colour from its name, or else from a swatch that stands in the task.
func clickColour(p *player) {
	boxes := p.page.after(like(`colored box`)).all(with("color"))
	if name := p.asks(`on the ?(\w*)`)[0]; name != "" {
		p.do(click(nearestInColour(p, boxes, namedColour(p, name))))
		return
	}
	p.do(click(nearestInColour(p, boxes, colourOf(p.one(with("color"))))))
}

func clickShades(p *player) {
	wanted := p.asks(`shades of (\w+)`)[0]
	p.clickAll(p.page.all(with("color"), func(swatch item) bool {
		c := colourOf(swatch)
		channels := map[string]uint8{"red": c.R, "green": c.G, "blue": c.B}
		return channels[wanted] == max(c.R, c.G, c.B)
	}))
	p.submit()
}

// kindsOf returns the words for what a shape is, the most exact first.
func kindsOf(shape item) []string {
	figures := map[string]string{"rect": "rectangle", "circle": "circle", "polygon": "triangle"}
	switch {
	case figures[shape.name] != "":
		return []string{figures[shape.name], "shape"}
	case strings.ContainsFunc(shape.name, unicode.IsDigit):
		return []string{"digit", shape.name}
	}
	return []string{"letter", shape.name}
}

// described picks the shapes that fit a description like "small red letter".
func described(p *player, description string) filter {
	const largeHeight = 16
	return func(shape item) bool {
		if !shape.has("color") {
			return false
		}
		size := "small"
		if p.number(p.match(`x(\d+)`, shape.states["size"])[0]) >= largeHeight {
			size = "large"
		}
		fitting := append(kindsOf(shape), size, "item")
		for word := range strings.FieldsSeq(description) {
			if !slices.Contains(fitting, word) && colornames.Map[word] != colourOf(shape) {
				return false
			}
		}
		return true
	}
}

func countShapes(p *player) {
	shapes := p.page.all(described(p, p.asks(`How many (.*)s are`)[0]))
	p.click(role("button"), named(strconv.Itoa(len(shapes))))
}

func identifyShape(p *player) {
	kind := kindsOf(p.one(with("color")))[0]
	p.click(role("button"), like(`(?i)`+strings.Replace(kind, "digit", "number", 1)))
}
