package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/dom"
)

const (
	// With more than maxColumns headings over one value, the headings are taken for content, and are ignored.
	maxColumns = 3
	anyColumn  = "*"
)

// checkColumn notes the heading over a value, and whether the rule has read under it before.
func (rd *reader) checkColumn(r *Rule, scope, h hit) {
	if r.JSON != "" || scope.element == dom.Root && r.IsAnchored() || slices.Contains(r.Columns, anyColumn) {
		return
	}
	heading := rd.doc.Column(h.element)
	if len(heading) > maxWordingBytes {
		heading = strings.ToValidUTF8(heading[:maxWordingBytes], "")
	}
	if heading == "" && r.Columns == nil || slices.Contains(r.Columns, heading) {
		return
	}
	if slices.ContainsFunc(r.Columns, func(known string) bool { return wording(known) == wording(heading) }) {
		return
	}
	if r.Columns != nil {
		rd.Strange = fmt.Sprintf("the column %q is now headed %.60q", r.Columns[0], heading)
	}
	rd.observed = append(rd.observed, observation{rule: r, column: &heading})
}

func (r *Rule) absorbColumn(heading string) {
	if slices.Contains(r.Columns, heading) || slices.Contains(r.Columns, anyColumn) {
		return
	}
	r.Columns = append(r.Columns, heading)
	if len(r.Columns) > maxColumns {
		r.Columns = []string{anyColumn}
	}
}
