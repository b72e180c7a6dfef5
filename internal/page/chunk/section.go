package chunk

import (
	"html"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	maxHeadingBytes = 4096 // of Markdown, to be read
	maxTitleRunes   = 200
)

// A section is a heading and what follows it. The one of level 0 is the page.
type section struct {
	parent *section
	level  int
	start  int
	title  string
}

// enter returns the section that a heading begins, when s is the one before it.
func (s *section) enter(heading block, markdown string) *section {
	for s.level >= heading.level {
		s = s.parent
	}
	return &section{parent: s, level: heading.level, start: heading.start, title: titleOf(markdown[heading.start:heading.end])}
}

// path returns the titles from the outermost section to s. It is never nil.
func (s *section) path() []string {
	titles := []string{}
	for ; s.parent != nil; s = s.parent {
		titles = append(titles, s.title)
	}
	slices.Reverse(titles)
	return titles
}

// titleOf returns the words of a heading, without their markup.
func titleOf(heading string) string {
	source := []byte(heading[:min(len(heading), maxHeadingBytes)])
	var words strings.Builder
	root := goldmark.DefaultParser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(n ast.Node, isEntering bool) (ast.WalkStatus, error) { // it returns no error
		switch n := n.(type) {
		case *ast.Text:
			if isEntering {
				words.WriteString(literal(n, source))
			}
		case *ast.AutoLink:
			if isEntering {
				words.Write(n.Label(source))
			}
		}
		return ast.WalkContinue, nil
	})
	title := []rune(strings.Join(strings.Fields(words.String()), " "))
	return string(title[:min(len(title), maxTitleRunes)])
}

// literal returns the characters that a text stands for.
func literal(n *ast.Text, source []byte) string {
	if n.IsRaw() {
		return string(n.Value(source))
	}
	value := strings.ReplaceAll(string(n.Value(source)), `\&`, "&amp;") // an escaped ampersand starts no entity
	return html.UnescapeString(string(util.UnescapePunctuations([]byte(value))))
}
