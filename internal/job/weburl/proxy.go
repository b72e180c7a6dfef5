package weburl

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// ParseProxy reads the URL of a proxy, which is http if it has no scheme. The
// error never quotes it, since it may hold a password.
func ParseProxy(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if !strings.Contains(raw, "://") {
		raw = "http://" + raw
	}
	u, err := url.Parse(raw)
	if err == nil {
		_, err = Host(u.Hostname())
	}
	if err != nil || len(raw) > MaxLength || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) ||
		strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, errors.New("is not the URL of a proxy; write it like http://user:password@host:3128 or socks5://host:1080, " +
			"with special characters in the password percent-encoded")
	}
	return u, nil
}
