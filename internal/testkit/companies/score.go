package companies

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// A Score says how right the table is that a job has made of [Web.CSV].
type Score struct {
	// Exist counts the values that the rows' sites show, and Found those of them that the table has.
	Exist, Found int
	// Wrong describes each value that is not the company's, and each status that is not true of its site.
	Wrong []string
}

// Score scores a job's CSV file. It is an error if that does not have exactly the list's rows, in order.
func (w *Web) Score(file string) (Score, error) {
	lines, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(file, "\uFEFF"))).ReadAll()
	if err != nil {
		return Score{}, err
	}
	if len(lines) != 1+len(w.Rows) {
		return Score{}, fmt.Errorf("the table has %d lines, and the list had %d", len(lines), 1+len(w.Rows))
	}
	var score Score
	for i, c := range w.Rows {
		line := lines[i+1]
		if given := []string{rowID(i), c.Name, c.URL}; !slices.Equal(line[:len(given)], given) {
			return score, fmt.Errorf("row %d is %q, and was given as %q", i+1, line, given)
		}
		cells := map[string]string{}
		for column, heading := range lines[0] {
			cells[heading] = strings.TrimPrefix(line[column], "'") // which keeps +49… from being taken for a formula
		}
		score.add(c, cells)
	}
	return score, nil
}

func (s *Score) add(c *Company, cells map[string]string) {
	if c.IsReachable() != (cells["status"] == "done") {
		s.Wrong = append(s.Wrong, fmt.Sprintf("%s is %s, and has the status %q: %s", c.Name, c.Fate, cells["status"], cells["error"]))
	}
	for field, truth := range map[string]string{"email": c.Email, "phone": c.Phone, "address": c.Address} {
		if !c.IsReachable() {
			truth = ""
		}
		if truth != "" {
			s.Exist++
		}
		switch cells[field] {
		case "":
		case truth:
			s.Found++
		default:
			s.Wrong = append(s.Wrong, fmt.Sprintf("the %s of %s is %q, and not %q", field, c.Name, truth, cells[field]))
		}
	}
}
