// Package login owns `trawl login`: a person signs in, in a window, and a profile keeps the result.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Login is a person signing in for a profile, in a window on this machine.
type Login struct {
	Profile string
	Start   *url.URL
	// Domains are added to the profile's, besides that of Start.
	Domains []string
	// Lifetime, if set, replaces the profile's.
	Lifetime *time.Duration

	// Opened is called once the window shows the page. Closing what it returns ends the login, as closing the window does.
	Opened func() <-chan struct{}
	// Refused hears why the window did not go somewhere. It is called on another goroutine.
	Refused func(error)
}

// Run also returns the domains that were visited and set cookies, which the profile does not keep.
func (l *Login) Run(
	ctx context.Context, s *config.Settings, home roles.Home, log *slog.Logger,
) (_ *profile.Info, others []string, err error) {
	browsers, err := browserfleet.NewVisiblePool(s.BrowserConfig(log))
	if err != nil {
		return nil, nil, fmt.Errorf("%w; or sign in elsewhere, and use `trawl profiles import`", err)
	}
	defer browsers.Close()

	unpaced := *s
	unpaced.Rate = 0
	n, err := roles.NewNode(&unpaced, "trawl", &roles.Person{TypedHosts: []string{l.Start.Hostname()}}, log)
	if err != nil {
		return nil, nil, err
	}
	defer n.Close()
	n.UseRules(home)
	// A person goes wherever signing in leads, inside the fence.
	start := l.Start.String()
	anywhere := &tasks.Job{Kind: tasks.KindAgent, Scope: []string{"*"}}
	client, err := n.Policy.NewClient(anywhere, &message.Ticket{Task: message.Task{URL: start, Root: start}})
	if err == nil {
		err = client.Check(ctx, l.Start)
	}
	if err != nil {
		return nil, nil, err
	}

	profiles := roles.Profiles(s, home, log)
	defer profiles.Close()
	info, err := profiles.Put(ctx, l.Profile, func(c profile.Contents) (_ profile.Contents, err error) {
		c.Domains = slices.Concat(c.Domains, l.Domains, []string{weburl.Domain(l.Start.Hostname())})
		c.Lifetime = *cmp.Or(l.Lifetime, &c.Lifetime)
		c, others, err = l.browse(ctx, browsers, client, c)
		return c, err
	})
	return info, others, err
}

func (l *Login) browse(
	ctx context.Context, browsers *browserfleet.Pool, client *access.Client, c profile.Contents,
) (_ profile.Contents, others []string, err error) {
	proxy, err := client.StartProxy(ctx)
	if err != nil {
		return c, nil, err
	}
	defer proxy.Close()
	admit := func(ctx context.Context, u *url.URL) error {
		err := client.AdmitNavigation(ctx, u)
		if err != nil && ctx.Err() == nil && *u != *l.Start { // which is Run's to report
			l.Refused(err)
		}
		return err
	}
	session, err := browsers.Acquire(ctx, browserfleet.SessionOptions{Proxy: proxy.URL(), Interactive: true, Admit: admit})
	if err != nil {
		return c, nil, err
	}
	defer session.Close()

	return c.Attend(ctx, session, l.Start.String(), func() error {
		// A page that is slow is the person's to wait for.
		if err := session.Navigate(ctx, l.Start.String()); err != nil && !errors.Is(err, browserfleet.ErrTimeout) {
			return err
		}
		if err := client.ProxyFailure(l.Start.Hostname()); err != nil {
			return fmt.Errorf("open %s: %w", l.Start.Redacted(), client.Explain(err))
		}
		return session.Attend(ctx, l.Opened())
	})
}
