// Package layout owns the step from words at places on pages to headings, paragraphs, lists, code, tables and footnotes.
//
// It goes by geometry, by the order in which words are drawn, and by a file's tags and bookmarks. It knows no language.
// Distances are in ems, which are multiples of the size of the type, unless they say that they are in points.
//
// A page goes through these steps, each in a file of its own: tables that have tags or rules are lifted out, running
// headers are dropped, the rest is parted into columns, and each column's lines become blocks.
package layout

import (
	"context"
	"slices"
)

// lookahead is how many pages wait to be laid out, so that running headers and the usual type can be known.
// Only these keep their words, so the memory needed does not grow with the file, but for its text.
const lookahead = 12

// A Kind is what a block is.
type Kind int

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading
	Item
	Code
	Table
)

// A Document is all that a file says, in reading order.
type Document struct {
	Blocks []*Block
	Notes  []*Note
	// Running has the texts of the running headers and footers, once each.
	Running []string
}

// A Block is a part of a document that starts on a new line.
type Block struct {
	Kind  Kind
	Page  int // where it starts
	Level int // of a heading, from 1
	Depth int // how many lists it is in; an item is in its own
	// Number is that of an item in a numbered list, or 0.
	Number int
	Text   Text
	Rows   []Row

	look *headingLook // set if it is a heading, or may turn out to be one
}

// A Row is a row of a table. Its cells fill all the columns.
type Row struct {
	Page     int
	IsHeader bool
	Cells    []Cell
}

// A Cell is a cell of a table.
type Cell struct {
	Text    Text
	Columns int // how many it spans
}

// A Note is a footnote.
type Note struct {
	Page   int
	Blocks []*Block
}

// A Reader lays out one file, a page at a time.
type Reader struct {
	ctx       context.Context
	doc       Document
	bookmarks map[int][]Bookmark // by page
	waiting   []*sheet
	margins   []*margins // of the waiting pages, and as many before them
	stats     *stats
	words     vocabulary

	// These are still open to what the next column or page has.
	paragraph *paragraph
	code      *listing
	table     *table
	lists     []listLevel
	note      *Reader // that of the last footnote

	interrupted   *paragraph
	interruptedIn int // the page

	isNote bool    // it reads one footnote
	column *column // the one being read
}

// NewReader returns a reader for a file with these bookmarks. Once ctx ends it does no more, and its document is not whole.
func NewReader(ctx context.Context, bookmarks []Bookmark) *Reader {
	r := &Reader{ctx: ctx, bookmarks: map[int][]Bookmark{}, stats: newStats(), words: vocabulary{}}
	for _, b := range bookmarks {
		r.bookmarks[b.Page] = append(r.bookmarks[b.Page], b)
	}
	return r
}

// Add takes the next page, and may change it.
func (r *Reader) Add(page *Page) {
	s := newSheet(page)
	r.stats.add(s)
	r.words.add(s)
	r.margins = append(r.margins, s.margins)
	if len(r.margins) > 2*lookahead+1 {
		r.margins = slices.Delete(r.margins, 0, 1)
	}
	r.waiting = append(r.waiting, s)
	if len(r.waiting) > lookahead {
		r.readSheet(r.waiting[0])
		r.waiting = slices.Delete(r.waiting, 0, 1)
	}
}

// Finish lays out the last pages, and returns the document.
func (r *Reader) Finish() *Document {
	for _, s := range r.waiting {
		r.readSheet(s)
	}
	r.closeTable()
	rankHeadings(r.doc.Blocks)
	r.words.mendHyphens(&r.doc)
	return &r.doc
}

func (r *Reader) readSheet(s *sheet) {
	s.body = r.stats.body()
	r.dropRunning(s)
	columns := s.columns()
	for _, c := range columns {
		r.takeNotes(c)
	}
	markHeadings(columns, r.bookmarks[s.Number])
	for _, c := range columns {
		r.readColumn(c)
	}
	r.addTurned(s)
}

func (r *Reader) readColumn(c *column) {
	r.shiftLists(c)
	r.column = c
	for rest := c.lines; len(rest) > 0 && r.ctx.Err() == nil; {
		if rows, used := r.tableAt(rest); used > 0 {
			r.addTable(rows, rest[0])
			rest = rest[used:]
			continue
		}
		r.closeTable()
		if !r.addCode(rest) {
			r.addText(rest[0])
		}
		rest = rest[1:]
	}
}

// addTurned makes paragraphs of a page's text that runs in another direction, such as a stamp in the margin.
func (r *Reader) addTurned(s *sheet) {
	for _, w := range s.turned {
		b := &Block{Page: s.Number}
		b.Text.add(w.Text, Style{Page: s.Number})
		r.doc.Blocks = append(r.doc.Blocks, b)
	}
}
