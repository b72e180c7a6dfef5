package browsercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
)

// The commands that list what the session has.

// list returns a line for each item, or none if there is no item.
func list[T any](items []T, none string, describe func(T) string) *Reply {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = strings.ReplaceAll(describe(item), "\n", "\n    ") // so that no page's text can pose as an entry
	}
	return (&Reply{Text: cmp.Or(strings.Join(lines, "\n"), none)}).with(append([]T{}, items...))
}

// tail is list for the last n items, or the last 50 for 0.
func tail[T any](items []T, n int, none string, describe func(T) string) (*Reply, error) {
	if n < 0 || n > browserfleet.MaxRecorded {
		return nil, usagef("tail must be from 1 to %d, which is how many are kept", browserfleet.MaxRecorded)
	}
	earlier := max(len(items)-cmp.Or(n, 50), 0)
	reply := list(items[earlier:], none, describe)
	if earlier > 0 && n == 0 {
		reply.Text = fmt.Sprintf("(%d earlier; raise tail to see them)\n%s", earlier, reply.Text)
	}
	return reply, nil
}

type consoleArgs struct {
	Tail int `json:"tail,omitempty" jsonschema:"how many of the last entries to show, up to 1000 (default 50)"`
}

func (a *consoleArgs) run(_ context.Context, d *Driver) (*Reply, error) {
	if d.session == nil { // it is worth most after a crash
		return nil, errNoPage
	}
	return tail(d.session.Console(), a.Tail, "The console is empty.", func(m browserfleet.ConsoleMessage) string {
		switch {
		case m.URL == "":
			return fmt.Sprintf("[%s] %s", m.Level, m.Text)
		case m.Line == 0:
			return fmt.Sprintf("[%s] %s (%s)", m.Level, m.Text, m.URL)
		}
		return fmt.Sprintf("[%s] %s (%s:%d)", m.Level, m.Text, m.URL, m.Line)
	})
}

type networkArgs consoleArgs

func (a *networkArgs) run(_ context.Context, d *Driver) (*Reply, error) {
	if d.session == nil {
		return nil, errNoPage
	}
	return tail(d.session.exchanges(), a.Tail, "There has been no request.", func(x browserfleet.Exchange) string {
		switch {
		case x.Refusal != "":
			return fmt.Sprintf("%s refused %s (by Trawl: %s)", x.Method, x.URL, x.Refusal)
		case x.Status != 0:
			return fmt.Sprintf("%s %d %s", x.Method, x.Status, x.URL)
		case x.Failure != "":
			return fmt.Sprintf("%s failed %s (%s)", x.Method, x.URL, x.Failure)
		}
		return fmt.Sprintf("%s pending %s", x.Method, x.URL)
	})
}

// exchanges returns the session's requests, with the proxy's answers put down to the proxy.
func (s *browserSession) exchanges() []browserfleet.Exchange {
	exchanges := s.Network()
	for i := range exchanges {
		switch x, cause := &exchanges[i], s.guard.causeOf(exchanges[i]); {
		case x.Refusal != "":
			x.Failure = ""
		case errors.As(cause, new(*guard.Refusal)):
			x.Status, x.Failure, x.Refusal = 0, "", cause.Error()
		case cause != nil:
			x.Status, x.Failure = 0, cause.Error()
		}
	}
	return exchanges
}

type tabsArgs struct{}

func (*tabsArgs) runOn(_ context.Context, _ *Driver, s *browserSession) (*Reply, error) {
	type tab struct {
		Number  int    `json:"number"`
		URL     string `json:"url"`
		Current bool   `json:"current"`
	}
	var tabs []tab
	urls, current := s.Tabs()
	for i, url := range urls {
		tabs = append(tabs, tab{i + 1, cmp.Or(url, "about:blank"), i+1 == current})
	}
	return list(tabs, "", func(t tab) string {
		if t.Current {
			return fmt.Sprintf("%d %s (current)", t.Number, t.URL)
		}
		return fmt.Sprintf("%d %s", t.Number, t.URL)
	}), nil
}

type cookiesArgs struct {
	Domain string `json:"domain,omitempty" cli:"arg" jsonschema:"only those of this domain and its subdomains, and those that it is sent"`
	Clear  bool   `json:"clear,omitempty" jsonschema:"remove them"`
}

// A cookie is what may be told of one.
type cookie struct {
	Name     string    `json:"name"`
	Domain   string    `json:"domain"`
	Path     string    `json:"path"`
	Expires  time.Time `json:"expires,omitzero"`
	Secure   bool      `json:"secure,omitempty"`
	HTTPOnly bool      `json:"http_only,omitempty"`
}

func (a *cookiesArgs) runOn(ctx context.Context, d *Driver, s *browserSession) (*Reply, error) {
	stored, err := s.Cookies(ctx)
	if err != nil {
		return nil, err
	}
	domain := a.Domain
	if d.isPersonal() { // it has the cookies of every site that the user visits
		domain = cmp.Or(domain, s.currentURL(), "none.invalid")
	}
	if domain != "" {
		u, err := weburl.ParseTyped(strings.TrimPrefix(domain, "."))
		if err != nil {
			return nil, usagef("%.100q is not a domain", domain)
		}
		stored = slices.DeleteFunc(stored, func(c browserfleet.Cookie) bool {
			return !strings.HasSuffix("."+c.Host(), "."+u.Hostname()) && (c.Domain[0] != '.' || !strings.HasSuffix(u.Hostname(), c.Domain))
		})
	}
	if a.Clear {
		return &Reply{Text: fmt.Sprintf("Cookies removed: %d.", len(stored))}, s.DeleteCookies(ctx, stored)
	}
	var cookies []cookie
	for _, c := range stored {
		told := cookie{Name: c.Name, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly}
		if c.Expires > 0 {
			told.Expires = time.Unix(c.Expires, 0).UTC()
		}
		cookies = append(cookies, told)
	}
	slices.SortFunc(cookies, func(a, b cookie) int { return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Name, b.Name)) })
	return list(cookies, "There is no cookie.", func(c cookie) string { return fmt.Sprintf("%s (%s%s)", c.Name, c.Domain, c.Path) }), nil
}
