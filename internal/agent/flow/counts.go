package flow

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A flow remembers which numbers agreed in its recording, and never the numbers
// themselves. If "30 books" stood over 30 rows, then "200 books" over 100 rows
// shows that the page no longer holds the whole list.

const (
	// fewestRows is the smallest count that is matched with a line's. Any page has a 1.
	fewestRows = 2
	// fewestUnlikely is the smallest number that two lines are unlikely to share by chance.
	fewestUnlikely = 10
	// maxCountLine is the length of the longest line that is searched for counts.
	maxCountLine = 200
	// maxAgreements bounds the sets of agreeing counts that are kept for one page.
	maxAgreements = 20
)

var (
	// notACount matches a date, or an amount with decimals.
	notACount = regexp.MustCompile(`\d+[-/.]\d+[-/.]\d{1,2}\b|\d+[-/.]\d{1,2}[-/.]\d+|\d[\d.,]*[.,]\d{1,2}\b`)
	// wholeNumber matches one with or without its thousands set apart.
	wholeNumber = regexp.MustCompile(`\d{1,3}([.,' ]\d{3})+\b|\d+`)
)

// A count is a number that a page states, or that code has counted.
type count struct {
	value int
	// source names what was counted, or quotes the line.
	source string
	// line is the index of the line that states it, or -1.
	line int
}

// counts holds a page's counts, under keys that stay the same from run to run.
type counts map[string]count

