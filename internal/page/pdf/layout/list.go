package layout

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	bullets      = "•◦▪▫‣⁃∙·●○■□◆◇►▸➢➤"
	dashes       = "-–—*∗+" // these also start lines of other kinds
	maxListDepth = 10
)

var (
	itemNumber = regexp.MustCompile(`^(\d{1,3})[.)]$|^\.(\d{1,3})$`) // the second is the first, seen from right to left
	itemLabel  = regexp.MustCompile(`^(\(?(\p{Ll}|[ivx]{2,4})\)|(\p{Ll}|[ivx]{2,4})\.|\(\d{1,3}\)|\[\d{1,3}\])$`)
)

// A marker is what starts an item of a list.
type marker struct {
	left     float64
	words    int // how many of the line's words it takes; a label such as "(a)" stays in the text
	number   int
	isBullet bool
	isSure   bool // it could be nothing else
}

// A listLevel is a list that is open.
type listLevel struct {
	markerLeft, textLeft float64
	number               int // of its last item
}

// markerOf returns the marker with which a line starts, or nil.
func (c *column) markerOf(l *line) *marker {
	m := markerWord(l)
	if m == nil {
		m = c.drawnBullet(l)
	}
	if tag := l.tag(); tag.Item != 0 && tag.Item != c.lastItem {
		c.lastItem = tag.Item
		if m == nil && (l != c.lines[0] || !l.startsLower()) { // the first line may go on from the page before
			m = &marker{left: l.Left - l.size, isBullet: true}
		}
		if m != nil {
			m.isSure = true
		}
	}
	return m
}

func markerWord(l *line) *marker {
	if len(l.words) < 2 {
		return nil
	}
	text := l.words[0].Text
	first := firstRune(text)
	isOneRune := utf8.RuneCountInString(text) == 1
	m := &marker{left: l.Left, words: 1}
	switch {
	case isOneRune && (strings.ContainsRune(bullets, first) || unicode.Is(unicode.Co, first)): // symbol fonts use private characters
		m.isBullet, m.isSure = true, true
	case !l.hasSpaceBefore(1) && !IsRightToLeft(firstRune(l.words[1].Text)) || len(text) > len("(xviii)"):
		return nil
	case isOneRune && strings.ContainsRune(dashes, first):
		m.isBullet = true
	case itemNumber.MatchString(text):
		m.number, _ = strconv.Atoi(strings.Trim(text, ".)"))
		m.words = min(m.number, 1) // a list cannot be made to start at 0
	case itemLabel.MatchString(text):
		m.words = 0
	default:
		return nil
	}
	return m
}

// drawnBullet finds a bullet that is a shape and no character, as browsers print them.
func (c *column) drawnBullet(l *line) *marker {
	for _, dot := range c.Dots {
		before := Box{l.Left - 2.5*l.size, l.Top + 0.2*l.size, l.Left - 0.2*l.size, l.baseline}
		if before.HoldsCenterOf(dot) && near(dot.Width(), dot.Height(), 1) && dot.Width() < 0.6*l.size {
			return &marker{left: dot.Left, isBullet: true, isSure: true}
		}
	}
	return nil
}

// startsItem reports whether a marker, which may be nil, is one even though its line could go on with a paragraph.
// A sentence may be wrapped just before a number or a dash.
func (m *marker) startsItem(p *paragraph, l *line, j joint) bool {
	switch {
	case m == nil || l.heading != nil:
		return false
	case m.isSure || j == lineBreak:
		return true
	case p.isItem:
		return near(m.left, p.first.Left, l.size) || m.left > p.last.Left+l.size/2
	default:
		return p.last.endsSentence() || m.left > p.last.Left+l.size/2
	}
}

// openItem makes a block an item, at the depth of its marker. It returns the line without the marker.
func (r *Reader) openItem(b *Block, m *marker, l *line) *line {
	text := *l
	text.words = l.words[m.words:]
	text.Left = text.words[0].Left
	level := listLevel{m.left, text.Left, m.number}
	if m.words == 0 && !m.isBullet {
		level.textLeft = l.words[1].Left
	}
	// Numbers are aligned on the right, so one level's markers may start at different places.
	tolerance := 0.7 * l.size
	var innermost listLevel
	if len(r.lists) > 0 {
		innermost = r.lists[len(r.lists)-1]
	}
	r.lists = slices.DeleteFunc(r.lists, func(open listLevel) bool {
		isNext := open.number > 0 && open.number+1 == m.number && open == innermost && m.left < open.textLeft+2*l.size
		return isNext || open.markerLeft > level.markerLeft-tolerance || near(open.textLeft, level.textLeft, 1)
	})
	r.lists = append(r.lists[:min(len(r.lists), maxListDepth-1)], level)
	b.Kind, b.Number, b.Depth = Item, m.number, len(r.lists)
	return &text
}

// depthAt closes the lists that a block, which starts with a line, is not indented into. It returns how many stay open.
func (r *Reader) depthAt(l *line, look *headingLook) int {
	r.lists = slices.DeleteFunc(r.lists, func(open listLevel) bool {
		return l.Left < open.textLeft-0.3*l.size || look != nil || l.Left > open.textLeft+8*l.size && l.rows == nil
	})
	return len(r.lists)
}

// shiftLists moves the open lists to where they would be in the next column.
func (r *Reader) shiftLists(next *column) {
	if r.column == nil {
		return
	}
	shift := next.shiftFrom(r.column)
	for i := range r.lists {
		r.lists[i].markerLeft += shift
		r.lists[i].textLeft += shift
	}
}
