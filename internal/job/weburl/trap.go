package weburl

import (
	"net/url"
	"slices"
	"strings"
)

// A TrapKind is a way in which a site makes URLs without end.
type TrapKind int

// The kinds of trap.
const (
	None     TrapKind = iota
	Calendar          // a page for every date
	Facet             // a page for every mix of filters and sort orders
)

// Family returns the key that u shares with the other URLs of its trap, or
// None. A member may well be worth reading, as a blog's monthly archive is, so
// a family is for capping and postponing, not for dropping.
//
// A Calendar's key is the URL with its dates blanked. A Facet's key is the URL
// without its query, but for the parameters that identify a page.
func Family(u *url.URL) (key string, kind TrapKind) {
	id := identify(u)
	l := &id.page
	if id.route.path != "" {
		l = &id.route
	}
	dated := l.blankDates()
	switch {
	case isFaceted(l.params):
		l.params = slices.DeleteFunc(l.params, func(p string) bool { return roleOf(p) != identifier })
		return id.String(), Facet
	case dated:
		return id.String(), Calendar
	}
	return "", None
}

// Repeats reports whether u looks like the work of a relative link that adds
// to the URL each time that it is followed.
func Repeats(u *url.URL) bool {
	id := identify(u)
	return id.page.repeats() || id.route.repeats()
}

const (
	maxDepth = 24
	// Real paths say a name up to three times: /django/django/tree/main/django.
	maxMentions = 3
	loopRounds  = 3
)

func (l location) repeats() bool {
	segments := strings.FieldsFunc(l.path, func(r rune) bool { return r == '/' })
	if len(segments) > maxDepth {
		return true
	}
	// Numbers repeat innocently, in dates, map tiles and shards.
	names := slices.DeleteFunc(segments, isNumber)
	return hasLoop(names) || mostMentions(names) > maxMentions || mostMentions(l.params) > maxMentions
}

// hasLoop reports whether a run of two or more names comes loopRounds times in a row.
func hasLoop(names []string) bool {
	for period := 2; period*loopRounds <= len(names); period++ {
		echoes := 0
		for i := period; i < len(names); i++ {
			if names[i] != names[i-period] {
				echoes = 0
			} else if echoes++; echoes == period*(loopRounds-1) {
				return true
			}
		}
	}
	return false
}

func mostMentions(items []string) (most int) {
	counts := map[string]int{}
	for _, item := range items {
		counts[item]++
		most = max(most, counts[item])
	}
	return most
}
