package export

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A citation says where a page shows the value of one of a line's cells.
type citation struct {
	Column   int    `json:"c"`
	Text     string `json:"t"`
	URL      string `json:"u"`
	Selector string `json:"s,omitempty"`
	Page     int    `json:"p,omitempty"`
}

// cite gives each piece of a result's evidence to the first line that shows its value. There is a line for each record.
func (t *tableLayout) cite(r *tasks.Result, records []record, lines []line) {
	if len(r.Evidence) == 0 {
		return
	}
	type place struct{ line, column int }
	places := map[string]place{}
	for i, record := range slices.Backward(records) {
		for j, f := range t.fields.fields {
			if depth := len(t.exploded); depth > 0 && len(f) >= depth && slices.Equal(f[:depth], t.exploded) {
				f = slices.Insert(slices.Clone(f), depth, strconv.Itoa(record.item))
			}
			places[f.pointerFrom(record.pointer)] = place{i, t.firstField + j}
		}
	}
	for _, pointer := range slices.Sorted(maps.Keys(r.Evidence)) {
		// A cell may hold a whole list or object.
		at, isShown := places[pointer]
		for outer := pointer; !isShown && outer != ""; at, isShown = places[outer] {
			outer = outer[:max(0, strings.LastIndexByte(outer, '/'))]
		}
		if isShown {
			e := r.Evidence[pointer]
			lines[at.line].Evidence = append(lines[at.line].Evidence, citation{
				Column: at.column, Text: e.Text, URL: cmp.Or(e.URL, r.FinalURL, r.URL), Selector: e.Selector, Page: e.Page,
			})
		}
	}
	for _, l := range lines {
		slices.SortStableFunc(l.Evidence, func(a, b citation) int { return a.Column - b.Column })
	}
}
