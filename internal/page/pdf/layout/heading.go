package layout

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	maxHeadingLines  = 4
	maxHeadingLevel  = 6
	maxPageBookmarks = 200
	largerType       = 1.12 // than the body's, from which on it stands out
)

// sectionNumber matches "3.", "3.1" or "A.2" at the start of a heading.
var sectionNumber = regexp.MustCompile(`^(\d{1,3}|[A-Z])((\.\d{1,3})+\.?|\.)? `)

// A headingMark is shared by the lines that a tag or a bookmark says are one heading.
type headingMark struct{ level int }

// A headingLook is what is known of a block that may be a heading.
type headingLook struct {
	headingStyle
	level int // as the file states it, or 0
	lines int
}

// A headingStyle is what the headings of one level share.
type headingStyle struct {
	size     int // in half points
	isBold   bool
	isLarger bool // than the body's type
}

// markHeadings marks the lines that are tagged as headings, or that bookmarks name.
func markHeadings(columns []*column, bookmarks []Bookmark) {
	byTag := map[int]*headingMark{}
	for _, c := range columns {
		for _, l := range c.lines {
			if tag := l.tag(); tag.Heading > 0 && l.rows == nil {
				byTag[tag.Block] = cmp.Or(byTag[tag.Block], &headingMark{tag.Heading})
				l.heading = byTag[tag.Block]
			}
		}
	}
	if len(bookmarks) == 0 || len(byTag) > 0 {
		return
	}
	texts := map[*line]string{}
	for _, c := range columns {
		for _, l := range c.lines {
			if l.rows == nil {
				texts[l] = lettersAndDigits(c.plainText(l))
			}
		}
	}
	for _, b := range bookmarks[:min(len(bookmarks), maxPageBookmarks)] {
		mark := &headingMark{b.Level}
		for _, l := range linesNamed(lettersAndDigits(b.Title), columns, texts) {
			l.heading = mark
		}
	}
}

// linesNamed returns the most prominent lines that say what a bookmark does. Either may have a number or a label before it.
func linesNamed(title string, columns []*column, texts map[*line]string) []*line {
	var best []*line
	var bestRank float64
	for _, c := range columns {
		for start, first := range c.lines {
			rank := first.size / c.body.size
			if first.isBold() {
				rank += 0.15
			}
			if rank <= bestRank {
				continue
			}
			if named := linesSaying(title, c.lines[start:], texts, rank > 1.05); named != nil {
				best, bestRank = named, rank
			}
		}
	}
	return best
}

// linesSaying returns the first of some lines that together say a title, or nil.
func linesSaying(title string, lines []*line, texts map[*line]string, standsOut bool) []*line {
	var parts []string
	for i, l := range lines[:min(len(lines), maxHeadingLines)] {
		if texts[l] == "" || l.heading != nil || !near(l.size, lines[0].size, 0.15*l.size) {
			return nil
		}
		parts = append(parts, texts[l])
		needsFirst := i == 0 || !isTitled(strings.Join(parts[1:], ""), title, false)
		if needsFirst && isTitled(strings.Join(parts, ""), title, standsOut) {
			return lines[:i+1]
		}
	}
	return nil
}

// isTitled reports whether a text is a title, but for a number before either. Text that stands out may also have a label, like "Part II".
func isTitled(text, title string, standsOut bool) bool {
	const longestLabel = 16
	if len(text) < len(title) {
		text, title = title, text
	}
	label, ok := strings.CutSuffix(text, title)
	if !ok || title == "" || len(label) > longestLabel {
		return false
	}
	return standsOut && len(title) > 2 || !strings.ContainsFunc(label[min(1, len(label)):], unicode.IsLetter)
}

func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(text))
}

// lookOf returns the look of a block that starts with a line, or nil if it is no heading.
func (c *column) lookOf(l *line) *headingLook {
	isLarger, isBold := l.size > largerType*c.body.size, l.isBold() && !c.body.isBold
	look := headingLook{headingStyle: headingStyle{halfPoints(l.size), isBold, isLarger}, lines: 1}
	switch {
	case l.heading != nil:
		look.level = l.heading.level
	case !isLarger && (!isBold || l.size < 0.88*c.body.size || l.monospaceShare() > 0.9):
		return nil
	case endsInLeaders(l) || hasWideGap(l):
		return nil
	}
	return &look
}

// hasWideGap reports whether a line is in parts, like an entry and its page. A gap after a section's number does not count.
func hasWideGap(l *line) bool {
	for i := 1; i < len(l.words); i++ {
		isWide := l.words[i].startsCell || l.words[i].Left-l.words[i-1].Right > 2*l.size
		if isWide && (i > 1 || !sectionNumber.MatchString(l.words[0].Text+" ")) {
			return true
		}
	}
	return false
}

