package rowset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// partBytes is about the size of a part, and so of the rows that are in memory at once.
const partBytes = 1 << 20

// A Spool cuts rows into parts, and keeps those in a temporary file until they are sent. It must be closed.
type Spool struct {
	file    *os.File
	parts   []tasks.File
	offsets map[string]int64 // by the digest of a part
	written int64

	pending     bytes.Buffer
	rows, bytes int
}

// NewSpool returns an empty Spool.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "trawl-rows-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that a kill leaves no rows behind; Windows refuses this, and Close tries again
	return &Spool{file: file, offsets: map[string]int64{}}, nil
}

// Add appends a row.
func (s *Spool) Add(row Row) error {
	s.rows++
	s.bytes += len(row.Input)
	if err := checkSize(s.rows, s.bytes, 0); err != nil {
		return err
	}
	encoder := json.NewEncoder(&s.pending)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(row); err != nil {
		return err
	}
	if s.pending.Len() < partBytes {
		return nil
	}
	return s.endPart()
}

func (s *Spool) endPart() error {
	part := attachment.Describe(fmt.Sprintf("rows-%d.jsonl", len(s.parts)+1), s.pending.Bytes())
	s.parts = append(s.parts, part)
	s.offsets[part.SHA256] = s.written
	s.written += int64(part.Size)
	_, err := s.pending.WriteTo(s.file)
	return err
}

// Parts returns the value of row_parts for all that has been added.
func (s *Spool) Parts() ([]tasks.File, error) {
	if s.pending.Len() == 0 && len(s.parts) > 0 {
		return s.parts, nil
	}
	err := s.endPart()
	return s.parts, err
}

// Read returns the content of one of the parts.
func (s *Spool) Read(part tasks.File) ([]byte, error) {
	data := make([]byte, part.Size)
	_, err := s.file.ReadAt(data, s.offsets[part.SHA256])
	return data, err
}

// Close removes the temporary file.
func (s *Spool) Close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}
