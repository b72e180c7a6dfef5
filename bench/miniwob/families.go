package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// pictureIn returns the picture that one must see to do a family's task, or "" if there is none.
func pictureIn(family string) string {
	switch family {
	case "bisect-angle", "circle-center", "find-midpoint", "right-angle":
		return "a geometric figure, in which to mark a point"
	case "draw-circle", "draw-line":
		return "a dot on a drawing, around or through which to draw"
	case "count-sides":
		return "a polygon on a canvas"
	case "number-checkboxes":
		return "an image of the pattern to copy"
	case "visual-addition":
		return "drawn blocks to count"
	case "drag-cube":
		return "a cube that spins in three dimensions"
	case "chase-circle", "hover-shape", "moving-items", "simon-says":
		return "an animation of shapes that move or flash"
	}
	return ""
}

// isTimed reports whether a family scores the moment of a click. Other episodes beside one would delay that.
func isTimed(family string) bool { return family == "button-delay" || family == "stock-market" }

// chooseFamilies returns those of all that the flags ask for.
func (b *bench) chooseFamilies(all []string) ([]string, error) {
	for _, name := range b.families {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("there is no family named %q; choose from %q", name, all)
		}
	}
	if len(b.families) > 0 {
		return b.families, nil
	}

	chosen := slices.DeleteFunc(slices.Clone(all), func(family string) bool { return pictureIn(family) != "" })
	if b.sample > 0 {
		random := rand.New(rand.NewPCG(uint64(b.firstSeed), 0))
		random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
		chosen = chosen[:min(b.sample, len(chosen))]
	}
	return chosen, nil
}
