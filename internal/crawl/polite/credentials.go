package polite

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// isOwnSite reports whether the job's headers and cookies may go to u: the host
// of the task's start URL or a subdomain, on the same port, and not in the
// clear if the start URL was not.
func (p *Pass) isOwnSite(u *url.URL) bool {
	return len(p.job.Headers)+len(p.job.Cookies) > 0 && p.ownSite.Contains(u) && (u.Scheme == "https" || !strings.HasPrefix(p.ticket.Root, "https:"))
}

// Keys returns the task's secrets.
func (p *Pass) Keys() *secret.Keyring { return p.keys }

// checkCredentials fails a task whose own start would have to go without a secret.
func (p *Pass) checkCredentials(root *url.URL) error {
	if !p.isOwnSite(root) || p.ticket.Need == message.NeedSitemap {
		return nil
	}
	for _, pairs := range []tasks.Pairs{p.job.Headers, p.job.Cookies} {
		for name, template := range pairs {
			value, err := p.keys.Fill(template, root)
			if err != nil {
				return err
			}
			if !httpguts.ValidHeaderFieldValue(strings.TrimSpace(value)) {
				return tasks.Errorf(tasks.CodeNoSecret, "the secret in %.80s has a line break or a control character, which no header can carry", name)
			}
		}
	}
	return nil
}

// filled returns those of pairs whose secrets may go to u, with their values.
func (p *Pass) filled(pairs tasks.Pairs, u *url.URL) tasks.Pairs {
	filled := tasks.Pairs{}
	for name, template := range pairs {
		if value, err := p.keys.Fill(template, u); err == nil {
			filled[name] = strings.TrimSpace(value)
		}
	}
	return filled
}

// Headers returns the job's headers for a request to u.
func (p *Pass) Headers(u *url.URL) http.Header {
	if !p.isOwnSite(u) {
		return nil
	}
	header := http.Header{}
	for name, value := range p.filled(p.job.Headers, u) {
		header.Set(name, value)
	}
	return header
}

// Cookies returns the job's cookies, but for those whose secrets may not go to u.
func (p *Pass) Cookies(u *url.URL) tasks.Pairs { return p.filled(p.job.Cookies, u) }

// addCredentials leaves alone a cookie that the site has set itself on the way.
func (p *Pass) addCredentials(header http.Header, u *url.URL) {
	if !p.isOwnSite(u) {
		return
	}
	maps.Copy(header, p.Headers(u))
	cookies, own := header.Get("Cookie"), p.Cookies(u)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if !strings.Contains("; "+cookies, "; "+name+"=") {
			cookies = strings.TrimPrefix(cookies+"; "+name+"="+own[name], "; ")
		}
	}
	if cookies != "" {
		header.Set("Cookie", cookies)
	}
}
