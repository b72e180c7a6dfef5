//go:build linux

package main

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/unicode/norm"
)

// A shorter paragraph or code block could be matched by chance.
const (
	minParagraphLetters = 101
	minCodeLetters      = 21
)

// A truth holds the blocks of an HTML edition, each reduced to its letters and digits.
type truth struct {
	headings, paragraphs, code []string
	rows                       [][]string // the cells that are not empty
}

// addPage adds the outermost blocks of a page, so the paragraphs in a cell count only as their row.
// It goes by the tags as they are written, since the manuals are XHTML, which HTML's rules would nest otherwise.
func (t *truth) addPage(page string) {
	var (
		open         string   // the tag of the block that is being read
		texts        []string // the block's text, or that of each of its cells
		isNavigation bool
	)
	tokens := html.NewTokenizer(strings.NewReader(page))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		switch tag := token.Data; {
		case token.Type == html.TextToken && open != "":
			texts[len(texts)-1] += token.Data
		case token.Type == html.EndTagToken && tag == open:
			t.addBlock(open, texts)
			open = ""
		case token.Type == html.SelfClosingTagToken:
			tokens.NextIsNotRawText()
		case token.Type != html.StartTagToken, tag == "tr" && isNavigation:
		case tag == "table":
			isNavigation = slices.ContainsFunc(token.Attr, marksNavigation)
		case isBlock(tag) && (open == "" || open == "p"): // a paragraph's end tag may be left out
			open, texts = tag, []string{""}
		case open == "tr" && (tag == "td" || tag == "th"):
			texts = append(texts, "")
		}
	}
}

func isBlock(tag string) bool {
	return slices.Contains([]string{"h1", "h2", "h3", "h4", "h5", "h6", "p", "pre", "tr"}, tag)
}

// marksNavigation recognizes a table that lays out an index or a bar of links, which is no table in print.
func marksNavigation(attribute html.Attribute) bool {
	return strings.HasPrefix(attribute.Val, "index") || strings.HasPrefix(attribute.Val, "Navigation")
}

func (t *truth) addBlock(tag string, texts []string) {
	text := letters(texts[0])
	switch tag {
	case "p":
		if utf8.RuneCountInString(text) >= minParagraphLetters {
			t.paragraphs = append(t.paragraphs, text)
		}
	case "pre":
		if utf8.RuneCountInString(text) >= minCodeLetters {
			t.code = append(t.code, text)
		}
	case "tr":
		if cells := filledCells(texts); len(cells) > 1 {
			t.rows = append(t.rows, cells)
		}
	default:
		t.headings = append(t.headings, text)
	}
}

// letters returns the letters and digits of a text, in lower case and with ligatures taken apart.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(text))
}

// filledCells returns the letters of each cell that has any.
func filledCells(cells []string) (filled []string) {
	for _, cell := range cells {
		if text := letters(cell); text != "" {
			filled = append(filled, text)
		}
	}
	return filled
}
