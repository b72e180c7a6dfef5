package flow

import (
	"maps"
	"slices"
	"strings"
)

// The values of a multiple choice are stored as a list of templates. If one var has them all, as
// "Crime, Poetry" does, they are stored as that var, since the next run may have more or fewer.

// listArgument returns the stored form of such values, and whether the task gives them word for word.
func (r *Run) listArgument(value any) (stored any, given bool) {
	list, _ := value.([]any)
	var texts []string
	for _, item := range list {
		text, _ := item.(string)
		texts = append(texts, text)
	}
	for _, name := range slices.Sorted(maps.Keys(r.request.vars)) {
		if len(texts) > 1 && slices.Equal(sortedLower(splitList(r.request.vars[name])), sortedLower(texts)) {
			return "{{" + name + "}}", true
		}
	}
	templates, given := []any{}, true
	for _, text := range texts {
		template, isGiven := r.argument("select", text)
		templates, given = append(templates, template), given && isGiven
	}
	return templates, given
}

// fillList is the reverse of listArgument.
func (r *Run) fillList(stored any) []any {
	list := []any{}
	if template, isOneVar := stored.(string); isOneVar {
		for _, text := range splitList(r.values.fill(template)) {
			list = append(list, text)
		}
	}
	templates, _ := stored.([]any)
	for _, item := range templates {
		template, _ := item.(string)
		list = append(list, r.values.fill(template))
	}
	return list
}

func splitList(text string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;\n", r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func sortedLower(texts []string) (sorted []string) {
	for _, text := range texts {
		sorted = append(sorted, strings.ToLower(text))
	}
	slices.Sort(sorted)
	return sorted
}
