package weburl

import (
	"net/url"
	"slices"
	"strings"
)

// Key returns the identity of the page at u. URLs with equal keys are one
// page. A key is for comparing only: it is never the URL that is fetched.
func Key(u *url.URL, ignoreQuery bool) string {
	key := u.Scheme + "://" + u.Host + u.EscapedPath()
	if ignoreQuery || u.RawQuery == "" {
		return key
	}
	params := strings.Split(u.RawQuery, "&")
	// The order of a repeated parameter's values can matter, so it is kept.
	slices.SortStableFunc(params, func(a, b string) int {
		return strings.Compare(paramName(a), paramName(b))
	})
	return key + "?" + strings.Join(params, "&")
}

func paramName(param string) string {
	name, _, _ := strings.Cut(param, "=")
	return name
}
