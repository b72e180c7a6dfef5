package layout

import "math"

// A Box is a rectangle on a page, in points from its top left corner.
type Box struct{ Left, Top, Right, Bottom float64 }

// Width is the distance from left to right.
func (b Box) Width() float64 { return b.Right - b.Left }

// Height is the distance from top to bottom.
func (b Box) Height() float64 { return b.Bottom - b.Top }

// Union returns the smallest box that holds both.
func (b Box) Union(o Box) Box {
	return Box{min(b.Left, o.Left), min(b.Top, o.Top), max(b.Right, o.Right), max(b.Bottom, o.Bottom)}
}

// HoldsCenterOf reports whether the middle of o is inside b.
func (b Box) HoldsCenterOf(o Box) bool {
	return b.Left <= o.centerX() && o.centerX() <= b.Right && b.Top <= o.centerY() && o.centerY() <= b.Bottom
}

func (b Box) centerX() float64 { return (b.Left + b.Right) / 2 }
func (b Box) centerY() float64 { return (b.Top + b.Bottom) / 2 }

// overlapX returns the width that two boxes share. It is negative if there is a gap between them.
func (b Box) overlapX(o Box) float64 { return min(b.Right, o.Right) - max(b.Left, o.Left) }

// overlapY returns the height that two boxes share. It is negative if there is a gap between them.
func (b Box) overlapY(o Box) float64 { return min(b.Bottom, o.Bottom) - max(b.Top, o.Top) }

func (b Box) mirrored(pageWidth float64) Box {
	return Box{pageWidth - b.Right, b.Top, pageWidth - b.Left, b.Bottom}
}

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }

// A Page is what is printed on one page, turned so that most of its text is upright.
type Page struct {
	Number        int // counted from 1
	Width, Height float64
	Words         []Word // in the order in which the file draws them
	Rules         []Box  // lines and the edges of frames, all horizontal or vertical
	Fills         []Box  // shaded areas
	Dots          []Box  // small shapes, which may be bullets
	// IsScanned is set if the words were recognised in a picture, so their sizes are rough and their fonts unknown.
	IsScanned bool
}

// A Word is a run of characters in one font, with no space in it.
type Word struct {
	Box
	// Text has the characters as they stand from left to right, whichever way they are read.
	Text     string
	Baseline float64
	Size     float64
	Font     *Font  // shared by all words in that font
	Tag      *Tag   // nil if the file does not say what the word belongs to
	Link     string // a URL, or ""
	// IsJoined is set if no space parts it from the word before it on its line, as when only the font changes.
	IsJoined bool
	// IsDetached is set if it is drawn by itself after a gap that no space fills, as the first word of a cell is.
	IsDetached bool
	// IsTurned is set if it does not run along the page's lines. It is then a whole phrase, with spaces.
	IsTurned bool

	order      int  // its place in Page.Words
	startsCell bool // it is detached, and words above or below agree
}

// Place sets a word's box from its baseline and its size. The boxes of glyphs vary too much between fonts to compare.
func (w *Word) Place(left, right, baseline, size float64) {
	const ascent, descent = 0.75, 0.2
	w.Box = Box{left, baseline - ascent*size, right, baseline + descent*size}
	w.Baseline, w.Size = baseline, size
}

// A Font is the look of a word.
type Font struct{ IsBold, IsItalic, IsMonospace bool }

// A Tag is a word's place in the file's own tree of structure. Each number names an element on one page, and 0 is none.
type Tag struct {
	Block            int // the paragraph or the heading
	Item             int // the list item
	Table, Row, Cell int
	Heading          int // the level, and not an element
	Column, Columns  int // the cell's index in its row, and how many cells that has with the empty ones
	IsHeaderCell     bool
	IsArtifact       bool // the file says that it is no content, like a page number
}

// A Bookmark is an entry in the file's outline.
type Bookmark struct {
	Title string
	Level int // counted from 1
	Page  int
}
