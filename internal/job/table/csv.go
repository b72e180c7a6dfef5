package table

import (
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// noDelimiter reads each line of a plain list as one cell. No text has this control character.
const noDelimiter = '\x1F'

var errOpenQuote = errors.New(`a quote opens a cell and nothing closes it; close it, and write a quote inside a cell as ""`)

// readCSV reads a text that begins with start.
func (t *Table) readCSV(text io.ReaderAt, start []byte) error {
	delimiter, err := findDelimiter(text, start)
	if err != nil {
		return err
	}
	t.isList = delimiter == noDelimiter
	return t.readGrid(csvRecords(text, delimiter), true)
}

// csvRecords returns the records of text that are not blank.
func csvRecords(text io.ReaderAt, delimiter rune) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		in := &limitedReader{r: fromStart(text), err: errLongRow}
		s := csvScanner{text: text, in: in, reader: csv.NewReader(in), line: 1}
		s.reader.Comma = delimiter
		s.reader.FieldsPerRecord = -1
		for {
			r, err := s.next()
			switch {
			case errors.Is(err, io.EOF):
				return
			case err == nil && r.width() == 0:
			case !yield(r, err) || err != nil:
				return
			}
		}
	}
}

// A csvScanner reads each record together with its source, which shows its quotes.
type csvScanner struct {
	text   io.ReaderAt
	in     *limitedReader
	reader *csv.Reader
	line   int
}

// next returns an empty record for a line that has only delimiters, or that names the delimiter.
func (s *csvScanner) next() (record, error) {
	s.in.left = maxRowBytes
	start := s.reader.InputOffset()
	cells, parseErr := s.reader.Read()
	if errors.Is(parseErr, io.EOF) {
		return record{}, io.EOF
	}
	raw := make([]byte, s.reader.InputOffset()-start)
	if _, err := s.text.ReadAt(raw, start); err != nil {
		return record{}, err
	}
	source := strings.TrimLeft(string(raw), "\n")
	line := s.line + len(raw) - len(source)
	s.line = line + strings.Count(source, "\n")
	r, err := newRecord(source, cells, parseErr, s.reader.Comma)
	switch {
	case err != nil:
		return record{}, atLine(line, err)
	case strings.Trim(source, ",; \t\n") == "", line == 1 && excelHint.MatchString(source):
		return record{}, nil
	}
	r.Line = line
	return r, nil
}

// newRecord makes a record of what encoding/csv read from source.
func newRecord(source string, cells []string, parseErr error, delimiter rune) (r record, err error) {
	source = strings.TrimSuffix(source, "\n")
	start := strings.TrimLeft(source, " ")
	isOneLine := !strings.Contains(source, "\n")
	switch {
	case errors.Is(parseErr, csv.ErrQuote) && !isOneLine:
		return r, errOpenQuote
	case errors.Is(parseErr, csv.ErrQuote), errors.Is(parseErr, csv.ErrBareQuote):
		cells, err = splitLoosely(source, string(delimiter))
	default:
		err = parseErr
	}
	r = record{Cells: cells, Quoted: strings.HasPrefix(start, `"`)}
	r.mayBeComment = isOneLine && isComment(strings.TrimLeft(start, " \t"), r)
	if r.mayBeComment && errors.Is(err, errOpenQuote) {
		return record{}, nil
	}
	return r, err
}

var quotedCell = regexp.MustCompile(`^ *"((?:[^"]|"")*)" *`)

// splitLoosely splits a record that encoding/csv refuses for a quote, as in `12" disc` or `a, "b"`. A quote that does
// not enclose its cell is ordinary text. That package's LazyQuotes would let it swallow the rows that follow.
func splitLoosely(source, delimiter string) (cells []string, err error) {
	for hasMore := true; hasMore; {
		var cell string
		match := quotedCell.FindStringSubmatch(source)
		switch {
		case match != nil && (match[0] == source || strings.HasPrefix(source[len(match[0]):], delimiter)):
			cell = strings.ReplaceAll(match[1], `""`, `"`)
			_, source, hasMore = strings.Cut(source[len(match[0]):], delimiter)
		case match == nil && strings.HasPrefix(strings.TrimLeft(source, " "), `"`):
			return append(cells, source), errOpenQuote
		default:
			cell, source, hasMore = strings.Cut(source, delimiter)
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

// isComment spares the rows that start with a column named #, or with a value such as "#1 seller" or #ff0000.
func isComment(source string, r record) bool {
	if !strings.HasPrefix(source, "#") {
		return false
	}
	if r.width() < 2 || strings.HasPrefix(source, "# ") {
		return true
	}
	label := strings.TrimPrefix(trim(r.Cells[0]), "#")
	return strings.ContainsAny(label, "# ./") && !unicode.IsDigit(rune(label[0]))
}
