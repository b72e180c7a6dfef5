package approval

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxParts is how many parts a request may have, to be approved for the rest of a job.
const maxParts = 500

// A part is a piece of a request that is compared by itself: a segment of the path, a value, or the control that sent it.
type part struct {
	name, text string
	// label is what a form's list shows for the value, which is how a row would name it.
	label string
	// isPagesOwn is set for what nobody types. It may equal one of the row's values by chance.
	isPagesOwn bool
}

// partsOf returns nil for a request that cannot be compared with another. step counts the task's
// approvals, so that one row cannot send the same request twice. It is 0 for an action's further writes.
func partsOf(h *heldRequest, step int) []part {
	if h.Partial {
		return nil
	}
	parts := []part{{name: fmt.Sprintf("step %d: %s %s://%s %s", step, h.Method, h.URL.Scheme, h.URL.Host, operationOf(h.Request))}}
	var form *browserfleet.Form
	if input := h.action.input; input != nil {
		form = input.Form
		parts = append(parts, part{name: input.Input + " " + input.Role, text: input.Name, isPagesOwn: true})
	}
	for segment := range strings.SplitSeq(h.URL.EscapedPath(), "/") {
		if step == 0 && idSegment.MatchString(segment) { // the record that the action's first write has made
			segment = "*"
		}
		text, _ := url.PathUnescape(segment) // it comes from a URL that has been parsed
		parts = append(parts, part{name: "/", text: text})
	}
	for _, v := range queryValues(h.URL.RawQuery) {
		parts = append(parts, valuePart(value{"?" + v.name, v.text}, nil))
	}
	for _, v := range valuesOf(h.Request) {
		parts = append(parts, valuePart(v, form))
	}
	if len(parts) > maxParts {
		return nil
	}
	return parts
}

func valuePart(v value, form *browserfleet.Form) part {
	p := part{name: "=" + v.name, text: v.text}
	isCalled := func(f browserfleet.FormField) bool { return f.Name == v.name }
	isShown := slices.ContainsFunc(shownFields(form), isCalled)
	if !isShown && machineField.MatchString(strings.TrimPrefix(v.name, "?")) {
		p.text = ""
	}
	p.isPagesOwn = !isShown && form != nil && slices.ContainsFunc(form.Fields, isCalled)
	p.label = labeled(v.name, []string{v.text}, form).Label
	return p
}

// A rowReader accounts for the parts of requests by the values of one row.
type rowReader struct {
	values tasks.Pairs
	mask   *secret.Mask
}

// readings returns digests of the ways in which a part follows from the row, and one of the part as a constant.
func (r rowReader) readings(p part) (ofRow []string, constant string) {
	digest := func(kind, text string) string {
		return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %s %q", p.name, kind, r.mask.Text(text))))
	}
	text := plainText(p.text)
	for _, column := range slices.Sorted(maps.Keys(r.values)) {
		cell := plainText(r.values[column])
		if text == cell || p.label != "" && (strings.EqualFold(p.label, cell) || strings.EqualFold(text, cell)) {
			ofRow = append(ofRow, digest("column", column))
		}
	}
	if template := flow.Generalize(text, r.values); template != text {
		ofRow = append(ofRow, digest("template", template))
	}
	return ofRow, digest("constant", text)
}

// plainText undoes what a browser does to a text as it sends a form.
func plainText(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

// pattern returns what another row's request must be like. Where this one has a
// value of its row, the other must have its own row's, and not the same again.
func (r rowReader) pattern(parts []part) (pattern message.RequestPattern) {
	for _, p := range parts {
		readings, constant := r.readings(p)
		if readings == nil || p.text == "" || p.isPagesOwn {
			readings = append(readings, constant)
		}
		pattern = append(pattern, readings)
	}
	return pattern
}

// fits reports whether a request differs from the one that gave a pattern only by this row's values.
func (r rowReader) fits(parts []part, pattern message.RequestPattern) bool {
	if parts == nil || len(parts) != len(pattern) {
		return false
	}
	for i, p := range parts {
		readings, constant := r.readings(p)
		isAllowed := func(reading string) bool { return slices.Contains(pattern[i], reading) }
		if !isAllowed(constant) && !slices.ContainsFunc(readings, isAllowed) {
			return false
		}
	}
	return true
}
