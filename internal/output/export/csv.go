package export

import (
	"encoding/csv"
	"io"
)

// csvGrid writes a table as CSV.
type csvGrid struct{}

func (csvGrid) addHeader(w io.Writer, names []cell) error {
	return csvGrid{}.addLine(w, line{Cells: names})
}

func (csvGrid) addLine(w io.Writer, l line) error {
	texts := make([]string, len(l.Cells))
	for i, c := range l.Cells {
		texts[i] = c.Text
		if c.Kind == pageText {
			texts[i] = asText(c.Text)
		}
	}
	return csv.NewWriter(w).WriteAll([][]string{texts})
}

func (csvGrid) finish(io.Writer) error { return nil }
func (csvGrid) notices() []string      { return nil }
func (csvGrid) release()               {}
