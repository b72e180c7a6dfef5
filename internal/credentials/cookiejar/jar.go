package cookiejar

import (
	"context"
	"net/url"
	"slices"
	"sync"
	"time"
)

// maxCookies bounds a Jar, as Chromium bounds the cookies of a domain. Beyond it the oldest goes.
const maxCookies = 180

// A Jar holds cookies in memory. It is safe for concurrent use, and its zero value is empty.
type Jar struct {
	mu      sync.Mutex
	cookies []Cookie // oldest first
}

// All returns the cookies.
func (j *Jar) All() []Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.cookies)
}

// CookieHeader returns the Cookie header for a request to u, or "". It never fails.
func (j *Jar) CookieHeader(_ context.Context, u *url.URL) (string, error) {
	return Header(Due(j.All(), u)), nil
}

// SetCookies keeps the Set-Cookie headers of an answer from u.
func (j *Jar) SetCookies(_ context.Context, u *url.URL, lines []string) {
	for _, line := range lines {
		if c, ok := Parse(u, line, time.Now()); ok {
			j.put(c)
		}
	}
}

// put replaces the cookie that has the key of c. If c has expired, it removes that.
func (j *Jar) put(c Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	i := index(j.cookies, c)
	switch isRemoval := Expired(c, time.Now()); {
	case isRemoval && i >= 0:
		j.cookies = slices.Delete(j.cookies, i, i+1)
	case isRemoval:
	case i >= 0:
		j.cookies[i] = c
	default:
		j.cookies = append(j.cookies[max(len(j.cookies)+1-maxCookies, 0):], c)
	}
}

// index returns the place of the cookie that has the key of c, or -1.
func index(cookies []Cookie, c Cookie) int {
	return slices.IndexFunc(cookies, func(other Cookie) bool { return other.Name == c.Name && Key(other) == Key(c) })
}

// changes returns the cookies to put into a jar that holds before, so that it holds after.
func changes(before, after []Cookie) []Cookie {
	changed := keep(after, func(c Cookie) bool {
		i := index(before, c)
		return i < 0 || !Same(before[i], c)
	})
	for _, c := range before {
		if index(after, c) < 0 {
			c.Value, c.Expires = "", 1
			changed = append(changed, c)
		}
	}
	return changed
}
