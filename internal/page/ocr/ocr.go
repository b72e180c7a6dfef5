// Package ocr owns the reading of text in a picture. It runs Tesseract as a separate process, within limits.
package ocr

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"unicode/utf8"
)

var (
	// ErrUnavailable is wrapped when Tesseract, or its data for a language, is missing. The error's text names the remedy.
	ErrUnavailable = errors.New("OCR is not available")
	// ErrTooLarge is wrapped when a picture exceeds a limit on its size, or on Tesseract's time, memory or output.
	ErrTooLarge = errors.New("the picture is too large for OCR")
)

// A Word is a run of characters between spaces.
type Word struct {
	Text       string
	Box        image.Rectangle // in pixels
	Confidence float64         // from 0 to 100
}

// A Line is one printed line. It has at least one word.
type Line struct {
	Words []Word // in logical order
	Box   image.Rectangle
	// Height is the size of the line's type in pixels, from the top of an ascender to the foot of a descender.
	Height float64
}

// A Page is the text of a picture. Its boxes are those in the upright picture, whose top left corner is (0, 0).
// A skewed picture is also straightened about its centre, so that its lines are level. A box in one of its corners
// may then reach beyond the picture's edge.
type Page struct {
	Lines []Line // in Tesseract's reading order
	// Turned is how far the picture was turned clockwise to be upright: 0, 90, 180 or 270 degrees.
	Turned int
}

const (
	maxPixels = 64 << 20 // more than A1 at 200 dpi, or A4 at 800
	maxSide   = 30_000   // Tesseract's coordinates have 16 bits

	// Clean print has a confidence of over 90, and the same print upside down one of under 50.
	minUprightConfidence = 75
)

// Read returns the text of a picture that has dpi pixels to the inch. locale is a BCP 47 tag, or "" for English.
// A picture with no text gives no lines, and no error.
//
// An upright page takes one run of Tesseract. Only if that reads badly is the page's orientation looked for.
func Read(ctx context.Context, picture *image.Gray, dpi int, locale string) (Page, error) {
	size := picture.Rect.Size()
	if picture.Rect.Empty() {
		return Page{}, nil
	}
	if max(size.X, size.Y) > maxSide || size.X*size.Y > maxPixels {
		return Page{}, fmt.Errorf("%w: it has %d by %d pixels, and the limits are %d a side and %d in all",
			ErrTooLarge, size.X, size.Y, maxSide, maxPixels)
	}
	language, err := languageOf(locale)
	if err != nil {
		return Page{}, err
	}
	program, err := findTesseract()
	if err != nil {
		return Page{}, err
	}
	if !isInLatinScript(locale) {
		language, err = program.withEnglish(ctx, language)
		if err != nil {
			return Page{}, err
		}
	}
	r := reader{program: program, picture: picture, dpi: dpi, language: language}
	return r.readUpright(ctx)
}

// Check returns Tesseract's version, and its names for the languages that it has data for.
func Check(ctx context.Context) (version string, languages []string, err error) {
	program, err := findTesseract()
	if err != nil {
		return "", nil, err
	}
	about, err := program.run(ctx, nil, "--version")
	if err != nil {
		return "", nil, err
	}
	firstLine, _, _ := strings.Cut(string(about), "\n")
	version = strings.TrimSpace(strings.TrimPrefix(firstLine, "tesseract"))
	languages, err = program.languages(ctx)
	if err == nil && len(languages) == 0 {
		err = missingLanguage(english)
	}
	return version, languages, err
}

// A reader reads one picture.
type reader struct {
	program  tesseract
	picture  *image.Gray
	dpi      int
	language string
}

func (r reader) readUpright(ctx context.Context) (Page, error) {
	best, err := r.readTurned(ctx, 0)
	if err != nil || best.looksUpright() {
		return best, err
	}
	turns, err := r.likelyTurns(ctx, best)
	if err != nil {
		return Page{}, err
	}
	for _, degrees := range turns {
		page, err := r.readTurned(ctx, degrees)
		if err != nil {
			return Page{}, err
		}
		if page.looksUpright() {
			return page, nil
		}
		if page.readsBetterThan(best) {
			best = page
		}
	}
	return best, nil
}

func (r reader) readTurned(ctx context.Context, degrees int) (Page, error) {
	level, margin := straighten(turn(r.picture, degrees))
	hocr, err := r.program.recognize(ctx, level, r.dpi, r.language)
	if err != nil {
		return Page{}, err
	}
	lines, err := parseHOCR(hocr, margin)
	return Page{Lines: lines, Turned: degrees}, err
}

// likelyTurns returns the turns that may set upright a picture whose first reading was poor.
// Where Tesseract cannot tell, as with only a few words, they are those that the direction of the lines allows.
func (r reader) likelyTurns(ctx context.Context, first Page) ([]int, error) {
	degrees, isKnown, err := r.program.orientation(ctx, r.picture, r.dpi)
	switch {
	case err != nil:
		return nil, err
	case isKnown && degrees == 0:
		return nil, nil
	case isKnown:
		return []int{degrees}, nil
	case len(first.Lines) == 0:
		return nil, nil
	case first.isSideways():
		return []int{270, 90}, nil
	}
	return []int{180, 270, 90}, nil
}

func (p Page) looksUpright() bool {
	return p.confidence() >= minUprightConfidence && !p.isSideways()
}

// readsBetterThan compares two readings of one picture. Tesseract reads lines that run downwards as surely as level
// ones, so level lines count for a little. Otherwise a page has to be clearly better, lest noise turn a poor scan over.
func (p Page) readsBetterThan(other Page) bool {
	const clearLead = 10
	if other.isSideways() && !p.isSideways() {
		return p.confidence() > other.confidence()-clearLead
	}
	return !p.isSideways() && p.confidence() > other.confidence()+clearLead
}

// confidence returns the mean confidence of the page's characters, or 0 if it has none.
func (p Page) confidence() float64 {
	var sum, characters float64
	for _, line := range p.Lines {
		for _, word := range line.Words {
			length := float64(utf8.RuneCountInString(word.Text))
			sum += word.Confidence * length
			characters += length
		}
	}
	return sum / max(characters, 1)
}

// isSideways reports whether the lines run down the picture more than across it.
func (p Page) isSideways() bool {
	var across, down int
	for _, line := range p.Lines {
		across += line.Box.Dx()
		down += line.Box.Dy()
	}
	return down > across
}
