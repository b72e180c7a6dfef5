package document

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// bullet stands for the number of an item that has none.
const bullet = -1

// A flow is a series of blocks. It makes nested lists of paragraphs that only know their level.
type flow struct {
	parent *html.Node
	lists  []openList // outermost first
}

type openList struct {
	node, item *html.Node
	level      int
	next       int // the number that would continue the list, or bullet
}

// endLists returns the element for a block that is in no list.
func (f *flow) endLists() *html.Node {
	f.lists = nil
	return f.parent
}

// within returns the element for a block that continues the last item at a level.
func (f *flow) within(level int) *html.Node {
	for len(f.lists) > 0 && f.lists[len(f.lists)-1].level > level {
		f.lists = f.lists[:len(f.lists)-1]
	}
	if len(f.lists) == 0 {
		return f.parent
	}
	return f.lists[len(f.lists)-1].item
}

// item adds an item to the list at a level, or to a new one if its number does not continue that.
func (b *builder) item(f *flow, level, number int) *html.Node {
	f.within(level)
	last := len(f.lists) - 1
	if last < 0 || f.lists[last].level != level || f.lists[last].next != number {
		list := b.list(f.within(level-1), number)
		f.lists = append(f.lists, openList{node: list, level: level, next: bullet})
	}
	list := &f.lists[len(f.lists)-1]
	list.item = b.add(list.node, atom.Li)
	if number != bullet {
		list.next = number + 1
	}
	return list.item
}

func (b *builder) list(parent *html.Node, start int) *html.Node {
	if start == bullet {
		return b.add(parent, atom.Ul)
	}
	list := b.add(parent, atom.Ol)
	if start != 1 {
		b.set(list, "start", strconv.Itoa(start))
	}
	return list
}

// A counter numbers the items of a list or the headings of an outline. The first level is 0.
type counter [maxLevels]struct {
	number    int
	isStarted bool
}

// next returns the number of a new item, and starts the levels below it anew.
func (c *counter) next(level, start int) int {
	number := c.current(level, start-1) + 1
	c.restart(level)
	c[level].number, c[level].isStarted = number, true
	return number
}

// current returns the number of the last item at a level, or start if there is none.
func (c *counter) current(level, start int) int {
	if !c[level].isStarted {
		return start
	}
	return c[level].number
}

func (c *counter) restart(level int) { clear(c[level:]) }

// numeral writes a number in the series that begins with first: "a", "A", "i", "I", or else 1.
func numeral(number int, first string) string {
	const letters, largest = 26, 3999
	if number < 1 || number > largest {
		return strconv.Itoa(number)
	}
	switch first {
	case "a", "A":
		letter := rune(first[0]) + rune((number-1)%letters)
		return strings.Repeat(string(letter), (number-1)/letters+1)
	case "i":
		return strings.ToLower(roman(number))
	case "I":
		return roman(number)
	}
	return strconv.Itoa(number)
}

func roman(number int) string {
	signs := [...]string{"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"}
	var out strings.Builder
	for i, value := range [...]int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		out.WriteString(strings.Repeat(signs[i], number/value))
		number %= value
	}
	return out.String()
}
