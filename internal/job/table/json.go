package table

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A quoted string is left to the reader of CSV, unless it has JSON's escapes.
var jsonStart = regexp.MustCompile(`^(?:\s*#.*\n)*\s*(?:\{\s*["'}]|\[\s*["'{\[\]]|"[^"\n]*\\[/u][^"\n]*"\s*(?:\n|$))`)

var (
	errNotObject  = errors.New(`a value is not a row; write each like {"url":"https://example.com"}`)
	errLargeValue = fmt.Errorf("a value is larger than the limit of %d MiB; write a row on each line", maxLineBytes>>20)
)

// readJSON reads a series of values, each a row or an array of rows. An array is streamed.
func (t *Table) readJSON(text io.ReaderAt) error {
	t.isJSON = true
	lines := &jsonLines{in: bufio.NewReader(fromStart(text)), line: 1}
	in := &limitedReader{r: lines, err: errLargeValue}
	decoder := json.NewDecoder(in)
	for inArray, isFirst := false, true; ; isFirst = false {
		in.left = maxLineBytes
		hasMore := decoder.More()
		next, offset := peek(decoder)
		line := lines.lineAt(offset)
		var err error
		switch {
		case next == 0 && !inArray:
			return t.finishJSON(lines.err)
		case next == '[' && !inArray, !hasMore:
			_, err = decoder.Token()
			inArray = !inArray
		default:
			var value json.RawMessage
			err = decoder.Decode(&value)
			if err == nil {
				line = lines.lineAt(decoder.InputOffset() - int64(len(value)))
				err = t.addValue(value, line, isFirst && !decoder.More())
			}
		}
		if _, ok := errors.AsType[*json.SyntaxError](err); ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf(`it is not valid JSON (%w); write each row like {"url":"https://example.com"}`, err)
		}
		if err != nil {
			return atLine(line, err)
		}
	}
}

// peek returns the decoder's next byte that is not a space, and its offset. The byte is 0 if the decoder holds none.
func peek(decoder *json.Decoder) (next byte, offset int64) {
	buffered := decoder.Buffered()
	offset = decoder.InputOffset()
	for one := make([]byte, 1); ; offset++ {
		if n, _ := buffered.Read(one); n == 0 {
			return 0, offset
		}
		if one[0] > ' ' {
			return one[0], offset
		}
	}
}

func (t *Table) finishJSON(readErr error) error {
	t.Header = t.Columns
	for i := range t.Columns {
		t.places = append(t.places, i)
	}
	if errors.Is(readErr, io.EOF) {
		return nil
	}
	return readErr
}

// addValue adds the rows in value. isWholeFile says that the file has no other.
func (t *Table) addValue(value json.RawMessage, line int, isWholeFile bool) error {
	switch {
	case value[0] == '"':
		return t.addObject(shape.Members{{Name: "url", Value: value}}, line)
	case value[0] == '[' && t.options.onlyURLs:
		return t.addArray(value, line)
	case value[0] != '{':
		return errNotObject
	}
	object := shape.MembersOf(value)
	if list := wrappedRows(object); list != nil && (isWholeFile || t.options.onlyURLs && len(object) == 1) {
		return t.addArray(list, line)
	}
	if t.isSummary(object) {
		return nil
	}
	return t.addObject(object, line)
}

// isSummary reports whether object is the last line of the results that Trawl printed.
func (t *Table) isSummary(object shape.Members) bool {
	isOwnOutput := t.options.onlyURLs || slices.Contains(t.Columns, "url") && object.Get("counts") != nil
	return isOwnOutput && Text(object.Get("type")) == tasks.TypeSummary && object.Get("url") == nil
}

// wrappedRows returns the list in an object such as {"count":2,"pages":[…]}, or nil if the object is itself a row.
func wrappedRows(object shape.Members) json.RawMessage {
	isList := func(m shape.Member) bool { return m.Value[0] == '[' }
	if count(object, isList) != 1 || slices.ContainsFunc(object, func(m shape.Member) bool { return isURL(Text(m.Value)) }) {
		return nil
	}
	list := object[slices.IndexFunc(object, isList)].Value
	if len(object) == 1 || bytes.TrimSpace(list[1:])[0] == '{' {
		return list
	}
	return nil
}

func (t *Table) addArray(array json.RawMessage, line int) error {
	var elements []json.RawMessage
	if err := json.Unmarshal(array, &elements); err != nil {
		return err
	}
	for _, element := range elements {
		if err := t.addValue(element, line, false); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) addObject(object shape.Members, line int) error {
	if len(object) == 0 {
		return nil
	}
	r := record{Line: line, Cells: make([]string, len(t.Columns)), Values: make([]json.RawMessage, len(t.Columns))}
	for _, m := range object {
		column := slices.Index(t.Columns, m.Name)
		if column < 0 {
			column = len(t.Columns)
			t.Columns = append(t.Columns, m.Name)
			r.Cells, r.Values = append(r.Cells, ""), append(r.Values, nil)
		}
		switch {
		case column == MaxColumns:
			return errManyColumns
		case r.Values[column] != nil:
			return fmt.Errorf("the object has the field %.40q twice; remove or rename one", m.Name)
		}
		r.Cells[column], r.Values[column] = Text(m.Value), m.Value
	}
	return t.add(r)
}

// Text returns a JSON value as the text of a cell. A number keeps its digits, and null is empty.
func Text(value json.RawMessage) string {
	var text string
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // it has been decoded before
	return compact.String()
}

// jsonLines passes text on without its comments, and knows the line of each byte. No JSON string spans lines, so none is harmed.
type jsonLines struct {
	in       *bufio.Reader
	err      error
	pending  []byte
	offset   int64   // of the end of pending
	lineEnds []int64 // the offsets that lineAt has yet to pass
	line     int

	isMidLine, isInComment bool
}

func (l *jsonLines) Read(p []byte) (int, error) {
	for len(l.pending) == 0 {
		if l.err != nil {
			return 0, l.err
		}
		part, err := l.in.ReadSlice('\n')
		if !l.isMidLine {
			l.isInComment = bytes.HasPrefix(bytes.TrimSpace(part), []byte("#"))
		}
		l.isMidLine = errors.Is(err, bufio.ErrBufferFull)
		if !l.isMidLine {
			l.err = err
		}
		if l.isInComment {
			part = []byte(" ")
		}
		l.pending = part
		l.offset += int64(len(part))
		if err == nil {
			l.lineEnds = append(l.lineEnds, l.offset)
		}
	}
	n := copy(p, l.pending)
	l.pending = l.pending[n:]
	return n, nil
}

// lineAt returns the line of an offset, which is not before the last that it was asked for.
func (l *jsonLines) lineAt(offset int64) int {
	for len(l.lineEnds) > 0 && l.lineEnds[0] <= offset {
		l.lineEnds = l.lineEnds[1:]
		l.line++
	}
	return l.line
}
