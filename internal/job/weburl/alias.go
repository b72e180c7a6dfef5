package weburl

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
)

// LookAlike reports whether two URLs are spellings that sites commonly serve one page under, as
// /tides, /Tides.html, /tides/index.php and /tides?from=home are. Two different queries are not.
// It says nothing about content: it only tells an expected twin from a surprising one.
func LookAlike(a, b *url.URL) bool {
	first, second := identify(a), identify(b)
	isSameHost := strings.TrimPrefix(a.Hostname(), "www.") == strings.TrimPrefix(b.Hostname(), "www.")
	return isSameHost && first.page.looksLike(second.page) && first.route.looksLike(second.route)
}

func (l location) looksLike(other location) bool {
	isSameQuery := len(l.params) == 0 || len(other.params) == 0 || slices.Equal(l.params, other.params)
	return isSameQuery && stem(l.path) == stem(other.path)
}

// stem returns a path in lower case, without an extension, a directory's index or a final slash.
func stem(p string) string {
	p = strings.ToLower(p)
	if ext := path.Ext(p); !strings.ContainsFunc(ext, unicode.IsDigit) {
		p = strings.TrimSuffix(p, ext)
	}
	return strings.TrimRight(strings.TrimSuffix(p, "/index"), "/")
}

// WithoutQuery returns u without its query, and without that of its route.
func WithoutQuery(u *url.URL) *url.URL {
	bare := *u
	bare.RawQuery, bare.RawFragment = "", ""
	bare.Fragment, _, _ = strings.Cut(u.Fragment, "?")
	return &bare
}
