package profile

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// Limits on what a profile holds. Beyond them, the largest items of storage and then the oldest cookies go.
const (
	maxCookies = 3000
	// maxStateBytes bounds the values of its storage together.
	maxStateBytes = 4 << 20
	// maxSealedBytes bounds all of it after compression, so that it fits a NATS message.
	maxSealedBytes = 700 << 10
)

type (
	cookie = browserfleet.Cookie
	item   = browserfleet.StorageItem
)

// A state is never changed in place, so tasks can share one.
type state = browserfleet.State

func itemKey(i item) [4]string { return [4]string{i.Origin, string(i.Area), i.Name} }

func hostOf(origin string) string {
	u, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// DomainsOf returns the domains that have something in a state.
func DomainsOf(s browserfleet.State) []string {
	domains := map[string]bool{}
	for _, c := range s.Cookies {
		domains[weburl.Domain(c.Host())] = true
	}
	for _, i := range s.Items {
		domains[weburl.Domain(hostOf(i.Origin))] = true
	}
	return slices.Sorted(maps.Keys(domains))
}

// within returns what of s belongs to some domains, and has not expired.
func within(s state, domains []string, now time.Time) state {
	return state{
		Cookies: keep(s.Cookies, func(c cookie) bool { return covers(domains, c.Host()) && !cookiejar.Expired(c, now) }),
		Items:   keep(s.Items, func(i item) bool { return covers(domains, hostOf(i.Origin)) }),
	}
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !wanted(v) })
}

// merge makes in latest the changes that one task has made from before to after,
// and leaves alone what other tasks have changed meanwhile.
func merge(latest, before, after state) (merged state, changed bool) {
	var cookiesChanged, itemsChanged bool
	merged.Cookies, cookiesChanged = mergeList(latest.Cookies, before.Cookies, after.Cookies, cookieMerger)
	merged.Items, itemsChanged = mergeList(latest.Items, before.Items, after.Items, itemMerger)
	return merged, cookiesChanged || itemsChanged
}

// A merger tells mergeList how to compare the entries of one kind.
type merger[T any] struct {
	key   func(T) [4]string
	same  func(a, b T) bool
	value func(T) string
}

var (
	cookieMerger = merger[cookie]{cookiejar.Key, cookiejar.Same, func(c cookie) string { return c.Value }}
	itemMerger   = merger[item]{itemKey, func(a, b item) bool { return a == b }, func(i item) string { return i.Value }}
)

// mergeList merges the entries of one kind. It keeps the order, which for cookies is that of their age.
func mergeList[T any](latest, before, after []T, by merger[T]) (merged []T, changed bool) {
	index := func(list []T) map[[4]string]T {
		byKey := make(map[[4]string]T, len(list))
		for _, v := range list {
			byKey[by.key(v)] = v
		}
		return byKey
	}
	old, now := index(before), index(after)
	isChanged := func(v T) bool {
		was, had := old[by.key(v)]
		return !had || !by.same(was, v)
	}
	for _, stored := range latest {
		was, had := old[by.key(stored)]
		v, has := now[by.key(stored)]
		delete(now, by.key(stored))
		switch {
		case has && isChanged(v) && !by.same(v, stored):
			merged, changed = append(merged, v), true
		case !has && had && by.value(was) == by.value(stored): // it is removed, unless another task has set it afresh
			changed = true
		default:
			merged = append(merged, stored)
		}
	}
	for _, v := range after {
		if last, has := now[by.key(v)]; has && isChanged(last) {
			merged, changed = append(merged, last), true
			delete(now, by.key(v))
		}
	}
	return merged, changed
}

// sealWithinLimits seals as much of s as fits, and returns that.
func sealWithinLimits(keys Keys, d *document, s state) (state, error) {
	s.Cookies = s.Cookies[max(len(s.Cookies)-maxCookies, 0):]
	// A login is small, and what is large is a cache.
	s.Items = slices.SortedStableFunc(slices.Values(s.Items), func(a, b item) int { return cmp.Compare(sizeOf(a), sizeOf(b)) })
	for room := maxStateBytes; ; room = room * 3 / 4 {
		used := 0
		s.Items = keep(s.Items, func(i item) bool {
			used += sizeOf(i)
			return used <= room
		})
		if err := keys.seal(d, s); err != nil || len(d.Sealed) <= maxSealedBytes {
			return s, err
		}
		room = min(room, used)
		if len(s.Items) == 0 {
			s.Cookies = s.Cookies[len(s.Cookies)/4+1:]
		}
	}
}

func sizeOf(i item) int { return len(i.Origin) + len(i.Name) + len(i.Value) }
