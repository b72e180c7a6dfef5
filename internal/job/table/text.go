package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/trawlfleet/trawl/internal/job/textfile"
)

var (
	// fenceLine matches the lines around a table that was copied from Markdown.
	fenceLine = regexp.MustCompile("^```\\w*$")
	// Western words do not have so many accents in a row. Other scripts, misread, do.
	garbled = regexp.MustCompile(`[^\x00-\x7F]{3}`)
)

// maxLineBytes bounds one line, which may be a whole array of JSON.
const maxLineBytes = 128 << 20

// readText reads a file that is not a workbook, and starts with head.
func (t *Table) readText(in io.Reader, head []byte) error {
	text, err := t.createTemp()
	if err != nil {
		return err
	}
	if err := t.decode(text, transform.NewReader(in, textfile.NewDecoder(head, encoding.Nop))); err != nil {
		return err
	}
	start, err := io.ReadAll(io.NewSectionReader(text, 0, 64<<10))
	if err != nil {
		return err
	}
	if jsonStart.Match(start) {
		return t.readJSON(text)
	}
	return t.readCSV(text, start)
}

// decode copies in to text, as UTF-8 with plain newlines. Each line keeps its number.
func (t *Table) decode(text io.Writer, in io.Reader) error {
	out := bufio.NewWriter(text)
	lines := bufio.NewScanner(fillingReader{in})
	lines.Buffer(nil, maxLineBytes)
	lines.Split(splitLines)
	number := 1
	for ; lines.Scan(); number++ {
		if bytes.IndexByte(lines.Bytes(), 0) >= 0 {
			return atLine(number, errors.New("it is not text; save the file as CSV in UTF-8, or as .xlsx"))
		}
		// Files that were joined have byte order marks in the middle. An old DOS tool ends one with Ctrl-Z.
		raw := strings.TrimSuffix(strings.TrimPrefix(lines.Text(), "\uFEFF"), "\x1A")
		line := textfile.Guess(raw)
		if line != raw && !t.isGuessed {
			t.isGuessed = true
			t.notef("Line %d is not UTF-8, and was read as Windows-1252. If letters come out wrong, save the file as UTF-8.", number)
		}
		if !fenceLine.MatchString(line) {
			_, _ = out.WriteString(line) // Flush returns the error
		}
		_ = out.WriteByte('\n')
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return atLine(number, fmt.Errorf("it is longer than the limit of %d MiB; write a row on each line", maxLineBytes>>20))
	}
	return errors.Join(lines.Err(), out.Flush())
}

// A fillingReader fills each buffer. A Scanner searches all of its own again after every read, which on a long line would take minutes.
type fillingReader struct{ io.Reader }

func (r fillingReader) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Reader.Read(p[n:])
		n += more
	}
	return n, err
}

// splitLines is [bufio.ScanLines] for which a carriage return alone also ends a line.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	i := bytes.IndexAny(data, "\r\n")
	if i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (t *Table) isGarbled(cell string) bool { return t.isGuessed && garbled.MatchString(cell) }

func unknownEncoding(cell string) error {
	return fmt.Errorf("%.80q is in an unknown encoding; save the file as UTF-8", cell)
}
