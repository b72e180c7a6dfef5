// Package consent owns what an agent may do without a person: which actions and
// requests wait for approval, that none of them is done twice, and that a
// rejected password is not sent again.
//
// A [Gate] sits under the browser's input and its network, so it binds a model, a
// replayed flow and the page's own scripts alike.
package consent

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/secret"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxAsks is how often one task may turn to a person.
const maxAsks = 100

// A Ledger outlives the worker. Its errors end the task.
type Ledger interface {
	// Commit records that a sensitive action is about to be done.
	Commit(ctx context.Context, action string) error
	// BeginLogin records that a password is about to be sent to a site, and EndLogin how that went.
	BeginLogin(ctx context.Context, site string) error
	EndLogin(ctx context.Context, site string, accepted bool) error
}

// Unanswered is the error of a question that nobody has answered. It says why not.
type Unanswered string

func (u Unanswered) Error() string { return string(u) }

// Config describes a gate.
type Config struct {
	// Job is a resolved job of kind agent.
	Job    *tasks.Job
	Keys   *secret.Keyring
	Ledger Ledger

	// Ask waits for a person's answer. Its error may be [Unanswered].
	Ask func(context.Context, *tasks.Ask) (*tasks.Answer, error)
	// Glance returns a picture of the page, or nil.
	Glance func(context.Context) []byte
}

// A Gate decides for one task. It is safe for concurrent use, and puts one
// question at a time.
type Gate struct {
	cfg         Config
	preapproved []*regexp.Regexp

	// turn is held for a whole decision, and guards the fields up to mu.
	turn   chan struct{}
	asks   int
	denied map[string]bool

	mu      sync.Mutex
	page    browserfleet.Location
	picture []byte
	grant   grant
	login   tries
	news    News
	refused bool // a person has denied something
	fatal   error
}

// News is what has happened at a gate.
type News struct {
	Approvals []tasks.Approval
	Notices   []string // for the model
	Hosts     []string // that were refused a secret
	Waited    bool     // the page was kept waiting for a person
	Wrote     bool     // the page has sent a request that may change something, other than to sign in
}

// New returns a Gate.
func New(cfg Config) *Gate {
	g := &Gate{cfg: cfg, turn: make(chan struct{}, 1), denied: map[string]bool{}}
	for _, name := range cfg.Job.Preapprove {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(name), " ")), `\*`, ".*")
		g.preapproved = append(g.preapproved, regexp.MustCompile(`(?i)^`+strings.ToValidUTF8(pattern, "")+`$`))
	}
	return g
}

func (g *Gate) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

// inTurn runs decide once no other decision is under way, unless one has ended the task.
func (g *Gate) inTurn(ctx context.Context, decide func() error) (err error) {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := g.Err(); err != nil {
		return err
	}
	return decide()
}

// Err returns why the task must end, if it must.
func (g *Gate) Err() (err error) {
	g.update(func() { err = g.fatal })
	return err
}

func (g *Gate) fail(err error) error {
	if err != nil {
		g.update(func() { g.fatal = err })
	}
	return err
}

// Begin starts an action, and ends what the last one was granted.
func (g *Gate) Begin(ctx context.Context) error {
	return g.inTurn(ctx, func() error {
		g.update(func() {
			g.grant = grant{acted: true}
			g.login.beginAction()
		})
		return nil
	})
}

// Collect waits for the decisions under way, and returns the news since the last call.
func (g *Gate) Collect(ctx context.Context) (news News, err error) {
	err = g.inTurn(ctx, func() error { return nil })
	g.update(func() { news, g.news = g.news, News{} })
	return news, err
}

// Show gives the gate a picture for when the page cannot be asked for one.
func (g *Gate) Show(picture []byte) { g.update(func() { g.picture = picture }) }

// ErrCaptcha is the error for an input that would reach a CAPTCHA, which no approval allows.
var ErrCaptcha = errors.New("that is a CAPTCHA")

var captchaFrame = regexp.MustCompile(`^https?://([^/]+\.)?(hcaptcha\.com/|challenges\.cloudflare\.com/|arkoselabs\.com/|captcha-delivery\.com/|[^/]+/recaptcha/)`)

// Vet is for [browserfleet.SessionOptions].
func (g *Gate) Vet(ctx context.Context, look browserfleet.DescribeFunc) error {
	return g.inTurn(ctx, func() error {
		a, err := look()
		if err != nil {
			return err
		}
		if a = likeliest(a); captchaFrame.MatchString(a.URL) {
			return ErrCaptcha
		}
		j := judge(a)
		g.update(func() {
			g.grant.note(a, j.purpose)
			g.grant.preapproved = g.grant.preapproved || g.isPreapproved(a)
		})
		if j.concern == "" {
			return nil
		}
		m := matterOfAction(a, j.concern)
		return g.clear(ctx, m, g.isPreapproved(a), g.cfg.Glance, func() bool {
			again, err := look()
			return err == nil && matterOfAction(likeliest(again), "").key() == m.key()
		})
	})
}

func (g *Gate) isPreapproved(a *browserfleet.Action) bool {
	return a.Name != "" && slices.ContainsFunc(g.preapproved, func(name *regexp.Regexp) bool {
		return name.MatchString(a.Name) || slices.ContainsFunc(a.Aliases, name.MatchString)
	})
}

// VetURL is Vet for opening a URL.
func (g *Gate) VetURL(ctx context.Context, u *url.URL) error {
	concern := judgeLink(u)
	if concern == "" {
		return nil
	}
	return g.inTurn(ctx, func() error {
		return g.clear(ctx, &matter{action: fmt.Sprintf("open %q", u), concern: concern}, false, g.cfg.Glance, nil)
	})
}

