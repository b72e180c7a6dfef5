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

func (a *openArgs) run(ctx context.Context, d *Driver) (*Reply, error) {
	if a.URL == "" {
		return nil, usagef("open needs a URL")
	}
	return d.open(ctx, a.URL, a.Visible || d.session == nil && d.cfg.Browser.Visible, a.Profile)
}

type showArgs struct {
	URL     string `json:"url,omitempty" cli:"arg" jsonschema:"the page to show (default: the current one)"`
	Profile string `json:"profile,omitempty" jsonschema:"a saved login, as for open"`
}

func (a *showArgs) run(ctx context.Context, d *Driver) (*Reply, error) {
	if a.URL == "" && (d.session == nil || d.session.currentURL() == "") {
		return nil, usagef("no page is open; give show a URL")
	}
	return d.open(ctx, a.URL, true, a.Profile)
}

// open goes to a page, or stays for "", in a session that has a window and a profile if those are asked for.
func (d *Driver) open(ctx context.Context, raw string, visible bool, wanted string) (_ *Reply, err error) {
	if err := checkProfile(wanted); err != nil {
		return nil, err
	}
	var target *url.URL
	if raw != "" {
		target, err = d.parse(raw)
		if err != nil {
			return nil, err
		}
	}
	s := d.session
	switch {
	case wanted != "" && d.isPersonal():
		return nil, usagef("your own browser has its own logins, and takes no profile; unset TRAWL_BROWSER_CDP_URL to use one")
	case s != nil && wanted != "" && wanted != s.profile && s.currentURL() != "":
		return nil, usagef("the session is open without the profile %s; close it first, or use another session", wanted)
	case s == nil || s.Err() != nil || visible && !s.visible || wanted != "" && wanted != s.profile:
		err = d.replaceSession(ctx, target, visible, wanted)
	case target != nil:
		err = s.visit(ctx, target)
	}
	if err != nil {
		return nil, err
	}
	return d.report(ctx, "", defaultMax)
}

func (d *Driver) parse(raw string) (*url.URL, error) {
	u, err := weburl.ParseStart(raw)
	if err == nil && d.cfg.ByHand {
		err = d.cfg.Guard.AddTypedHost(u.Hostname())
	}
	if err != nil {
		return nil, usagef("%.200q: %v", raw, err)
	}
	return u, nil
}

// replaceSession begins a browser session that goes on from the last, if there was one, at target or where that was.
func (d *Driver) replaceSession(ctx context.Context, target *url.URL, visible bool, wanted string) error {
	if visible && !d.isPersonal() { // before the last one is given up
		if err := browserfleet.NewPool(d.cfg.Browser).CheckWindow(); err != nil {
			return err
		}
	}
	next := d.endSession(ctx)
	next.visible, next.profile = visible || next.visible || d.isPersonal(), cmp.Or(wanted, next.profile)
	return d.startSession(ctx, next, target)
}

// endSession ends the browser session, if there is one, and returns the plan for the next.
// The driver keeps the ended one until another has begun, so that a failure loses no login.
func (d *Driver) endSession(ctx context.Context) (next sessionPlan) {
	last := d.session
	if last == nil {
		return next
	}
	d.saveDownloads(ctx)
	if !d.isPersonal() {
		next = last.nextPlan(context.WithoutCancel(ctx))
	}
	last.end()
	return next
}

// startSession begins a browser session at target, or for nil where the last one was.
func (d *Driver) startSession(ctx context.Context, next sessionPlan, target *url.URL) error {
	if target == nil {
		target, _ = weburl.Parse(next.start) // nil for a blank tab
	} else {
		next.start = target.String()
	}
	if last := d.session; last != nil && last.profile != "" && last.profile == next.profile {
		next.start = last.start // a profile is leased for its own site
	}
	s, err := d.begin(ctx, next)
	if err != nil {
		return err
	}
	d.session = s
	d.noteStatus()
	if target == nil {
		return nil
	}
	return s.visit(ctx, target)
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

func (a *hideArgs) run(ctx context.Context, d *Driver) (*Reply, error) {
	last := d.session
	switch err := checkProfile(a.Profile); {
	case err != nil:
		return nil, err
	case last == nil:
		return nil, errNoPage
	case d.isPersonal():
		return nil, usagef("the tab is in your own browser, and cannot be hidden")
	case !last.visible && a.Profile == "":
		return d.report(ctx, "The session has no window.", 0)
	}
	next := d.endSession(ctx)
	name := cmp.Or(a.Profile, last.profile, d.cfg.Name)
	said := fmt.Sprintf("The login is kept, and saved in the profile %s.", name)
	saving := d.save(ctx, name, next.state, []string{last.start, next.start}, name == last.profile)
	if saving != nil {
		said = "The session goes on, and no profile was saved: " + saving.Error()
	}
	next.visible = false
	if err := d.startSession(ctx, next, nil); err != nil {
		return nil, fmt.Errorf("%w. %s", err, said)
	}
	if saving != nil && a.Profile != "" {
		return nil, fmt.Errorf("the session goes on, and no profile was saved: %w", saving)
	}
	return d.report(ctx, said, 0)
}

// save puts what some pages' sites have stored into a profile, and leaves what that has of others.
// A profile that the session has used is up to date for the sites that it has.
func (d *Driver) save(ctx context.Context, name string, state browserfleet.State, pages []string, wasUsed bool) error {
	store := d.cfg.Profiles()
	defer store.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, pageTimeout, errors.New("a job is using it"))
	defer cancel()
	_, err := store.Put(ctx, name, func(c profile.Contents) (profile.Contents, error) {
		var domains []string
		for _, page := range pages {
			if u, err := weburl.Parse(page); err == nil && (!wasUsed || !slices.Contains(c.Domains, weburl.Domain(u.Hostname()))) {
				domains = append(domains, weburl.Domain(u.Hostname()))
			}
		}
		return c.With(domains, state), nil
	})
	return err
}

type closeArgs struct{}

func (*closeArgs) run(ctx context.Context, d *Driver) (*Reply, error) {
	if d.session == nil {
		return Closed(d.cfg.Name), nil
	}
	said := d.saveDownloads(ctx)
	d.session.end()
	d.session, d.viewport = nil, browserfleet.Viewport{}
	return &Reply{Text: strings.Join(append(said, "Closed."), "\n")}, nil
}
