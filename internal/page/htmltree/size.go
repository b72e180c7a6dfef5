package htmltree

import (
	"bytes"
	"slices"

	"golang.org/x/net/html/atom"
)

// checkSize estimates what the parser would build, since it has no bound of its
// own: a tag of three bytes becomes a node of over a hundred.
func checkSize(document []byte) error {
	var (
		open                             openFormatting
		starts, ends, attributes, copies int
		merged                           int // repeated html and body tags add to one element
	)
	for tag := range Scan(document) {
		if tag.IsEnd {
			ends++ // a stray one can make an element too
		} else {
			starts++
		}
		if tag.Name == atom.Html || tag.Name == atom.Body {
			merged += tag.Attributes
		}
		attributes += tag.Attributes
		copies += open.note(tag)
		switch {
		case max(starts, ends) > maxElements:
			return ErrTooManyElements
		case attributes > maxAttributes || max(tag.Attributes, merged) > maxOwnAttributes:
			return ErrTooManyAttributes
		case len(open.tags) > maxDepth:
			return ErrTooDeep
		case copies > maxCopies:
			return ErrTooManyCopies
		}
	}
	return nil
}

// openFormatting lists the formatting tags, such as <b>, that are not closed yet.
// The parser repeats them all in every later block, so a small document can
// grow a huge tree.
type openFormatting struct {
	tags   []Tag
	weight int   // the sum of the open tags' weights
	tables []int // how many tags were open when each table started
}

// note takes the next tag, and returns the weight of the copies it may cause.
func (o *openFormatting) note(tag Tag) (copies int) {
	switch tag.Name {
	case atom.A, atom.Nobr:
		o.close(tag.Name) // these do not nest
		if !tag.IsEnd {
			o.open(tag)
		}
	case atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		if tag.IsEnd {
			o.close(tag.Name)
		} else {
			o.open(tag)
		}
	case atom.Td, atom.Th:
		o.leaveCell()
	case atom.Table:
		if !tag.IsEnd {
			o.tables = append(o.tables, len(o.tags))
		} else if len(o.tables) > 0 {
			o.leaveCell()
			o.tables = o.tables[:len(o.tables)-1]
		}
	default:
		return o.weight
	}
	return 0
}

func (o *openFormatting) open(tag Tag) {
	const maxIdentical = 3 // the parser forgets any more
	identical := 0
	for i := range o.tags {
		if bytes.Equal(o.tags[i].Raw, tag.Raw) {
			identical++
		}
	}
	if identical < maxIdentical {
		o.tags = append(o.tags, tag)
		o.weight += weightOf(tag)
	}
}

func (o *openFormatting) close(name atom.Atom) {
	for i := range slices.Backward(o.tags) {
		if o.tags[i].Name == name {
			o.remove(i)
			return
		}
	}
}

// leaveCell forgets what was left open in a cell, as the parser does.
func (o *openFormatting) leaveCell() {
	for len(o.tables) > 0 && len(o.tags) > o.tables[len(o.tables)-1] {
		o.remove(len(o.tags) - 1)
	}
}

func (o *openFormatting) remove(i int) {
	o.weight -= weightOf(o.tags[i])
	o.tags = slices.Delete(o.tags, i, i+1)
}

// weightOf counts a tag's attributes and its length, since every copy has them.
func weightOf(tag Tag) int { return 1 + tag.Attributes + len(tag.Raw)/256 }
