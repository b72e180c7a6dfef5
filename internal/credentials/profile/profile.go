// Package profile owns saved logins: the cookies and storage that jobs keep
// between them, sealed with the operator's key, bound to some domains, and lent
// to one job at a time.
//
// No error, log line or listing of this package holds a stored value.
package profile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// fileFormat is the version of the stored form.
	fileFormat = 1
	// maxDomains is the most domains that a profile is bound to.
	maxDomains = 100
)

// Info is what can be known of a profile without the key.
type Info struct {
	Name string `json:"name"`
	// Domains are registrable domains or IP addresses, sorted. A narrower binding
	// would not hold, since any host may set a cookie for its whole domain.
	Domains []string `json:"domains"`
	Cookies int      `json:"cookies"`
	Items   int      `json:"items"` // the count of storage items

	// Created also tells a profile from an earlier one of its name.
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	Expires time.Time `json:"expires,omitzero"`
	// Lifetime is how long it is kept if an agent signs in again after that.
	Lifetime tasks.Duration `json:"lifetime,omitempty"`
	// MadeBy is the agent job that made it, if one did.
	MadeBy string `json:"made_by,omitempty"`
}

// Expired reports whether the profile's time is up.
func (i *Info) Expired(now time.Time) bool { return !i.Expires.IsZero() && !now.Before(i.Expires) }

func (i *Info) expireAfter(lifetime time.Duration, now time.Time) {
	i.Lifetime, i.Expires = tasks.Duration(lifetime), (time.Time{})
	if lifetime > 0 {
		i.Expires = now.Add(lifetime).UTC()
	}
}

func covers(domains []string, host string) bool { return slices.Contains(domains, weburl.Domain(host)) }

// Domains returns the domains of some hosts or URLs as people type them.
func Domains(typed ...string) (domains []string, err error) {
	for _, entry := range typed {
		host, err := weburl.Host(strings.TrimLeft(entry, "*."))
		if err != nil {
			u, urlErr := weburl.ParseTyped(entry)
			if urlErr != nil {
				return nil, err
			}
			host = u.Hostname()
		}
		domains = append(domains, weburl.Domain(host))
	}
	return sortedSet(domains), nil
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// A document is a profile as it is stored.
type document struct {
	Format int `json:"format"`
	Info
	// Sealed is the state, compressed and then encrypted with the key that KeyID names. An expired profile has none.
	KeyID  string `json:"key_id,omitempty"`
	Sealed []byte `json:"sealed,omitempty"`
}

// decode returns nil for no data.
func decode(name string, data []byte) (*document, error) {
	if data == nil {
		return nil, nil
	}
	var d document
	err := json.Unmarshal(data, &d)
	switch {
	case d.Format > fileFormat:
		return nil, unusable("the profile %s is in format %d, and this version of Trawl reads format %d; upgrade Trawl",
			name, d.Format, fileFormat)
	case err != nil || d.Format != fileFormat:
		return nil, errDamaged(name)
	}
	d.Name = name
	return &d, nil
}

// header is what the seal vouches for besides the state, so that nobody without
// the key can rename a profile, widen it, or lengthen its life.
func (d *document) header() []byte {
	return fmt.Appendf(nil, "%d %q %q %d", d.Format, d.Name, d.Domains, d.Expires.Unix())
}

func unusable(format string, args ...any) error {
	err := tasks.Errorf(tasks.CodeProfile, format, args...)
	err.Field = "profile"
	return err
}

func errDamaged(name string) error {
	return unusable("the profile %s is damaged, or has been changed by hand; "+
		"remove it with `trawl profiles remove %[1]s`, and sign in again", name)
}

func errMissing(name string) error {
	return unusable("there is no profile %s; "+
		"make it with `trawl login %[1]s URL`, `trawl profiles import`, or an agent job that signs in", name)
}
