package ocr

import (
	"image"
	"math"
)

const (
	degree = math.Pi / 180

	// Tesseract follows lines with less skew than minSkew. With more, it begins to drop whole lines.
	minSkew = 0.3 * degree
	maxSkew = 10 * degree
)

// row returns the pixels of a row, counted from the top of the picture.
func row(picture *image.Gray, y int) []uint8 {
	return picture.Pix[y*picture.Stride:][:picture.Rect.Dx()]
}

// turn returns a picture turned clockwise by a multiple of 90 degrees.
func turn(picture *image.Gray, degrees int) *image.Gray {
	if degrees == 0 {
		return picture
	}
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	bounds := image.Rect(0, 0, height, width)
	if degrees == 180 {
		bounds = image.Rect(0, 0, width, height)
	}
	turned := image.NewGray(bounds)
	for y := range height {
		for x, shade := range row(picture, y) {
			switch degrees {
			case 90:
				turned.Pix[x*turned.Stride+height-1-y] = shade
			case 180:
				turned.Pix[(height-1-y)*turned.Stride+width-1-x] = shade
			case 270:
				turned.Pix[(width-1-x)*turned.Stride+y] = shade
			}
		}
	}
	return turned
}

// straighten returns a picture whose lines are level, and the margin that it added on each side to keep the corners.
func straighten(picture *image.Gray) (level *image.Gray, margin image.Point) {
	skew := measureSkew(picture)
	if math.Abs(skew) < minSkew {
		return picture, image.Point{}
	}
	return rotate(picture, -skew)
}

// measureSkew returns the angle in radians by which the lines of a picture fall to the right, or 0 if it shows no lines.
// Seen along that angle, the feet of the letters gather in the fewest rows.
func measureSkew(picture *image.Gray) float64 {
	const (
		coarseStep = 0.25 * degree
		fineStep   = 0.025 * degree
		clearGain  = 1.2
	)
	feet := lowerEdges(picture)
	width := picture.Rect.Dx()
	rows := make([]int, picture.Rect.Dy()+2*width)
	sharpness := func(angle float64) (sum float64) {
		clear(rows)
		slope := math.Tan(angle)
		for _, foot := range feet {
			rows[int(float64(width+foot.Y)-slope*float64(foot.X))]++
		}
		for _, count := range rows {
			sum += float64(count) * float64(count)
		}
		return sum
	}

	asItIs := sharpness(0)
	skew, best := 0.0, asItIs
	search := func(from, to, step float64) {
		for angle := from; angle <= to; angle += step {
			if score := sharpness(angle); score > best {
				skew, best = angle, score
			}
		}
	}
	search(-maxSkew, maxSkew, coarseStep)
	search(skew-coarseStep, skew+coarseStep, fineStep)
	if best < asItIs*clearGain {
		return 0
	}
	return skew
}

// lowerEdges returns a bounded sample of the dark pixels that have a light one below them.
func lowerEdges(picture *image.Gray) (edges []image.Point) {
	const maxColumns, maxEdges = 600, 500_000
	step := picture.Rect.Dx()/maxColumns + 1
	threshold := inkThreshold(picture)
	for y := 0; y < picture.Rect.Dy()-1 && len(edges) < maxEdges; y++ {
		above, below := row(picture, y), row(picture, y+1)
		for x := 0; x < len(above); x += step {
			if above[x] < threshold && below[x] >= threshold {
				edges = append(edges, image.Pt(x, y))
			}
		}
	}
	return edges
}

// inkThreshold returns the shade below which a pixel is ink.
func inkThreshold(picture *image.Gray) uint8 { return paperShade(picture) / 4 * 3 }

// paperShade returns the median shade of some of the picture's rows.
func paperShade(picture *image.Gray) uint8 {
	var counts [256]int
	total := 0
	for y := 0; y < picture.Rect.Dy(); y += 16 {
		for _, shade := range row(picture, y) {
			counts[shade]++
		}
		total += picture.Rect.Dx()
	}
	darker := 0
	for shade, count := range counts {
		darker += count
		if 2*darker >= total {
			return uint8(shade)
		}
	}
	return math.MaxUint8
}

// rotate turns a picture clockwise about its centre by a small angle in radians, on paper that is larger by margin on each side.
func rotate(picture *image.Gray, angle float64) (rotated *image.Gray, margin image.Point) {
	sin, cos := math.Sincos(angle)
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	centreX, centreY := float64(width)/2, float64(height)/2
	margin = image.Pt(int(math.Abs(sin)*centreY)+1, int(math.Abs(sin)*centreX)+1)
	rotated = image.NewGray(image.Rect(0, 0, width+2*margin.X, height+2*margin.Y))
	paper := paperShade(picture)
	for y := range rotated.Rect.Dy() {
		pixels := row(rotated, y)
		down := float64(y-margin.Y) - centreY
		for x := range pixels {
			right := float64(x-margin.X) - centreX
			pixels[x] = interpolate(picture, centreX+right*cos+down*sin, centreY-right*sin+down*cos, paper)
		}
	}
	return rotated, margin
}

// interpolate returns the shade at a point between pixels, or paper if the point is outside the picture.
func interpolate(picture *image.Gray, x, y float64, paper uint8) uint8 {
	left, top := int(x), int(y)
	if x < 0 || y < 0 || left >= picture.Rect.Dx()-1 || top >= picture.Rect.Dy()-1 {
		return paper
	}
	mix := func(from, to, share float64) float64 { return from + (to-from)*share }
	above := picture.Pix[top*picture.Stride+left:]
	below := above[picture.Stride:]
	upper := mix(float64(above[0]), float64(above[1]), x-float64(left))
	lower := mix(float64(below[0]), float64(below[1]), x-float64(left))
	return uint8(mix(upper, lower, y-float64(top)) + 0.5)
}
