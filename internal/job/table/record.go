package table

import (
	"bufio"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"strings"
	"unicode"
)

// A record is a row of a file before it is known to be a title, the header or data.
type record struct {
	Line      int
	Cells     []string
	Values    []json.RawMessage // for each cell that is not text, its value
	Originals []Original        // of a workbook's cells
	Quoted    bool              // the first cell was in quotes

	mayBeComment bool
}

// set fills a cell, which may be past the last.
func (r *record) set(column int, text string, original Original) {
	r.Cells = grown(r.Cells, column+1)
	r.Cells[column] = text
	if original != (Original{}) {
		r.Originals = grown(r.Originals, column+1)
		r.Originals[column] = original
	}
}

func grown[T any](items []T, length int) []T {
	return append(items, make([]T, max(0, length-len(items)))...)
}

// width counts the cells up to the last that is filled.
func (r record) width() int {
	n := len(r.Cells)
	for n > 0 && trim(r.Cells[n-1]) == "" {
		n--
	}
	return n
}

// filled counts the cells that are not blank.
func (r record) filled() (n int) {
	for _, cell := range r.Cells {
		if trim(cell) != "" {
			n++
		}
	}
	return n
}

// trim drops spaces, and the invisible characters that come with pasted text.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) })
}

// A spool keeps records on disk.
type spool struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

func (t *Table) newSpool() (*spool, error) {
	file, err := t.createTemp()
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriter(file)
	return &spool{file: file, buffer: buffer, encoder: gob.NewEncoder(buffer)}, nil
}

func (s *spool) add(r record) error { return s.encoder.Encode(r) }

func (s *spool) flush() error { return s.buffer.Flush() }

func (s *spool) all() iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		decoder := gob.NewDecoder(fromStart(s.file))
		for {
			var r record
			err := decoder.Decode(&r)
			if errors.Is(err, io.EOF) || !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// fromStart returns a reader of file with a position of its own.
func fromStart(file io.ReaderAt) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }
