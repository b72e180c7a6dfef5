package destination

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/job/secretref"
)

// fillLogin returns the address of a database or a bucket with the values of its secrets.
// Both can prove a password without sending it, so neither needs TLS for that.
func (c connection) fillLogin() (*address.Address, error) {
	filled := *c.address
	var errUser, errPassword error
	filled.User, errUser = c.keys.FillForHost(c.address.User, c.address.Audience())
	filled.Password, errPassword = c.keys.FillForHost(c.address.Password, c.address.Audience())
	return &filled, cmp.Or(errUser, errPassword)
}

// fillWebhook returns a webhook's URL and its signing key. A secret in the URL is sent as it is, and so needs HTTPS.
func (c connection) fillWebhook() (target, key string, err error) {
	a := c.address
	fill := func(text string, escape func(string) string) string {
		return secretref.Replace(text, func(name string) string {
			value, refusal := c.keys.Fill(secretref.For(name), a.Server)
			err = cmp.Or(err, refusal)
			return escape(value)
		})
	}
	server := *a.Server
	if a.User != "" || a.Password != "" {
		server.User = url.UserPassword(fill(a.User, strings.Clone), fill(a.Password, strings.Clone))
	}
	// The secret of a URL like Slack's is several parts of its path.
	target = server.String() + fill(a.Path, func(value string) string { return (&url.URL{Path: value}).EscapedPath() })
	if a.Query != "" {
		target += "?" + fill(a.Query, url.QueryEscape)
	}
	if c.To.Secret != "" && err == nil {
		key, err = c.keys.FillForHost(secretref.For(c.To.Secret), a.Server)
	}
	return target, key, err
}
