//go:build linux

package main

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A kind is a kind of block that is scored.
type kind string

const (
	headings   kind = "headings"
	paragraphs kind = "paragraphs"
	code       kind = "code"
	rows       kind = "rows"
)

func kinds() []kind { return []kind{headings, paragraphs, code, rows} }

// scores has a figure from 0 to 1 for each kind of which a manual has enough.
type scores map[kind]float64

// minBlocks is how many blocks of a kind it takes for their share to mean something.
const minBlocks = 20

var (
	linkTargetOrTag = regexp.MustCompile(`\]\([^)]*\)|<[^>]{1,8}>`)
	headingMarker   = regexp.MustCompile(`^#+ `)
	listMarker      = regexp.MustCompile(`^(?:[-*]|\d+\.) `)
	sectionNumber   = regexp.MustCompile(`^(?:chapter|appendix)?\d*`)
)

// score returns the share of the truth's blocks that the Markdown has as blocks of the same kind.
// For headings it is an F1, so that to mark every line as one gains nothing.
func (t *truth) score(markdown string) scores {
	got := readMarkdown(markdown)
	s := scores{headings: f1(titles(got.headings), titles(t.headings))}
	setShare(s, paragraphs, t.paragraphs, got.hasParagraph)
	setShare(s, code, t.code, func(block string) bool { return strings.Contains(got.code, block) })

	// A row whose first cell is nowhere in the text is taken to be in the HTML edition alone.
	everything := letters(markdown)
	printed := slices.DeleteFunc(slices.Clone(t.rows), func(cells []string) bool { return !strings.Contains(everything, cells[0]) })
	setShare(s, rows, printed, func(cells []string) bool { return got.rows[strings.Join(cells, "|")] })
	return s
}

func setShare[T any](s scores, k kind, blocks []T, isFound func(T) bool) {
	if len(blocks) < minBlocks {
		return
	}
	found := 0
	for _, block := range blocks {
		if isFound(block) {
			found++
		}
	}
	s[k] = float64(found) / float64(len(blocks))
}

// titles returns the set of some headings without their numbers, which the editions write differently.
func titles(numbered []string) map[string]bool {
	set := map[string]bool{}
	for _, heading := range numbered {
		set[sectionNumber.ReplaceAllString(heading, "")] = true
	}
	delete(set, "")
	return set
}

func f1(got, want map[string]bool) float64 {
	shared := 0
	for title := range got {
		if want[title] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(max(len(got)+len(want), 1))
}

// An output holds the blocks of a tool's Markdown, each reduced to its letters and digits.
type output struct {
	headings []string
	blocks   []string        // what stands between blank lines and the starts of list items
	code     string          // all that is fenced, since a page break may cut a block in two
	rows     map[string]bool // the cells that are not empty, joined by "|"
}

func readMarkdown(markdown string) output {
	prose, fenced := splitAtFences(markdown)
	got := output{blocks: []string{""}, code: letters(fenced), rows: map[string]bool{}}
	for line := range strings.Lines(linkTargetOrTag.ReplaceAllString(prose, "")) {
		trimmed := strings.TrimLeftFunc(line, unicode.IsSpace)
		if trimmed == "" || listMarker.MatchString(trimmed) {
			got.blocks = append(got.blocks, "")
		}
		got.blocks[len(got.blocks)-1] += letters(line)
		if headingMarker.MatchString(line) {
			got.headings = append(got.headings, letters(line))
		}
		if strings.HasPrefix(trimmed, "|") {
			got.rows[strings.Join(filledCells(strings.Split(line, "|")), "|")] = true
		}
	}
	return got
}

// splitAtFences returns the text outside code fences, with a blank line for each fence, and the text inside them.
func splitAtFences(markdown string) (prose, fenced string) {
	var outside, inside strings.Builder
	isInside := false
	for line := range strings.Lines(markdown) {
		switch {
		case strings.HasPrefix(strings.TrimSpace(line), "```"):
			isInside = !isInside
			outside.WriteString("\n")
		case isInside:
			inside.WriteString(line)
		default:
			outside.WriteString(line)
		}
	}
	return outside.String(), inside.String()
}

// hasParagraph reports whether a block is the paragraph, give or take an item's number before it and a footnote's mark after it.
func (o output) hasParagraph(paragraph string) bool {
	const maxBefore, maxAfter = 2, 7
	return slices.ContainsFunc(o.blocks, func(block string) bool {
		for range maxBefore + 1 {
			after, ok := strings.CutPrefix(block, paragraph)
			if ok && utf8.RuneCountInString(after) <= maxAfter {
				return true
			}
			_, size := utf8.DecodeRuneInString(block)
			block = block[size:]
		}
		return false
	})
}
