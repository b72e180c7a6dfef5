package robots

import (
	"cmp"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// A rule is one Allow or Disallow line.
type rule struct {
	allow    bool
	pieces   []string // the text around its wildcards
	anchored bool     // it ends in $
	length   int
}

func newRule(pattern string, allow bool) rule {
	// Crawlers disagree on whether /%61 in a rule covers /a. In doubt we stay
	// out: it does for Disallow, and does not for Allow.
	spell := asDecoded
	if allow {
		spell = asSent
	}
	r := rule{allow: allow}
	pattern, r.anchored = strings.CutSuffix(pattern, "$")
	if r.anchored {
		r.length++
	}
	for piece := range strings.SplitSeq(pattern, "*") {
		r.pieces = append(r.pieces, spell(piece))
		r.length += len(asDecoded(piece)) + len("*")
	}
	return r
}

func byPrecedence(a, b rule) int {
	switch {
	case a.length != b.length || a.allow == b.allow:
		return cmp.Compare(b.length, a.length)
	case a.allow:
		return -1
	}
	return 1
}

// matches takes each piece at the first place where it fits. That leaves the
// most room for the rest, so it never has to go back.
func (r rule) matches(target string) bool {
	rest, ok := strings.CutPrefix(target, r.pieces[0])
	if !ok {
		return false
	}
	for i, piece := range r.pieces[1:] {
		if r.anchored && i == len(r.pieces)-2 {
			return strings.HasSuffix(rest, piece)
		}
		_, rest, ok = strings.Cut(rest, piece)
		if !ok {
			return false
		}
	}
	return !r.anchored || rest == ""
}

// An escaped delimiter differs from a plain one. All else that is not
// unreserved is escaped on both sides, which is how %2A in a rule meets an
// asterisk in a URL.
const delimiters = "/?&=;+:,@"

// asSent keeps the escapes that text has.
func asSent(text string) string {
	return weburl.Respell(text, func(c byte, escaped bool) bool {
		return !escaped && (weburl.IsUnreserved(c) || strings.IndexByte(delimiters, c) >= 0)
	})
}

// asDecoded undoes the escapes that make no difference.
func asDecoded(text string) string {
	return weburl.Respell(text, func(c byte, escaped bool) bool {
		return weburl.IsUnreserved(c) || !escaped && strings.IndexByte(delimiters, c) >= 0
	})
}
