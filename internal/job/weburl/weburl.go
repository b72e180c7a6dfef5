// Package weburl owns what Trawl knows about URLs: how they are parsed, when
// two are the same page, which domain they belong to, what a scope or a glob
// holds, and which ones lead a crawl in circles.
//
// Parsing follows the WHATWG URL standard, so that the host we check is the
// host a browser would contact.
package weburl

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/publicsuffix"
)

// MaxLength is the longest URL accepted, in bytes.
const MaxLength = 8192

// Errors that Parse and Resolve wrap.
var (
	ErrScheme  = errors.New("only http and https URLs can be fetched")
	ErrTooLong = fmt.Errorf("a URL can be at most %d bytes long", MaxLength)
)

var (
	// The parser escapes what net/url cannot hold as it is. On meeting one of
	// these characters net/url would escape the whole part afresh, and so turn
	// %2F into a slash.
	parser = whatwg.NewParser(
		whatwg.WithPercentEncodeSinglePercentSign(),
		whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^', '|')),
		whatwg.WithSpecialFragmentPathPercentEncodeSet(whatwg.FragmentPercentEncodeSet.Set('^', '|', '{', '}', '\\', '#')),
	)
)

// Parse reads an absolute http or https URL.
func Parse(raw string) (*url.URL, error) {
	return Base{}.Resolve(raw)
}

func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

var errMalformed = errors.New("it is not a valid URL; write it like https://example.com/page")

func convert(raw string, parse func(string) (*whatwg.Url, error)) (*url.URL, error) {
	if len(raw) > MaxLength {
		return nil, ErrTooLong
	}
	parsed, err := parse(raw)
	if err != nil {
		return nil, errMalformed
	}
	if scheme := parsed.Scheme(); scheme != "http" && scheme != "https" {
		return nil, fmt.Errorf("%w, not %s", ErrScheme, scheme)
	}
	// The parser leaves a lone percent sign in these parts, and net/url refuses it.
	href := parsed.Href(true)
	if parsed.Username() != "" || parsed.Password() != "" {
		credentials, rest, _ := strings.Cut(href, "@")
		href = escapeLonePercents(credentials) + "@" + rest
	}
	return fromCanonical(href + escapeLonePercents(parsed.Hash()))
}

func fromCanonical(href string) (*url.URL, error) {
	if len(href) > MaxLength {
		return nil, ErrTooLong
	}
	u, err := url.Parse(href)
	if err != nil {
		return nil, errMalformed
	}
	return u, nil
}

// Host returns the canonical form of a bare host name or IP address: lower
// case, in ASCII, without brackets or a final dot.
func Host(raw string) (string, error) {
	raw = strings.TrimSpace(raw)
	if addr, err := netip.ParseAddr(strings.Trim(raw, "[]")); err == nil {
		return addr.Unmap().String(), nil
	}
	if raw != "" && raw[0] != '.' && !strings.ContainsAny(raw, `/\:@?#*,`) {
		if u, err := parser.Parse("http://" + raw); err == nil {
			return strings.TrimRight(u.Hostname(), "."), nil
		}
	}
	return "", fmt.Errorf("%.80q is not a domain or an IP address; write it like example.com, which includes its subdomains", raw)
}

// Domain returns the registrable domain of a canonical host, or the host
// itself when it is an IP address or has no public suffix. Rates are kept per
// domain.
func Domain(host string) string {
	host = strings.TrimRight(host, ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String()
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}

// Within reports whether host is domain or one of its subdomains.
func Within(host, domain string) bool {
	sub, ok := strings.CutSuffix(strings.TrimRight(host, "."), domain)
	return ok && (sub == "" || strings.HasSuffix(sub, "."))
}
