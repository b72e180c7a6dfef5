package weburl

import (
	"net/url"
	"slices"
	"strings"
)

// A Scope is the set of URLs that work may lead to. The zero Scope is empty.
type Scope struct{ areas []area }

// An area is one host, or one domain, optionally narrowed to a port and a path.
// It holds both schemes, since sites link freely between them.
type area struct {
	host       string // empty for any host
	subdomains bool
	anyPort    bool
	port       string
	path       string
}

// ParseScope reads a job's scope entries: domains, URL prefixes, or "*".
func ParseScope(entries []string) (Scope, error) {
	var s Scope
	for _, entry := range entries {
		a, err := parseArea(entry)
		if err != nil {
			return Scope{}, err
		}
		s.areas = append(s.areas, a)
	}
	return s, nil
}

func parseArea(entry string) (area, error) {
	if entry == "*" {
		return area{anyPort: true}, nil
	}
	host, err := Host(entry)
	if err == nil {
		return area{host: host, subdomains: true, anyPort: true}, nil
	}
	if !strings.ContainsAny(entry, "/:") {
		return area{}, err
	}
	u, err := ParseTyped(entry)
	if err != nil {
		return area{}, err
	}
	return area{host: bareHost(u), port: u.Port(), path: u.EscapedPath()}, nil
}

// WithDirectory returns s widened to the directory that start is in. From a
// site's root that is the whole site, and its subdomains if asked.
func (s Scope) WithDirectory(start *url.URL, subdomains bool) Scope {
	dir := directory(start.EscapedPath())
	return s.with(area{host: bareHost(start), subdomains: subdomains && dir == "/", port: start.Port(), path: dir})
}

// WithDomain returns s widened to start's registrable domain.
func (s Scope) WithDomain(start *url.URL) Scope {
	return s.with(area{host: Domain(start.Hostname()), subdomains: true, anyPort: true})
}

func (s Scope) with(a area) Scope {
	return Scope{append(slices.Clip(s.areas), a)}
}

// Contains reports whether u is in scope.
func (s Scope) Contains(u *url.URL) bool {
	return slices.ContainsFunc(s.areas, func(a area) bool { return a.contains(u) })
}

func (a area) contains(u *url.URL) bool {
	hostMatches := a.host == "" || bareHost(u) == a.host || a.subdomains && Within(u.Hostname(), a.host)
	return hostMatches && (a.anyPort || u.Port() == a.port) && strings.HasPrefix(u.EscapedPath(), a.path)
}

// bareHost drops a leading "www.", under which nearly every site answers too.
// It stays when it is the site's own label, as in www.gov.uk.
func bareHost(u *url.URL) string {
	host := strings.TrimRight(u.Hostname(), ".")
	if bare, ok := strings.CutPrefix(host, "www."); ok && Domain(host) != host {
		return bare
	}
	return host
}
