// Package robots owns reading a robots.txt file, as RFC 9309 defines it.
// Fetching the file, and what a failure to fetch it means, are the caller's.
package robots

import (
	"net/url"
	"slices"
	"time"
)

// Rules are what one robots.txt file asks of one crawler. They are safe for
// concurrent use. The zero Rules allows everything.
type Rules struct {
	rules    []rule // in order of precedence
	delay    time.Duration
	sitemaps []string
}

// Allows reports whether u may be fetched. The longest rule that matches
// decides, Allow wins a tie, and /robots.txt itself is always allowed.
func (r *Rules) Allows(u *url.URL) bool {
	if len(r.rules) == 0 {
		return true
	}
	target := u.RequestURI()
	if target == "/robots.txt" {
		return true
	}
	sent, decoded := asSent(target), asDecoded(target)
	for _, rule := range r.rules {
		if rule.matches(decoded) || sent != decoded && rule.matches(sent) {
			return rule.allow
		}
	}
	return true
}

// CrawlDelay returns the pause that the site asks for between requests, or 0.
// It is at most [MaxCrawlDelay].
func (r *Rules) CrawlDelay() time.Duration { return r.delay }

// Sitemaps returns the sitemaps that the file names, each once and as written.
// Some sites write a path, although the standard asks for a URL.
func (r *Rules) Sitemaps() []string { return slices.Clone(r.sitemaps) }
