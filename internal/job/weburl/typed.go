package weburl

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"
)

// Errors for text that a browser would make a URL of, but not the one that was meant.
var (
	ErrNotURL  = errors.New("it is not a URL; write it like https://example.com/page, or http://wiki/ for a local name")
	ErrSeveral = errors.New("it holds more than one URL, or a line break; give each URL on its own, and write a space in one as %20")
)

var (
	schemePrefix = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	hostAndPort  = regexp.MustCompile(`^[^/:]+:\d+($|[/?#])`)
	wholeScheme  = regexp.MustCompile(`(?i)^https?://[^/\\]`)
	plainHost    = regexp.MustCompile(`^([\w-]+\.)*[\w-]*[^\W_][\w-]*\.?$`)

	spacedURL = regexp.MustCompile(`(?i)[\s\p{Z}]https?://`)
	listedURL = regexp.MustCompile(`(?i)[,;|](https?://|www\.)`)
	gluedURL  = regexp.MustCompile(`(?i)[a-z0-9]https?://`)
	escaped   = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

// ParseStart reads a URL at which a job or a session is to start. It is
// [ParseTyped], except that a lone word such as "none" is not taken for a host.
func ParseStart(raw string) (*url.URL, error) {
	u, err := ParseTyped(raw)
	raw = strings.TrimSpace(raw)
	if err == nil && !hasScheme(raw) && !StartsWithHost(raw) {
		return nil, ErrNotURL
	}
	return u, err
}

// ParseTyped reads a URL or a host as a person types it. Without a scheme it is
// https, except for a local name or an IP address, which rarely has a certificate.
//
// The URL standard makes a URL of nearly any text: "n/a" is the page /a on the
// host n. ParseTyped refuses text that was not meant as one URL.
func ParseTyped(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if len(raw) > MaxLength {
		return nil, ErrTooLong
	}
	if holdsSeveral(raw) {
		return nil, ErrSeveral
	}
	parse := parseWithoutScheme
	if hasScheme(raw) {
		parse = Parse
	}
	u, err := parse(raw)
	if err != nil {
		return nil, err
	}
	if isMistyped(raw, u) {
		return nil, ErrNotURL
	}
	return u, nil
}

func hasScheme(raw string) bool {
	return schemePrefix.MatchString(raw) && !hostAndPort.MatchString(raw)
}

func parseWithoutScheme(raw string) (*url.URL, error) {
	if raw == "" || strings.ContainsAny(raw[:1], `/.\`) {
		return nil, errors.New("it has no host; write it like https://example.com/page")
	}
	u, err := Parse("http://" + raw)
	if err != nil || isLocal(u.Hostname()) && u.Port() != "443" {
		return u, err
	}
	return Parse("https://" + raw)
}

func isLocal(host string) bool {
	return isIP(host) || !strings.Contains(host, ".") || strings.HasSuffix(host, ".localhost")
}

// isMistyped reports whether u, which raw was parsed to, is unlikely to be what was meant.
func isMistyped(raw string, u *url.URL) bool {
	host := u.Hostname()
	switch {
	case !isIP(host) && !plainHost.MatchString(host):
		return true
	case host == "http" || host == "https": // the scheme was written twice, or without its colon
		return true
	case hasScheme(raw):
		return !wholeScheme.MatchString(raw)
	}
	isBareHost := !strings.ContainsAny(strings.TrimSuffix(raw, "/"), `/\?#@`)
	return !isBareHost && !StartsWithHost(raw)
}

// holdsSeveral reports whether a second URL follows the first. A URL may
// rightly hold another, after a slash or as the value of a parameter.
func holdsSeveral(raw string) bool {
	if strings.ContainsAny(raw, "\t\r\n") || spacedURL.MatchString(raw) {
		return true
	}
	if at := listedURL.FindStringIndex(raw); at != nil {
		before := strings.ToLower(raw[:at[0]])
		if !strings.Contains(before, "=http") && !strings.Contains(before, "=www.") {
			return true
		}
	}
	beforeQuery, _, _ := strings.Cut(raw, "?")
	if strings.Count(beforeQuery, "://") > 1 && gluedURL.MatchString(escaped.ReplaceAllString(beforeQuery, "/")) {
		return true
	}

	// A file's name may have a space and end like a domain, as in "read me.md".
	words := strings.Fields(beforeQuery)
	return len(words) > 1 && slices.ContainsFunc(words[1:], func(word string) bool {
		isUnlikeFile := strings.Contains(word, "/") || strings.HasPrefix(word, "www.") ||
			slices.Contains([]string{"com", "org", "net", "example"}, lastLabel(word))
		return isUnlikeFile && StartsWithHost(word)
	})
}

// StartsWithHost reports whether text without a scheme begins with what can only
// be a host: an IP address, localhost, a name with a port, or a name with a known
// ending. It tells example.com from a word, a price, a file's name or a mail address.
func StartsWithHost(text string) bool {
	if i := strings.IndexAny(text, `/\?#`); i >= 0 {
		text = text[:i]
	}
	if _, err := netip.ParseAddrPort(text); err == nil || isIP(strings.Trim(text, "[]")) {
		return true
	}
	name, port, _ := strings.Cut(text, ":")
	if !strings.ContainsFunc(name, unicode.IsLetter) || strings.Trim(port, "0123456789") != "" {
		return false
	}
	host, err := Host(name)
	if err != nil {
		return false
	}
	return port != "" || host == "localhost" || hasKnownEnding(host)
}

// hasKnownEnding reports whether a host is under a public suffix, or under one that private networks use.
func hasKnownEnding(host string) bool {
	top := lastLabel(host)
	if top == host {
		return false
	}
	suffix, isPublic := publicsuffix.PublicSuffix(host)
	private := []string{
		"example", "test", "invalid", "localhost", "localdomain", "local", "internal", "intranet", "private", "lan", "home", "corp", "svc",
	}
	return isPublic || suffix != top || slices.Contains(private, top)
}

func lastLabel(host string) string { return host[strings.LastIndexByte(host, '.')+1:] }