// with returns the look once the block has another line, or nil if it is then no heading.
func (look *headingLook) with(c *column, l *line) *headingLook {
	look.lines++
	if look.level == 0 && (look.lines >= maxHeadingLines || c.lookOf(l) == nil) {
		return nil
	}
	return look
}

// rankHeadings decides which of the blocks that stand out are headings, and gives each heading its level.
func rankHeadings(blocks []*Block) {
	o := newOutline(blocks)
	var headings []*Block
	for i, b := range blocks {
		if b.look != nil && (b.look.level > 0 || o.isHeading(b, blocks[i+1:])) {
			headings = append(headings, b)
		}
	}
	var styles []headingStyle
	for _, b := range headings {
		if !slices.Contains(styles, b.look.headingStyle) && len(styles) < 100 {
			styles = append(styles, b.look.headingStyle)
		}
	}
	levels := o.levelsOf(styles)
	shallowest := map[headingStyle]int{} // one style may serve for 2.1 and for 2.1.1
	for _, b := range headings {
		if depth := numberDepth(b); depth > 0 {
			shallowest[b.look.headingStyle] = min(depth, cmp.Or(shallowest[b.look.headingStyle], depth))
		}
	}
	for _, b := range headings {
		deeper := max(0, numberDepth(b)-shallowest[b.look.headingStyle])
		b.Kind, b.Level = Heading, min(cmp.Or(b.look.level, cmp.Or(levels[b.look.headingStyle], maxHeadingLevel)+deeper), maxHeadingLevel)
	}
}

// numberDepth counts the parts of a heading's number.
func numberDepth(b *Block) int {
	number := strings.TrimRight(sectionNumber.FindString(b.Text.String()), ". ")
	if !strings.ContainsFunc(number, unicode.IsDigit) {
		return 0
	}
	return strings.Count(number, ".") + 1
}

// An outline is what the blocks that stand out have in common.
type outline struct {
	stated  map[headingStyle]map[int]int // how often the file gives each level to a style
	pages   map[headingStyle]map[int]bool
	largest int
	hasBold bool
}

func newOutline(blocks []*Block) *outline {
	o := &outline{stated: map[headingStyle]map[int]int{}, pages: map[headingStyle]map[int]bool{}}
	for _, b := range blocks {
		if b.look == nil {
			continue
		}
		style := b.look.headingStyle
		if o.pages[style] == nil {
			o.pages[style] = map[int]bool{}
		}
		o.pages[style][b.Page] = true
		o.largest = max(o.largest, style.size)
		o.hasBold = o.hasBold || style.isBold && b.look.isLarger
		if b.look.level > 0 {
			if o.stated[style] == nil {
				o.stated[style] = map[int]int{}
			}
			o.stated[style][b.look.level]++
		}
	}
	return o
}

// isHeading judges a block that the file does not call a heading.
func (o *outline) isHeading(b *Block, following []*Block) bool {
	const longest = 200
	text := b.Text.String()
	letters := count([]rune(text), unicode.IsLetter)
	if letters < 2 || len(text) > longest || strings.ContainsRune(",;", lastRune(text)) {
		return false
	}
	look := b.look
	if !look.isLarger {
		isPlain := !strings.ContainsRune(".:", lastRune(text)) && !strings.Contains(text, ": ") && look.lines <= 2 && len(following) > 0
		return isPlain && (numberDepth(b) > 1 || len(o.stated) == 0)
	}
	if len(o.stated) > 0 && isChapterLabel(b, following) {
		return false
	}
	// Where headings are bold, larger type on one page that is not is an author or a date under the title.
	return look.isBold || !o.hasBold || look.size == o.largest || len(o.pages[look.headingStyle]) > 1
}

// isChapterLabel reports whether a block is a few words right above a stated heading of the first level, like "Chapter 2".
func isChapterLabel(b *Block, following []*Block) bool {
	if len(strings.Fields(b.Text.String())) > 2 {
		return false
	}
	for _, next := range following[:min(len(following), 2)] {
		if next.look == nil || next.Page != b.Page {
			return false
		}
		if next.look.level > 0 {
			return next.look.size >= b.look.size*3/4
		}
	}
	return false
}

// levelsOf gives each size the level that the file states for it, or else the one after that of the next larger size.
func (o *outline) levelsOf(styles []headingStyle) map[headingStyle]int {
	slices.SortStableFunc(styles, func(a, b headingStyle) int { return b.size - a.size })
	var largestStated int
	for style := range o.stated {
		largestStated = max(largestStated, style.size)
	}
	levels := map[headingStyle]int{}
	var level int // of the last stated style, or of the last style if none is stated
	for i, style := range styles {
		switch {
		case o.stated[style] != nil:
			level = commonest(o.stated[style])
		case len(o.stated) > 0 && style.size > largestStated:
			level = 1
		case len(o.stated) > 0:
			levels[style] = level + 1
			continue
		case i == 0 || style.size < styles[i-1].size:
			level++
		}
		levels[style] = level
	}
	return levels
}
