package firecrawl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A merger makes one value of the data of several pages. Lists are joined, and of any other value the first counts.
type merger struct {
	value any
	// sources has, by top-level field, the pages that have given a value for it.
	sources map[string][]string
	// conflicts tells of each value that was passed over for another.
	conflicts []string
}

func newMerger() *merger { return &merger{sources: map[string][]string{}} }

func (m *merger) add(r *tasks.Result) {
	value, err := shape.Decode(r.Data)
	if err != nil {
		return // it has none
	}
	url := cmp.Or(r.FinalURL, r.URL)
	fields, _ := value.(map[string]any)
	for name, field := range fields {
		if !shape.IsEmpty(field) {
			m.sources[name] = append(m.sources[name], pagesShowing(r, name, url)...)
		}
	}
	m.value = m.merge("", m.value, value, url)
}

// pagesShowing returns the pages that a site's record has a field from, or else the result's own.
func pagesShowing(r *tasks.Result, field, own string) []string {
	pages := map[string]bool{}
	for pointer, found := range r.Evidence {
		if found.URL != "" && shape.Top(pointer) == field {
			pages[found.URL] = true
		}
	}
	if len(pages) == 0 {
		return []string{own}
	}
	return slices.Sorted(maps.Keys(pages))
}

func (m *merger) merge(pointer string, earlier, later any, url string) any {
	earlierFields, isObject := earlier.(map[string]any)
	laterFields, isOtherObject := later.(map[string]any)
	earlierItems, isList := earlier.([]any)
	laterItems, isOtherList := later.([]any)
	switch {
	case isObject && isOtherObject:
		for _, name := range slices.Sorted(maps.Keys(laterFields)) {
			earlierFields[name] = m.merge(shape.Join(pointer, name), earlierFields[name], laterFields[name], url)
		}
	case isList && isOtherList:
		return join(earlierItems, laterItems)
	case earlier == nil || earlier == "" && later != nil:
		return later
	case !shape.IsEmpty(later) && encode(earlier) != encode(later):
		m.conflicts = append(m.conflicts, fmt.Sprintf("%s: has %.100s for %s, where an earlier URL's %.100s is kept",
			url, encode(later), cmp.Or(pointer, "the data"), encode(earlier)))
	}
	return earlier
}

// join leaves out the later items that an earlier page has had. One page's own repeats stay.
func join(earlier, later []any) []any {
	seen := make(map[string]bool, len(earlier))
	for _, item := range earlier {
		seen[encode(item)] = true
	}
	return append(earlier, slices.DeleteFunc(later, func(item any) bool { return seen[encode(item)] })...)
}

func encode(value any) string { return string((*shape.Shape)(nil).Encode(value)) }

// encode returns the merged value, or nil if no page had any.
func (m *merger) encode() json.RawMessage {
	if m.value == nil {
		return nil
	}
	return json.RawMessage(encode(m.value))
}
