package access

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maySendCredentials reports whether the job's headers and cookies may go to u: the host
// of the task's start URL or a subdomain, on the same port, and not in the
// clear if the start URL was not.
func (c *Client) maySendCredentials(u *url.URL) bool {
	isDowngrade := u.Scheme != "https" && strings.HasPrefix(c.ticket.Root, "https:")
	return len(c.job.Headers)+len(c.job.Cookies) > 0 && c.ownSite.Contains(u) && !isDowngrade
}

// Keys returns the task's secrets.
func (c *Client) Keys() *secret.Keyring { return c.keys }

// checkCredentials fails a task whose own start would have to go without a secret.
func (c *Client) checkCredentials(root *url.URL) error {
	if !c.maySendCredentials(root) || c.ticket.Need == message.NeedSitemap {
		return nil
	}
	for _, pairs := range []tasks.Pairs{c.job.Headers, c.job.Cookies} {
		for name, template := range pairs {
			value, err := c.keys.Fill(template, root)
			if err != nil {
				return err
			}
			if !httpguts.ValidHeaderFieldValue(strings.TrimSpace(value)) {
				return tasks.Errorf(tasks.CodeNoSecret, "the secret in %.80s has a line break or a control character, "+
					"which no header can carry", name)
			}
		}
	}
	return nil
}

// filled returns those of pairs whose secrets may go to u, with their values.
func (c *Client) filled(pairs tasks.Pairs, u *url.URL) tasks.Pairs {
	filled := tasks.Pairs{}
	for name, template := range pairs {
		if value, err := c.keys.Fill(template, u); err == nil {
			filled[name] = strings.TrimSpace(value)
		}
	}
	return filled
}

// Headers returns the job's headers for a request to u.
func (c *Client) Headers(u *url.URL) http.Header {
	if !c.maySendCredentials(u) {
		return nil
	}
	header := http.Header{}
	for name, value := range c.filled(c.job.Headers, u) {
		header.Set(name, value)
	}
	if header.Get("User-Agent") != "" { // which takes the place of the browser's
		fetch.Sign(header, c.policy.cfg.Signature)
	}
	return header
}

// Cookies returns the job's cookies, except those whose secrets may not go to u.
func (c *Client) Cookies(u *url.URL) tasks.Pairs { return c.filled(c.job.Cookies, u) }

// addCredentials adds the job's headers and cookies to a request. A cookie that
// the site has set itself takes the place of one of these later, when the request is sent.
func (c *Client) addCredentials(header http.Header, u *url.URL) {
	if !c.maySendCredentials(u) {
		return
	}
	maps.Copy(header, c.Headers(u))
	cookies, own := header.Get("Cookie"), c.Cookies(u)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if !strings.Contains("; "+cookies, "; "+name+"=") {
			cookies = strings.TrimPrefix(cookies+"; "+name+"="+own[name], "; ")
		}
	}
	if cookies != "" {
		header.Set("Cookie", cookies)
	}
}
