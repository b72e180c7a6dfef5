package weburl

import (
	"net/url"
	"strconv"
	"strings"
	"sync"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// A Base resolves the references found on one page. The zero Base resolves
// only absolute URLs.
type Base struct {
	url func() (*whatwg.Url, error) // parsed lazily, since most pages never need it

	// The parts that a plain reference is joined to. They are empty unless the
	// page's URL is http or https.
	origin string // up to the path
	path   string
	query  string // includes the question mark
}

// NewBase returns the Base for the page at the absolute URL raw.
func NewBase(raw string) (Base, error) {
	b := Base{url: sync.OnceValues(func() (*whatwg.Url, error) { return parser.Parse(raw) })}
	if href, ok := b.joinPlain(raw); ok && !strings.ContainsAny(href, "?#") {
		start := len("https://") + strings.IndexByte(href[len("https://"):], '/')
		b.origin, b.path = href[:start], href[start:]
		return b, nil
	}
	parsed, err := b.url()
	if err != nil {
		return Base{}, errMalformed
	}
	if scheme := parsed.Scheme(); (scheme == "http" || scheme == "https") && parsed.Username()+parsed.Password() == "" {
		b.origin, b.path = scheme+"://"+parsed.Host(), parsed.Pathname()
		b.query = parsed.Href(true)[len(b.origin)+len(b.path):]
	}
	return b, nil
}

// Resolve returns the absolute http or https URL that ref stands for.
func (b Base) Resolve(ref string) (*url.URL, error) {
	if href, ok := b.joinPlain(ref); ok {
		return fromCanonical(href)
	}
	return b.resolveFully(ref)
}

// Href is Resolve for a caller who wants only the text of the URL, or else "".
func (b Base) Href(ref string) string {
	if href, ok := b.joinPlain(ref); ok && len(href) <= MaxLength {
		return strings.TrimSuffix(href, "#")
	}
	u, err := b.resolveFully(ref)
	if err != nil {
		return ""
	}
	return u.String()
}

func (b Base) resolveFully(ref string) (*url.URL, error) {
	if b.url == nil {
		return convert(ref, parser.Parse)
	}
	base, err := b.url()
	if err != nil {
		return nil, errMalformed
	}
	return convert(ref, base.Parse)
}

// joinPlain resolves a reference in which the parser would change nothing.
// Most links are of that kind, and the parser is the dearest part of reading one.
func (b Base) joinPlain(ref string) (href string, ok bool) {
	if len(ref) > MaxLength || !isPlainText(ref) {
		return "", false
	}
	path, tail := ref, ""
	if i := strings.IndexAny(ref, "?#"); i >= 0 {
		path, tail = ref[:i], ref[i:]
	}
	switch {
	case strings.HasPrefix(path, "https://"), strings.HasPrefix(path, "http://"):
		return joinAbsolute(b.origin, path, tail)
	case b.origin == "", strings.HasPrefix(path, "//"):
		return "", false
	case path == "" && strings.HasPrefix(tail, "?"):
		return b.origin + b.path + tail, true
	case path == "":
		return b.origin + b.path + b.query + tail, true
	case path[0] == '/':
		return b.origin + ref, !mayHaveDotSegment(path)
	}
	dir, path := climb(b.path, path)
	return b.origin + dir + path + tail, !strings.Contains(path, ":") && !mayHaveDotSegment(path)
}

// joinAbsolute accepts a host that is plain, or that known, a canonical
// origin, vouches for.
func joinAbsolute(known, front, tail string) (href string, ok bool) {
	_, rest, _ := strings.Cut(front, "://")
	host, path, _ := strings.Cut(rest, "/")
	origin := front[:len(front)-len(rest)+len(host)]
	return origin + "/" + path + tail, (origin == known || isPlainHost(host)) && !mayHaveDotSegment(path)
}

// climb applies the leading dot segments of a relative path to the directory
// that page is in.
func climb(page, path string) (dir, rest string) {
	dir = directory(page)
	path = strings.TrimPrefix(path, "./")
	for strings.HasPrefix(path, "../") {
		path = path[len("../"):]
		if dir != "/" {
			dir = directory(dir[:len(dir)-1])
		}
	}
	return dir, path
}

func directory(path string) string { return path[:strings.LastIndexByte(path, '/')+1] }

func mayHaveDotSegment(path string) bool {
	return strings.HasPrefix(path, ".") || strings.Contains(path, "/.") ||
		strings.Contains(path, "%2e") || strings.Contains(path, "%2E")
}

// isPlainText reports whether ref needs no escaping in any part of a URL.
func isPlainText(ref string) bool {
	for i := range len(ref) {
		switch c := ref[i]; {
		case IsUnreserved(c), strings.IndexByte("/?=&:,;+@!$()*", c) >= 0:
		case c == '#' && !strings.Contains(ref[i+1:], "#"):
		case !startsWithEscape(ref[i:]):
			return false
		}
	}
	return true
}

// isPlainHost reports whether host is an IPv4 address as it is usually written,
// or a lower-case name that is neither one in disguise nor Punycode that has to
// be checked. It may have a port that is no scheme's default.
func isPlainHost(host string) bool {
	host, port, hasPort := strings.Cut(host, ":")
	if hasPort {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || port[0] == '0' || n == 80 || n == 443 {
			return false
		}
	}
	last := host[strings.LastIndexByte(host, '.')+1:]
	if last == "" || last[0] < 'a' {
		return isIP(host)
	}
	return !strings.Contains(host, "xn--") && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-.") == ""
}
