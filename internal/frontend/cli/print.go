package cli

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// write prints text for people.
func write(w io.Writer, text string) error {
	_, err := io.WriteString(w, printable(text))
	return err
}

// printable leaves out control characters, which a terminal would obey, since much text comes from pages.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// oneLine keeps a page's text to one line, and from turning the rest of that around.
func oneLine(text string) string {
	isGap := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r) }
	return strings.Join(strings.FieldsFunc(text, isGap), " ")
}

// shellWord returns text as one word of a command that a person can paste.
func shellWord(text string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("./_-:", r)
	}
	if !strings.ContainsFunc(text, isSpecial) {
		return text
	}
	if runtime.GOOS == "windows" {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// say prints a line of commentary. If that fails, there is nowhere to say so.
func say(w io.Writer, format string, args ...any) { _ = write(w, fmt.Sprintf(format, args...)+"\n") }

// printOne prints v as JSON with --json, and otherwise prints text.
func (s *session) printOne(v any, text string) error {
	if s.json {
		return writeJSON(s.Stdout, v)
	}
	return write(s.Stdout, text)
}

// printList prints a line of JSON for each item with --json, and otherwise prints text.
func printList[T any](s *session, items []T, text string) error {
	if !s.json {
		return write(s.Stdout, text)
	}
	for _, item := range items {
		if err := writeJSON(s.Stdout, item); err != nil {
			return err
		}
	}
	return nil
}

// writeJSON prints v on one line.
func writeJSON(w io.Writer, v any) error {
	line, err := shape.Marshal(v)
	if err != nil {
		return err
	}
	if bytes.IndexByte(line, c1Lead) >= 0 {
		line = escapeC1(line)
	}
	_, err = w.Write(append(line, '\n'))
	return err
}

// c1Lead starts, in UTF-8, each of the second block of control characters, which JSON lets stand as they are.
const c1Lead = 0xc2

func escapeC1(text []byte) []byte {
	escaped := make([]byte, 0, len(text))
	for {
		i := bytes.IndexByte(text, c1Lead)
		switch {
		case i < 0 || i+1 == len(text):
			return append(escaped, text...)
		case text[i+1] <= 0x9f:
			escaped = fmt.Appendf(append(escaped, text[:i]...), `\u%04x`, text[i+1])
		default:
			escaped = append(escaped, text[:i+2]...)
		}
		text = text[i+2:]
	}
}

func table(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // a Builder takes all
	}
	_ = w.Flush()
	return out.String()
}
