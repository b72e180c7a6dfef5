package weburl

import (
	"slices"
	"strings"
)

// A role is what a parameter does, as far as its name tells.
type role int

const (
	unknown    role = iota
	identifier      // it chooses the content
	paging
	filter // it narrows or sorts a list
)

// isFaceted reports whether params hold several filters. Shops name filters
// freely, so unknown names count beside a known one, unless the page has an
// identifier: that is how forums and wikis look.
func isFaceted(params []string) bool {
	var counts [filter + 1]int
	for _, param := range params {
		r := roleOf(param)
		counts[r]++
		if r == filter && (strings.Contains(param, ",") || strings.Contains(param, "%7C")) {
			counts[r]++ // several choices in one value
		}
	}
	return counts[filter] >= 2 || counts[filter] == 1 && counts[unknown] >= 2 && counts[identifier] == 0
}

func roleOf(param string) role {
	name := paramName(param)
	lower := strings.ToLower(name)
	switch lower {
	case "id", "sid", "pid", "tid", "fid", "cid", "uid", "f", "t", "sku", "slug", "title", "topic", "thread",
		"article", "product", "item", "post", "route", "option", "controller":
		return identifier
	case "p", "page", "paged", "pg", "start", "offset", "cursor", "lang", "hl", "locale":
		return paging
	}
	switch {
	case slices.ContainsFunc(nameWords(lower), isFilterWord):
		return filter
	case strings.HasSuffix(lower, "_id"), strings.HasSuffix(name, "Id"), strings.HasSuffix(name, "ID"):
		return identifier
	case strings.Contains(name, "%5B"), lower == "category", lower == "cat", lower == "type":
		return filter
	}
	return unknown
}

func isFilterWord(word string) bool {
	switch word {
	case "order", "orderby", "orderway", "dir", "direction", "limit", "perpage", "pagesize", "fq",
		"color", "colors", "colour", "size", "sizes", "brand", "brands", "manufacturer", "vendor", "material", "style",
		"gender", "rating", "availability", "instock", "stock", "condition", "tag", "tags", "min", "max":
		return true
	}
	for _, stem := range [...]string{"sort", "filter", "facet", "refine", "price", "prefn", "prefv"} {
		if strings.HasPrefix(word, stem) || strings.HasSuffix(word, stem) && stem != "sort" { // not "resort"
			return true
		}
	}
	return false
}

// nameWords splits a lower-case name, which may hold escaped brackets.
func nameWords(name string) []string {
	name = strings.ReplaceAll(strings.ReplaceAll(name, "%5b", "_"), "%5d", "_")
	return strings.FieldsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
}
