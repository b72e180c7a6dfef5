package rule

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

const (
	// nearby is how many runs after a price its replacement may stand.
	nearby = 4
	// With maxCheaper known places for lower prices, one more is no longer a warning.
	maxCheaper    = 8
	maxPriceBytes = 40
)

// observe notes how a number is written, and whether a price has been undercut.
// A style sheet that we never see may have crossed it out.
func (rd *reader) observe(r *Rule, scope, h hit, text string, isNumber bool) {
	if len(text) > maxPriceBytes {
		return
	}
	n, ok := literal.FirstNumber(text)
	if !ok {
		return
	}
	o := observation{rule: r, isPrice: h.end > 0 && !r.Struck && literal.IsMoney(text, n)}
	if isNumber {
		o.point = n.Point
	}
	if o.isPrice {
		o.cheaper = rd.cheaper(r, scope, h, n)
	}
	isNew := func(place string) bool { return !slices.Contains(r.Cheaper, place) }
	if r.Cheaper != nil && len(r.Cheaper) < maxCheaper && slices.ContainsFunc(o.cheaper, isNew) {
		rd.Undercut, rd.Doubt = true, fmt.Sprintf("a lower price has appeared beside %q", text)
	}
	rd.observed = append(rd.observed, o)
}

// Favours reports whether value holds one of the prices that undercut the reading.
func (reading Reading) Favours(value any) bool {
	for leaf := range (*shape.Shape)(nil).Leaves(value) {
		if n, ok := literal.FirstNumber(evidence.JSONText(leaf.Value)); ok && slices.Contains(reading.Lower, n.Value) {
			return reading.Undercut
		}
	}
	return false
}

// cheaper names the elements near a price that hold a lower one.
func (rd *reader) cheaper(r *Rule, scope, h hit, price literal.Number) (places []string) {
	doc := rd.doc
	amount := func(n literal.Number) float64 {
		f, _ := strconv.ParseFloat(n.Read(r.Decimal), 64) // one out of range is infinite
		return f
	}
	bounds := doc.Elements[scope.element]
	first, end := max(h.first-nearby/2, bounds.FirstRun), min(h.end+nearby, bounds.EndRun)
	text := doc.TextOf(first, end)
	for n := range literal.Numbers(text) {
		run := doc.RunAt(doc.Runs[first].Start + n.Start)
		if literal.IsMoney(text, n) && amount(n) < amount(price) && !doc.IsStruck(run) {
			rd.Lower = append(rd.Lower, n.Read(r.Decimal))
			element := doc.Runs[run].Element
			places = append(places, bestStep(doc, doc.Elements[element].Parent)+" > "+bestStep(doc, element))
		}
	}
	return places
}
