package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// amount matches a number with any grouping, currency or unit. The groups are its sign, its whole part and its decimals.
var amount = regexp.MustCompile(`^(-?)\p{Sc}?\s*(\d+(?:[.,'’\s\p{Zs}]\d{3})*)(?:[.,](\d+))?[\s\p{Zs}]*[\p{Sc}%]?$`)

func parseAmount(cell string) (float64, bool) {
	match := amount.FindStringSubmatch(trim(cell))
	if match == nil {
		return 0, false
	}
	whole := strings.Join(strings.FieldsFunc(match[2], func(r rune) bool { return r < '0' || r > '9' }), "")
	number, err := strconv.ParseFloat(match[1]+whole+"."+match[3], 64)
	return number, err == nil
}

// A tally describes one column, over the rows so far.
type tally struct {
	sum             float64
	amounts, blanks int
	// counted is how many of its first amounts are 0, 1, 2 and so on.
	counted int
}

// FindOddRow returns a sentence about a row that seems to hold units or totals, or "". It is for a table without a column
// of URLs, where nothing else keeps such a row from being taken for data. The signs are in the numbers, not in any word.
func (t *Table) FindOddRow() (string, error) {
	if hasUnits(t.sample) {
		return fmt.Sprintf("line %d has no number where the other rows have one, as a row of units does; "+
			"remove it, or move it down if it is data", t.sample[0].Line), nil
	}
	columns := make([]tally, len(t.Columns))
	above := 0
	for row, err := range t.Rows() {
		if err != nil {
			return "", err
		}
		if isTotal(row, columns, above, above == t.Len-1) {
			return fmt.Sprintf("line %d has the sums of the rows above it, as a row of totals does; "+
				"remove it, or move it up if it is data", row.Line), nil
		}
		above++
		for i, cell := range row.Cells {
			if number, ok := parseAmount(cell); ok {
				columns[i].sum += number
				if number == float64(columns[i].counted) {
					columns[i].counted++
				}
				columns[i].amounts++
			} else if trim(cell) == "" {
				columns[i].blanks++
			}
		}
	}
	return "", nil
}

// hasUnits reports whether the first row has text and no number in the columns where all others have numbers.
func hasUnits(rows []Row) bool {
	if len(rows) < 3 {
		return false
	}
	hasText := false
	for i, cell := range rows[0].Cells {
		isNumeric := count(rows[1:], func(r Row) bool { return figure.MatchString(trim(r.Cells[i])) }) == len(rows)-1
		if isNumeric && figure.MatchString(trim(cell)) {
			return false
		}
		hasText = hasText || isNumeric && trim(cell) != ""
	}
	return hasText
}

// isTotal reports whether a row has the sums of the rows above it. Since 1, 2, 3 has that by chance,
// the row must also lack a cell that all those have, or be the last of many.
func isTotal(row Row, columns []tally, above int, isLast bool) bool {
	sums, others, hasGap := 0, 0, false
	for i, cell := range row.Cells {
		column := columns[i]
		number, isAmount := parseAmount(cell)
		switch {
		case isAmount && column.counted == above && number == float64(above): // it numbers the rows, and 0 + 1 + 2 is 3
		case strings.HasPrefix(cell, "=") && column.amounts > 1 && isLast: // a formula that was saved without its result
			sums++
		case isAmount && column.amounts > 1 && number != 0 && math.Abs(number-column.sum) <= 0.005*float64(above):
			sums++
		case isAmount:
			others++
		case trim(cell) == "" && column.blanks == 0, column.amounts == above:
			hasGap = true
		}
	}
	return sums > others && (hasGap || isLast && (above > 2 || sums > 1))
}
