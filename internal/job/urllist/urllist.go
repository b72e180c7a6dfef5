// Package urllist owns reading a file of start URLs as people really save it:
// a plain list, a table or JSON, from any editor or spreadsheet.
//
// A file that could be read in two ways is refused, with the line and the fix.
package urllist

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// fenceLine matches the lines around a list that was copied from Markdown.
var fenceLine = regexp.MustCompile("(?m)^```\\w*$")

// Read returns the URLs in r, in order and with any repeats. Each is in
// canonical form, unless it has a {{name}} that the job is yet to fill.
func Read(r io.Reader) ([]string, error) {
	data, err := io.ReadAll(io.LimitReader(r, tasks.MaxJobBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > tasks.MaxJobBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; split it into several jobs", tasks.MaxJobBytes>>20)
	}
	text, guessed, err := decode(data)
	if err != nil {
		return nil, err
	}
	text = fenceLine.ReplaceAllString(text, "")
	l := list{guessed: guessed}
	if isJSON(text) {
		err = l.readJSON(text)
	} else {
		err = l.readText(text)
	}
	if err != nil {
		return nil, err
	}
	if len(l.urls) == 0 {
		return nil, errors.New("it has no URLs; write one on each line, like https://example.com/page")
	}
	return l.urls, nil
}

// decode returns data as UTF-8 with plain newlines, and whether it had to guess
// the encoding.
func decode(data []byte) (text string, guessed bool, err error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) {
		return "", false, errors.New("it is a workbook (such as .xlsx) or an archive, not text; save the sheet as CSV")
	}
	// Files that were joined have byte order marks in the middle. An old DOS tool ends one with Ctrl-Z.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x1A", "").Replace(string(textfile.FromUTF16(data)))
	if i := strings.IndexByte(text, 0); i >= 0 {
		return "", false, atLine(lineAt(text, i), errors.New("it is not text; save the file as UTF-8"))
	}
	if utf8.ValidString(text) {
		return text, false, nil
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(textfile.Guess(line))
	}
	return out.String(), true, nil
}

// A list gathers a file's URLs.
type list struct {
	urls    []string
	guessed bool   // the file was taken to be Windows-1252
	field   string // the JSON field that the last URL came from
}

func (l *list) add(cell string) error {
	url, err := parseCell(cell)
	switch {
	case err != nil:
		return fmt.Errorf("%.80q: %w", cell, err)
	case l.guessed && garbled.MatchString(cell):
		return fmt.Errorf("%.80q is in an unknown encoding; save the file as UTF-8", cell)
	case len(l.urls) == tasks.MaxURLs:
		return fmt.Errorf("there are more URLs than the limit of %d; split them into several jobs", tasks.MaxURLs)
	}
	l.urls = append(l.urls, url)
	return nil
}

func atLine(number int, err error) error { return fmt.Errorf("line %d: %w", number, err) }

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
