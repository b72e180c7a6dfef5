package weburl

import (
	"net/url"
	"slices"
	"strings"
)

// Key returns the identity of the page at u. URLs with equal keys are one
// page. A key is for comparing only: it is never the URL that is fetched.
//
// It leaves out credentials, tracking and session parameters, and a fragment
// that is not a route. It sorts the query, and gives escapes one spelling.
func Key(u *url.URL, ignoreQuery bool) string {
	key := identify(u)
	if ignoreQuery {
		key.page.params, key.route.params = nil, nil
	}
	return key.String()
}

// IsRoute reports whether the fragment of u names a view of a single-page app,
// as #/a and #!/a do. Only a browser can show such a page.
func IsRoute(u *url.URL) bool { return route(u).path != "" }

// An identity is a key in its parts.
type identity struct {
	origin      string
	page, route location
}

// A location is a path and a query, in their normal form.
type location struct {
	path   string
	params []string // each is name=value, or a name alone
}

func identify(u *url.URL) identity {
	return identity{u.Scheme + "://" + u.Host, locate(u.EscapedPath(), u.RawQuery), route(u)}
}

func (id identity) String() string {
	key := id.origin + id.page.String()
	if id.route.path != "" {
		key += "#" + id.route.String()
	}
	return key
}

// route returns the zero location unless u has a route. The root route is
// what the page shows without one.
func route(u *url.URL) location {
	fragment := strings.TrimPrefix(u.EscapedFragment(), "!")
	if !strings.HasPrefix(fragment, "/") {
		return location{}
	}
	path, query, _ := strings.Cut(fragment, "?")
	if l := locate(path, query); l.path != "/" || len(l.params) > 0 {
		return l
	}
	return location{}
}

func locate(path, query string) location {
	l := location{path: withoutPathSession(normalize(path, "/;+&="))}
	// In a query, a plus sign is a space.
	for param := range strings.SplitSeq(strings.ReplaceAll(normalize(query, ";+&="), "%20", "+"), "&") {
		if param != "" && !isNoise(param) {
			l.params = append(l.params, param)
		}
	}
	// The order of a repeated parameter's values can matter, so it is kept.
	slices.SortStableFunc(l.params, func(a, b string) int {
		return strings.Compare(paramName(a), paramName(b))
	})
	return l
}

func (l location) String() string {
	if len(l.params) == 0 {
		return l.path
	}
	return l.path + "?" + strings.Join(l.params, "&")
}

// normalize leaves alone only the delimiters, whose escapes mean something else.
func normalize(part, delimiters string) string {
	return Respell(part, func(c byte, escaped bool) bool {
		if strings.IndexByte(delimiters, c) >= 0 {
			return !escaped
		}
		return IsUnreserved(c) || strings.IndexByte("/!$()*,:@", c) >= 0
	})
}

// withoutPathSession drops the session id that Java servers put in a path.
func withoutPathSession(path string) string {
	if !strings.Contains(path, ";") {
		return path
	}
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		parts := strings.Split(segment, ";")
		kept := slices.DeleteFunc(parts[1:], isSession)
		segments[i] = strings.Join(parts[:1+len(kept)], ";")
	}
	return strings.Join(segments, "/")
}

func paramName(param string) string {
	name, _, _ := strings.Cut(param, "=")
	return name
}

// isNoise reports whether param is about the visitor and not the page. Names
// such as ref and source are left out: some sites choose content by them.
func isNoise(param string) bool {
	if strings.Contains(param, ";") {
		return false // an old server reads what follows as another parameter
	}
	name := strings.ToLower(paramName(param))
	switch name {
	case "gclid", "gclsrc", "dclid", "gbraid", "wbraid", "gad_source", "gad_campaignid", "srsltid", "_ga", "_gl",
		"fbclid", "igshid", "msclkid", "twclid", "ttclid", "yclid", "li_fat_id", "mc_cid", "mc_eid", "mkt_tok",
		"_hsenc", "_hsmi", "__hssc", "__hstc", "__hsfp", "hsctatracking", "vero_id", "oly_anon_id", "oly_enc_id",
		"pk_campaign", "pk_kwd", "pk_source", "pk_medium", "s_kwcid", "_openstat":
		return true
	}
	return strings.HasPrefix(name, "utm_") || strings.HasPrefix(name, "mtm_") || isSession(param)
}

func isSession(param string) bool {
	name, value, _ := strings.Cut(strings.ToLower(param), "=")
	switch name {
	case "phpsessid", "jsessionid", "cfid", "cftoken", "oscsid", "zenid":
		return true
	case "sid", "sessid", "sessionid", "session_id":
		// These also number stories and conference sessions, and a database's
		// ids run to 24 hexadecimal digits.
		return len(value) >= 32 && isHex(value)
	}
	return strings.HasPrefix(name, "aspsessionid")
}