// numbersIn returns the whole numbers of a text, largest first.
func numbersIn(text string) (numbers []int) {
	if len(text) > maxCountLine {
		return nil
	}
	text = notACount.ReplaceAllString(Timeless(text), " ")
	for _, written := range wholeNumber.FindAllString(text, -1) {
		if n, err := strconv.Atoi(strings.Join(digits.FindAllString(written, -1), "")); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return numbers
}

// statements returns the indexes of the lines that may state a count: text with
// a number in it, that is not the data of a list.
func statements(page *browserfleet.Snapshot) (lines []int) {
	// Data stands at one place in many records. A page's layout has too few parts for that.
	const fewestRecords = 3
	linesAt := map[uint32]int{}
	for _, line := range page.Lines {
		if len(line.Records) > 0 && line.Element == nil && digits.MatchString(line.Text) {
			linesAt[line.Place]++
		}
	}
	sizes := map[uint32]int{}
	for _, l := range listsOf(page) {
		sizes[l.place] = len(l.records)
	}
	for i, line := range page.Lines {
		// A message may be the only item of a list.
		isRow := line.Row && slices.ContainsFunc(line.Records, func(record browserfleet.Record) bool { return sizes[record.List] > 1 })
		isData := isRow || len(line.Records) > 0 && linesAt[line.Place] >= fewestRecords
		if line.Element == nil && !isData && len(numbersIn(line.Text)) > 0 {
			lines = append(lines, i)
		}
	}
	return lines
}

// statedCounts returns the two largest numbers of each statement. A line is known
// by its wording and also by its place, since "All 30" may turn into "1–100 of 200".
func (r *Run) statedCounts(page *browserfleet.Snapshot) counts {
	lines := statements(page)
	linesAt := map[uint32]int{}
	for _, i := range lines {
		linesAt[page.Lines[i].Place]++
	}
	stated := counts{}
	for _, i := range slices.Backward(lines) {
		line := page.Lines[i]
		numbers := numbersIn(line.Text)
		source := fmt.Sprintf("%.100q", line.Text)
		wording := wholeNumber.ReplaceAllString(r.request.vars.generalize(Timeless(line.Text), strings.EqualFold), "#")
		stated[r.mark("largest", wording)] = count{numbers[0], source, i}
		if len(numbers) > 1 {
			stated[r.mark("second", wording)] = count{numbers[1], source, i}
		}
		if linesAt[line.Place] == 1 {
			stated[r.mark("largest at", fmt.Sprint(line.Place))] = count{numbers[0], source, i}
		}
	}
	return stated
}

// countsOf returns all that a page states, with the sizes of its lists and how many rows are ticked.
func (r *Run) countsOf(page *browserfleet.Snapshot) counts {
	all := r.statedCounts(page)
	for _, l := range listsOf(page) {
		rows := len(l.records)
		all[r.mark("rows", fmt.Sprint(l.place))] = count{rows, fmt.Sprintf("the %d rows of a list", rows), -1}
		// A table's headings may be one of its rows.
		all[r.mark("rows but one", fmt.Sprint(l.place))] = count{rows - 1, fmt.Sprintf("the %d rows under a heading", rows-1), -1}
	}
	ticked := checkedRecords(page)
	all["ticked"] = count{ticked, fmt.Sprintf("the %d ticked rows", ticked), -1}
	all["ticked-1"] = count{ticked - 1, fmt.Sprintf("the %d ticked rows", ticked-1), -1} // the box that ticks them all may be among them
	return all
}

// addEarlier adds the counts of an earlier page. "30 archived" must agree with the "30 selected" that came before it.
func (c counts) addEarlier(earlier counts) {
	for key, one := range earlier {
		one.source += " before the last action"
		one.line = -1
		c["before:"+key] = one
	}
}

// agreements returns the sets of keys whose counts are equal, and not just by chance.
func (c counts) agreements() (sets []string) {
	byValue := map[int][]string{}
	for _, key := range slices.Sorted(maps.Keys(c)) {
		byValue[c[key].value] = append(byValue[c[key].value], key)
	}
	for _, value := range slices.Sorted(maps.Keys(byValue)) {
		keysByLine := map[int][]string{}
		for _, key := range byValue[value] {
			keysByLine[c[key].line] = append(keysByLine[c[key].line], key)
		}
		_, counted := keysByLine[-1]
		delete(keysByLine, -1)
		if counted && len(keysByLine) > 0 && value >= fewestRows || len(keysByLine) > 1 && value >= fewestUnlikely {
			sets = append(sets, strings.Join(byValue[value], " "))
			continue
		}
		for _, line := range slices.Sorted(maps.Keys(keysByLine)) {
			if keys := keysByLine[line]; repeatsItsLargest(c[keys[0]].source, value) { // as in "Page 1 of 1"
				sets = append(sets, strings.Join(keys, " "))
			}
		}
	}
	return sets[:min(len(sets), maxAgreements)]
}

func repeatsItsLargest(text string, value int) bool {
	numbers := numbersIn(text)
	return len(numbers) > 1 && numbers[0] == value && numbers[1] == value && value > 0
}

// disagreement names two counts that agreed in the recording and now differ, or returns "".
func (c counts) disagreement(agreements []string) string {
	for _, set := range agreements {
		var present []count
		for key := range strings.FieldsSeq(set) {
			if one, ok := c[key]; ok {
				present = append(present, one)
			}
		}
		for _, other := range present {
			switch first := present[0]; {
			case other.value == first.value:
			case other.source == first.source:
				return fmt.Sprintf("the numbers in %s differ, and in the recording they agreed", first.source)
			default:
				return fmt.Sprintf("a count disagrees, as it did not in the recording: %s against %s", first.source, other.source)
			}
		}
	}
	return ""
}

// statesAPart returns a line that has the size of the page's main list beside
// a larger number, like "The first 100 of 200", or "".
func statesAPart(page *browserfleet.Snapshot) string {
	const fewest = 5 // a smaller number is too often there by chance
	size := mainRows(page)
	if size < fewest {
		return ""
	}
	for _, i := range statements(page) {
		numbers := numbersIn(page.Lines[i].Text)
		for _, rows := range []int{size, size - 1} {
			if rows >= fewest && numbers[0] > size && slices.Contains(numbers, rows) {
				return page.Lines[i].Text
			}
		}
	}
	return ""
}

// statesTheWhole reports whether a page shows, by its numbers, that a list has
// reached its end: "48 products" over 48 rows, or "Page 3 of 3".
func statesTheWhole(page *browserfleet.Snapshot, l *list, paged bool) bool {
	if l == nil || !paged && statesAPart(page) != "" {
		return false
	}
	for _, i := range statements(page) {
		text := page.Lines[i].Text
		largest := numbersIn(text)[0]
		if repeatsItsLargest(text, largest) && (paged && largest > 1 || largest == len(l.records)) {
			return true
		}
	}
	return false
}
