package urllist

import (
	"iter"
	"strings"
	"unicode"
)

// A row is one record of a table, or one line of a list.
type row struct {
	line   int
	cells  []string // trimmed
	quoted bool     // its first cell was in quotes
}

// rows splits text at delimiter, and passes over blank rows and comments. With
// a newline as the delimiter, each row has one cell.
//
// encoding/csv either refuses a stray quote, or lets it swallow the rows that
// follow. Here a quote that does not close its cell is ordinary text.
func rows(text string, delimiter byte) iter.Seq[row] {
	return func(yield func(row) bool) {
		for line, rest := 1, text; rest != ""; {
			r, after := cutRow(rest, delimiter)
			if isComment(rest, r) {
				r = row{}
				_, after, _ = strings.Cut(rest, "\n")
			}
			r.line = line
			line += strings.Count(rest[:len(rest)-len(after)], "\n")
			rest = after
			if r.width() > 0 && !yield(r) {
				return
			}
		}
	}
}

// isComment spares the rows that start with a column named #, or with a value
// such as "#1 seller" or #ff0000. text is the file from r on.
func isComment(text string, r row) bool {
	if !strings.HasPrefix(r.cells[0], "#") || r.quoted {
		return false
	}
	if r.width() < 2 || strings.HasPrefix(strings.TrimLeft(text, " \t"), "# ") {
		return true
	}
	label := r.cells[0][1:]
	return strings.ContainsAny(label, "# ./") && !unicode.IsDigit(rune(label[0]))
}

// width counts the cells up to the last that is filled.
func (r row) width() int {
	n := len(r.cells)
	for n > 0 && strings.Trim(r.cells[n-1], ",;") == "" {
		n--
	}
	return n
}

func cutRow(text string, delimiter byte) (r row, rest string) {
	stops := string([]byte{delimiter, '\n'})
	for {
		cell, rest, quoted := cutQuoted(text, stops)
		if !quoted {
			end := strings.IndexAny(text, stops)
			if end < 0 {
				end = len(text)
			}
			cell, rest = text[:end], text[end:]
		}
		r.quoted = r.quoted || quoted && r.cells == nil
		r.cells = append(r.cells, strings.TrimFunc(cell, unicode.IsSpace))
		if rest == "" || rest[0] == '\n' {
			return r, strings.TrimPrefix(rest, "\n")
		}
		text = rest[1:]
	}
}

// cutQuoted reads a quoted cell. What remains starts with one of stops, or is empty.
func cutQuoted(text, stops string) (cell, rest string, ok bool) {
	body, ok := strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
	for rest = body; ok; rest = rest[1:] {
		_, rest, ok = strings.Cut(rest, `"`)
		if !strings.HasPrefix(rest, `"`) {
			break
		}
	}
	if !ok {
		return "", "", false
	}
	cell = strings.ReplaceAll(body[:len(body)-len(rest)-1], `""`, `"`)
	rest = strings.TrimLeft(rest, " ")
	return cell, rest, rest == "" || strings.Contains(stops, rest[:1])
}
