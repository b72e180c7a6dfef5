package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/page"
)

// partBytes is how much one read returns.
const partBytes = 12_000

// read shows a part of the page or of a file, or of the lines there that match a query.
func (r *run) read(ctx context.Context, call *toolCall) (string, error) {
	what := "the page"
	var lines []string
	if call.File == "" {
		for _, line := range r.page.Lines {
			lines = append(lines, line.WithHref())
		}
	} else {
		text, err := r.fileText(ctx, call.File)
		if err != nil {
			return "", err
		}
		what, r.hasReadFile = fmt.Sprintf("%q", call.File), true
		lines = strings.Split(strings.TrimRight(escapeRefs(strings.ReplaceAll(text, "\r", "")), "\n"), "\n")
	}
	if call.Query != "" {
		what += fmt.Sprintf(" where it has %.100q", call.Query)
		lines = search(lines, call.Query, call.File != "")
		if lines == nil {
			return "Found nothing in " + what + ".", nil
		}
	}

	parts := split(strings.Join(lines, "\n"))
	n := max(call.Part, 1)
	if n > len(parts) {
		return "", fmt.Errorf("there is no part %d; the last is %d", n, len(parts))
	}
	if call.File != "" {
		r.sources.texts.add(parts[n-1])
	}
	call.excerpt = page.Quote(parts[n-1])
	return fmt.Sprintf("Read %s, part %d of %d.", what, n, len(parts)), nil
}

// search returns the lines that have the most words of query, with their
// neighbours. Of a file it keeps the first line too, which may name its columns.
func search(lines []string, query string, keepFirst bool) (found []string) {
	words := strings.Fields(strings.ToLower(query))
	scores := make([]int, len(lines))
	best := 1
	for i, line := range lines {
		line = strings.ToLower(line)
		for _, word := range words {
			if strings.Contains(line, word) {
				scores[i]++
			}
		}
		best = max(best, scores[i])
	}
	if !slices.Contains(scores, best) {
		return nil
	}
	const before, after = 1, 2
	previous := -1
	for i, line := range lines {
		if i == 0 && keepFirst || slices.Contains(scores[max(i-after, 0):min(i+before+1, len(lines))], best) {
			if i > previous+1 {
				found = append(found, "…")
			}
			found, previous = append(found, line), i
		}
	}
	return found
}

// split cuts text into parts, between lines where it can.
func split(text string) (parts []string) {
	for len(text) > partBytes {
		cut := strings.LastIndexByte(text[:partBytes], '\n')
		if cut <= 0 {
			for cut = partBytes; cut > partBytes-utf8.UTFMax && !utf8.RuneStart(text[cut]); {
				cut--
			}
		}
		parts, text = append(parts, text[:cut]), strings.TrimPrefix(text[cut:], "\n")
	}
	return append(parts, text)
}
