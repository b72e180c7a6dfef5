package browsercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The commands that begin, move and end a session.

type openArgs struct {
	URL     string `json:"url" cli:"arg" jsonschema:"the page; without a scheme it is https, or http for a local host"`
	Visible bool   `json:"visible,omitempty" jsonschema:"show the session in a window"`
	Profile string `json:"profile,omitempty" jsonschema:"a saved login, which the session uses and keeps up to date; a new name makes one"`
}

func (a *openArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	if a.URL == "" {
		return nil, usagef("open needs a URL")
	}
	return p.open(ctx, a.URL, a.Visible || p.flight == nil && p.cfg.Browser.Visible, a.Profile)
}

type showArgs struct {
	URL     string `json:"url,omitempty" cli:"arg" jsonschema:"the page to show (default: the current one)"`
	Profile string `json:"profile,omitempty" jsonschema:"a saved login, as for open"`
}

func (a *showArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	if a.URL == "" && (p.flight == nil || p.flight.here() == "") {
		return nil, usagef("no page is open; give show a URL")
	}
	return p.open(ctx, a.URL, true, a.Profile)
}

// open goes to a page, or stays for "", in a session that has a window and a profile if those are asked for.
func (p *Driver) open(ctx context.Context, raw string, visible bool, wanted string) (_ *Reply, err error) {
	if err := checkProfile(wanted); err != nil {
		return nil, err
	}
	var target *url.URL
	if raw != "" {
		target, err = p.parse(raw)
		if err != nil {
			return nil, err
		}
	}
	f := p.flight
	switch {
	case wanted != "" && p.isPersonal():
		return nil, usagef("your own browser has its own logins, and takes no profile; unset TRAWL_BROWSER_CDP_URL to use one")
	case f != nil && wanted != "" && wanted != f.profile && f.here() != "":
		return nil, usagef("the session is open without the profile %s; close it first, or use another session", wanted)
	case f == nil || f.Err() != nil || visible && !f.visible || wanted != "" && wanted != f.profile:
		err = p.move(ctx, target, visible, wanted)
	case target != nil:
		err = f.visit(ctx, target)
	}
	if err != nil {
		return nil, err
	}
	return p.report(ctx, "", defaultMax)
}

func (p *Driver) parse(raw string) (*url.URL, error) {
	u, err := weburl.ParseStart(raw)
	if err == nil && p.cfg.ByHand {
		err = p.cfg.Guard.AddTypedHost(u.Hostname())
	}
	if err != nil {
		return nil, usagef("%.200q: %v", raw, err)
	}
	return u, nil
}

// move begins a flight that goes on from the last, if there was one, at target or where that was.
func (p *Driver) move(ctx context.Context, target *url.URL, visible bool, wanted string) error {
	if visible && !p.isPersonal() { // before the last one is given up
		if err := browserfleet.NewPool(p.cfg.Browser).CheckWindow(); err != nil {
			return err
		}
	}
	next := p.land(ctx)
	next.visible, next.profile = visible || next.visible || p.isPersonal(), cmp.Or(wanted, next.profile)
	return p.takeOff(ctx, next, target)
}

// land ends the flight, if there is one. It stays the pilot's until another has begun, so that a failure loses no login.
func (p *Driver) land(ctx context.Context) (next sessionPlan) {
	last := p.flight
	if last == nil {
		return next
	}
	p.saveDownloads(ctx)
	if !p.isPersonal() {
		next = last.pack(context.WithoutCancel(ctx))
	}
	last.end()
	return next
}

// takeOff begins a flight at target, or for nil where the last one was.
func (p *Driver) takeOff(ctx context.Context, next sessionPlan, target *url.URL) error {
	if target == nil {
		target, _ = weburl.Parse(next.start) // nil for a blank tab
	} else {
		next.start = target.String()
	}
	if last := p.flight; last != nil && last.profile != "" && last.profile == next.profile {
		next.start = last.start // a profile is borrowed for its own site
	}
	f, err := p.begin(ctx, next)
	if err != nil {
		return err
	}
	p.flight = f
	p.noteStatus()
	if target == nil {
		return nil
	}
	return f.visit(ctx, target)
}

func checkProfile(name string) error {
	if name != "" && !tasks.ValidID(name) {
		return usagef("%.80q is no name for a profile; use 1 to 64 letters, digits, hyphens or underscores", name)
	}
	return nil
}

type hideArgs struct {
	Profile string `json:"profile,omitempty" jsonschema:"the profile to save the login to (default: the one in use, or one named after the session)"`
}

func (a *hideArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	last := p.flight
	switch err := checkProfile(a.Profile); {
	case err != nil:
		return nil, err
	case last == nil:
		return nil, errNoPage
	case p.isPersonal():
		return nil, usagef("the tab is in your own browser, and cannot be hidden")
	case !last.visible && a.Profile == "":
		return p.report(ctx, "The session has no window.", 0)
	}
	next := p.land(ctx)
	name := cmp.Or(a.Profile, last.profile, p.cfg.Name)
	said := fmt.Sprintf("The login is kept, and saved in the profile %s.", name)
	saving := p.save(ctx, name, next.state, []string{last.start, next.start}, name == last.profile)
	if saving != nil {
		said = "The session goes on, and no profile was saved: " + saving.Error()
	}
	next.visible = false
	if err := p.takeOff(ctx, next, nil); err != nil {
		return nil, fmt.Errorf("%w. %s", err, said)
	}
	if saving != nil && a.Profile != "" {
		return nil, fmt.Errorf("the session goes on, and no profile was saved: %w", saving)
	}
	return p.report(ctx, said, 0)
}

// save puts what some pages' sites have stored into a profile, and leaves what that has of others.
// One that has been worn is up to date for the sites that it has.
func (p *Driver) save(ctx context.Context, name string, state browserfleet.State, pages []string, worn bool) error {
	store := p.cfg.Profiles()
	defer store.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, pageTimeout, errors.New("a job is using it"))
	defer cancel()
	_, err := store.Put(ctx, name, func(c profile.Contents) (profile.Contents, error) {
		var domains []string
		for _, page := range pages {
			if u, err := weburl.Parse(page); err == nil && (!worn || !slices.Contains(c.Domains, weburl.Domain(u.Hostname()))) {
				domains = append(domains, weburl.Domain(u.Hostname()))
			}
		}
		return c.With(domains, state), nil
	})
	return err
}

type closeArgs struct{}

func (*closeArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	if p.flight == nil {
		return Closed(p.cfg.Name), nil
	}
	said := p.saveDownloads(ctx)
	p.flight.end()
	p.flight, p.viewport = nil, browserfleet.Viewport{}
	return &Reply{Text: strings.Join(append(said, "Closed."), "\n")}, nil
}
