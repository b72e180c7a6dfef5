package document

import (
	"context"
	"encoding/csv"
	"errors"
	"regexp"
	"strings"

	"golang.org/x/net/html/atom"
)

// maxCSVCells keeps a data set from taking many times its size in memory.
const maxCSVCells = 200_000

// separatorLine is how Excel lets a file name its delimiter.
var separatorLine = regexp.MustCompile(`^"?sep=([,;|\t])"?\n`)

// ReadCSV returns the HTML of a table whose values are parted by commas, semicolons, tabs or bars. It returns
// nil for text that has one column, quotes that do not pair, or too many cells. Such text is best left as it is.
func ReadCSV(text string) []byte {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	var delimiter rune
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		delimiter, text = rune(match[1][0]), text[len(match[0]):]
	} else {
		delimiter = findDelimiter(text)
	}
	if delimiter == 0 || strings.Count(text, string(delimiter))+strings.Count(text, "\n") > maxCSVCells {
		return nil
	}
	records, err := readRecords(text, delimiter, false)
	if errors.Is(err, csv.ErrBareQuote) { // as in: 5" pipe
		records, err = readRecords(text, delimiter, true)
	}
	if err != nil {
		return nil
	}

	b := newBuilder(context.Background())
	var cells []sheetCell
	for y, record := range records {
		for x, value := range record {
			if strings.TrimSpace(value) != "" {
				node := b.add(nil, atom.Td)
				b.lines(node, value)
				cells = append(cells, sheetCell{row: y, column: x, rows: 1, columns: 1, node: node})
			}
		}
	}
	if len(cells) == 0 {
		return nil
	}
	b.table(cells)
	source, _ := b.render() // nil if it is over a limit
	return source
}

func readRecords(text string, delimiter rune, isLenient bool) ([][]string, error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = delimiter
	r.FieldsPerRecord = -1
	r.LazyQuotes = isLenient
	r.TrimLeadingSpace = delimiter != '\t'
	return r.ReadAll()
}

// findDelimiter returns the delimiter that gives the most of the first rows one width, or 0 if none parts a row.
// In a tie the comma loses, since it also stands in numbers and sentences.
func findDelimiter(text string) (best rune) {
	const sampleBytes = 64 << 10
	sample := text[:min(len(text), sampleBytes)]
	mostRows := 0
	for _, delimiter := range "\t;,|" {
		records, _ := readRecords(sample, delimiter, true) // a lenient reader takes anything
		rowsByWidth := map[int]int{}
		for _, record := range records {
			width := len(record)
			rowsByWidth[width]++
			if width > 1 && rowsByWidth[width] > mostRows {
				best, mostRows = delimiter, rowsByWidth[width]
			}
		}
	}
	return best
}
