package extract

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// split cuts text into parts of at most size bytes, where a record is least likely to be cut.
func split(text string, size int) (parts []string) {
	for len(text) > size {
		cut := size
		for cut > size-utf8.UTFMax && !utf8.RuneStart(text[cut]) {
			cut--
		}
		earliest := size * 7 / 8
		for _, seam := range []string{"\n#", "\n- ", "\n", "},", " "} {
			if i := strings.LastIndex(text[earliest:size], seam); i >= 0 {
				cut = earliest + i + 1
				break
			}
		}
		parts, text = append(parts, text[:cut]), text[cut:]
	}
	return append(parts, text)
}

// merge joins the answer for a later part of a page to that for the earlier ones.
func (r *reader) merge(s *shape.Shape, earlier, later any) any {
	if later == nil || earlier != nil && shape.IsEmpty(later) {
		return earlier
	}
	if shape.IsEmpty(earlier) {
		return later
	}
	switch earlier := earlier.(type) {
	case map[string]any:
		fields, _ := later.(map[string]any)
		for name, value := range fields {
			earlier[name] = r.merge(s.Field(name), earlier[name], value)
		}
		return earlier
	case []any:
		// The page's JSON-LD, which comes last, may list it all again.
		seen := map[string]bool{}
		for _, item := range earlier {
			seen[string(s.Items().Encode(item))] = true
		}
		items, _ := later.([]any)
		return append(earlier, slices.DeleteFunc(items, func(item any) bool { return seen[string(s.Items().Encode(item))] })...)
	}
	return r.mergeLeaves(earlier, later)
}

// mergeLeaves prefers a value that the page shows, and then one that was worked
// out. Prose such as a summary speaks for its own part only, so all of it is kept.
func (r *reader) mergeLeaves(earlier, later any) any {
	first, firstIsDerived := earlier.(derived)
	second, secondIsDerived := later.(derived)
	switch {
	case len(r.finder.Find(earlier)) > 0:
		return earlier
	case len(r.finder.Find(later)) > 0, secondIsDerived && !firstIsDerived:
		return later
	}
	opening, _ := first.value.(string)
	sequel, _ := second.value.(string)
	if opening != "" && !strings.Contains(opening, sequel) {
		return derived{opening + "\n\n" + sequel}
	}
	return earlier
}
