package export

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

// A spill keeps lists of entries on disk, each under a number, so that memory does not grow with them.
// Each entry starts with the place of the one before it in its list.
type spill struct {
	entries *os.File
	lasts   *os.File // at a place that follows from a list's number, the span of its last entry
	size    int64
}

// A span is a part of the file of entries. The zero span is none.
type span struct{ offset, length int64 }

const spanBytes = 16

func (s span) bytes() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(s.offset)), uint64(s.length))
}

func newSpill() (*spill, error) {
	entries, err := CreatePrivate()
	if err != nil {
		return nil, err
	}
	lasts, err := CreatePrivate()
	if err != nil {
		Discard(entries)
		return nil, err
	}
	return &spill{entries: entries, lasts: lasts}, nil
}

// CreatePrivate returns a temporary file that even a killed process does not leave behind, but on Windows. End it with [Discard].
func CreatePrivate() (*os.File, error) {
	f, err := os.CreateTemp("", "trawl-output-")
	if err == nil {
		_ = os.Remove(f.Name())
	}
	return f, err
}

func (s *spill) add(list int, entry []byte) error {
	previous, err := readSpan(s.lasts, int64(list)*spanBytes)
	if err != nil {
		return err
	}
	if _, err := s.entries.WriteAt(append(previous.bytes(), entry...), s.size); err != nil {
		return err
	}
	added := span{s.size + spanBytes, int64(len(entry))}
	s.size = added.offset + added.length
	_, err = s.lasts.WriteAt(added.bytes(), int64(list)*spanBytes)
	return err
}

// list returns the spans of a list's entries, in the order that they were added.
func (s *spill) list(list int) (spans []span, err error) {
	at, err := readSpan(s.lasts, int64(list)*spanBytes)
	for err == nil && at != (span{}) {
		spans = append(spans, at)
		at, err = readSpan(s.entries, at.offset-spanBytes)
	}
	slices.Reverse(spans)
	return spans, err
}

func (s *spill) read(at span) ([]byte, error) {
	entry := make([]byte, at.length)
	_, err := s.entries.ReadAt(entry, at.offset)
	return entry, err
}

// readSpan returns the zero span for a place that has not been written.
func readSpan(file io.ReaderAt, offset int64) (span, error) {
	var data [spanBytes]byte
	if _, err := file.ReadAt(data[:], offset); err != nil && !errors.Is(err, io.EOF) {
		return span{}, err
	}
	return span{int64(binary.BigEndian.Uint64(data[:8])), int64(binary.BigEndian.Uint64(data[8:]))}, nil
}

func (s *spill) release() {
	Discard(s.entries)
	Discard(s.lasts)
}
