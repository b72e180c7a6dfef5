package page

import (
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// robotName is the name by which a site addresses Trawl.
const robotName = "trawl"

// NoFollow reports whether the page asks Trawl not to follow its links, in a
// meta element or in an X-Robots-Tag header.
func (p *Page) NoFollow() bool {
	for _, n := range p.metas {
		isOurs := htmltree.HasToken(n, "name", "robots") || htmltree.HasToken(n, "name", robotName)
		if isOurs && forbidsFollowing(htmltree.Attr(n, "content")) {
			return true
		}
	}
	return slices.ContainsFunc(p.header.Values("X-Robots-Tag"), forbidsFollowing)
}

// forbidsFollowing reads a list of rules. A robot's name and a colon address the
// rules after them to that robot alone.
func forbidsFollowing(rules string) bool {
	isOurs := true
	for rule := range strings.SplitSeq(strings.ToLower(rules), ",") {
		if name, rest, ok := strings.Cut(rule, ":"); ok {
			name = strings.TrimSpace(name)
			// These rules have a value, and the date in one has colons of its own.
			if strings.HasPrefix(name, "max-") || name == "unavailable_after" || strings.Contains(name, " ") {
				continue
			}
			isOurs, rule = name == robotName || name == "*", rest
		}
		for word := range strings.FieldsFuncSeq(rule, func(r rune) bool { return r <= ' ' || r == ';' }) {
			if strings.HasSuffix(word, ":") {
				break
			}
			if isOurs && (word == "nofollow" || word == "none") {
				return true
			}
		}
	}
	return false
}