// Confirm reports whether a dialog is to be accepted.
func (g *Gate) Confirm(ctx context.Context, d browserfleet.Dialog) bool {
	return d.Type == "confirm" && g.inTurn(ctx, func() error {
		var was grant
		g.update(func() { was, g.grant.confirmed = g.grant, true })
		switch concern := judgeDialog(d.Message); {
		case !was.acted:
			return errors.New("no action has raised it")
		case concern == "" || was.isApproved() && !was.confirmed:
			return nil
		default:
			// An open dialog stops the page, which then takes no picture.
			return g.clear(ctx, &matter{action: fmt.Sprintf("accept the dialog %q", d.Message), concern: concern}, was.preapproved, nil, nil)
		}
	}) == nil
}

// clear gets a matter approved and recorded. glance may be nil, and so may
// unchanged, which reports whether the matter is still what the person saw.
func (g *Gate) clear(ctx context.Context, m *matter, preapproved bool, glance func(context.Context) []byte, unchanged func() bool) error {
	shown := m.shown(&g.cfg.Keys.All)
	verdict, err := tasks.VerdictPreapproved, error(nil)
	if !preapproved && g.cfg.Job.Approve != tasks.ApproveNone {
		verdict, err = g.seekApproval(ctx, m.key(), &shown, glance)
	}
	g.update(func() {
		g.refused = g.refused || verdict == tasks.VerdictDenied
		g.news.Approvals = append(g.news.Approvals, tasks.Approval{Action: shown.action, Values: shown.values, Verdict: verdict, Time: time.Now().UTC()})
	})
	switch {
	case err != nil:
		return err
	case verdict == tasks.VerdictApproved && unchanged != nil && !unchanged():
		return errors.New("the page changed while a person was approving this, so it was not done; look at the page again")
	}
	if err := g.fail(g.cfg.Ledger.Commit(ctx, shown.action)); err != nil {
		return err
	}
	if !m.isRequest { // which sets off nothing more
		g.update(func() { g.grant.approved = time.Now() })
	}
	return nil
}

func (g *Gate) seekApproval(ctx context.Context, key string, m *matter, glance func(context.Context) []byte) (tasks.Verdict, error) {
	denial := errors.New("a person has denied this action; do not try it again, in any way")
	if g.denied[key] {
		return tasks.VerdictDenied, denial
	}
	answer, err := g.ask(ctx, &tasks.Ask{Kind: tasks.AskApproval, Message: m.concern, Action: m.action, Values: m.values}, glance)
	if why, ok := errors.AsType[Unanswered](err); ok {
		err = tasks.Errorf(tasks.CodeApprovalNeeded, "the agent needs approval to %.800s. %s It was not done, since %s; "+
			"to do without, name the element in preapprove, or set approve to none", m.action, m.concern, why)
	}
	switch {
	case err != nil:
		return tasks.VerdictUnanswered, g.fail(err)
	case !answer.Declines():
		return tasks.VerdictApproved, nil
	case answer.Text != "":
		denial = fmt.Errorf("%w. They say: %s", denial, answer.Text)
	}
	g.denied[key] = true
	return tasks.VerdictDenied, denial
}

// Ask puts a question other than an approval to a person.
func (g *Gate) Ask(ctx context.Context, ask *tasks.Ask) (answer *tasks.Answer, err error) {
	err = g.inTurn(ctx, func() error {
		answer, err = g.ask(ctx, ask, g.cfg.Glance)
		return err
	})
	return answer, err
}

func (g *Gate) ask(ctx context.Context, ask *tasks.Ask, glance func(context.Context) []byte) (*tasks.Answer, error) {
	if g.asks++; g.asks > maxAsks {
		return nil, Unanswered(fmt.Sprintf("the task has asked %d times, which is the limit", maxAsks))
	}
	if glance != nil {
		ask.Screenshot = glance(ctx)
	}
	g.update(func() {
		ask.URL, ask.Title, g.news.Waited = g.page.URL, g.page.Title, true
		if ask.Screenshot == nil {
			ask.Screenshot = g.picture
		}
	})
	g.cfg.Keys.All.Ask(ask)
	return g.cfg.Ask(ctx, ask)
}

// HandOver lets through what a person does while they work the page themselves.
func (g *Gate) HandOver(work func() error) error {
	g.update(func() { g.grant = grant{acted: true, byHand: true} })
	defer g.update(func() { g.grant.byHand = false })
	return work()
}

// HasDenied reports whether a person has denied anything.
func (g *Gate) HasDenied() (denied bool) {
	g.update(func() { denied = g.refused })
	return denied
}

// Conclude returns how a run that has ended with err is to be reported.
func (g *Gate) Conclude(ctx context.Context, err error) error {
	if fatal := g.Err(); fatal != nil && ctx.Err() == nil {
		err = fatal
	}
	if rejection := g.concludeLogin(ctx, err); rejection != nil {
		return rejection
	}
	if failure, ok := errors.AsType[*tasks.Error](err); ok && g.HasDenied() {
		if slices.Contains([]tasks.Code{tasks.CodeGaveUp, tasks.CodeStuck, tasks.CodeMaxSteps, tasks.CodeNoFlow}, failure.Code) {
			return tasks.Errorf(tasks.CodeDenied, "a person denied an action, and then %s", failure.Message)
		}
	}
	return err
}
