// Package approval owns what an agent may do without a person: a write waits for
// approval unless its structure shows it to be harmless. It also sees to it that
// none is done twice, and that a rejected password is not sent again.
//
// A [Gate] sits under the browser's input and its network, so it binds a model, a
// replayed flow and the page's own scripts alike.
package approval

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

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxAsks is how often one task may turn to a person.
const maxAsks = 100

// maxNameBytes bounds the name of whoever has answered.
const maxNameBytes = 200

// A Ledger outlives the worker. Its errors end the task.
type Ledger interface {
	// Commit records that a write is about to be done.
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
	Job        *tasks.Job
	Keys       *secret.Keyring
	Ledger     Ledger
	Allowances *Allowances
	// StartURL is the task's, before any redirect. Default: what a page behind a login sends by itself waits.
	StartURL string
	// Floor is the operator's, so that no message suggests what it rules out. Default: none.
	Floor tasks.Approve

	// InScope reports whether the job's scope has a URL.
	InScope func(*url.URL) bool
	// Ask waits for a person's answer. Its error may be [Unanswered].
	Ask func(context.Context, *tasks.Ask) (*tasks.Answer, error)
	// Screenshot returns a picture of the page, or nil.
	Screenshot func(context.Context) []byte
	// Warn hears of a fault that the task goes on after.
	Warn func(message string)
}

// A Approver decides for one task. It is safe for concurrent use, and puts one
// question at a time.
type Approver struct {
	cfg         Config
	preapproved []*regexp.Regexp

	// turn is held for a whole decision, and guards the fields up to mu.
	turn   chan struct{}
	asks   int
	denied map[string]bool

	mu      sync.Mutex
	page    browserfleet.Location
	picture []byte
	action  *actionState   // of the current action
	waiting []*heldRequest // the requests that wait for the turn
	routine backgroundRequests
	start   startPage
	login   loginTracker
	events  Events
	refused bool // a person has denied something
	fatal   error
}

// Events is what has happened at a gate.
type Events struct {
	Approvals []tasks.Approval
	Notices   []string // for the model
	Hosts     []string // that were refused a secret
	Waited    bool     // the page was kept waiting for a person
	Wrote     bool     // the page has sent a request that may change something, other than to sign in
	Sensitive bool     // something has needed approval, other than a script's write that a job lets through unasked
	Denial    error    // set if a person has denied something
}

// New returns a Gate.
func New(cfg Config) *Approver {
	g := &Approver{cfg: cfg, turn: make(chan struct{}, 1), denied: map[string]bool{}, action: &actionState{}, routine: backgroundRequests{}}
	g.start.awaited = cfg.StartURL
	for _, name := range cfg.Job.Preapprove {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(name), " ")), `\*`, ".*")
		g.preapproved = append(g.preapproved, regexp.MustCompile(`(?i)^`+strings.ToValidUTF8(pattern, "")+`$`))
	}
	return g
}

func (g *Approver) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

// inTurn runs decide once no other decision is under way, unless one has ended the task.
func (g *Approver) inTurn(ctx context.Context, decide func() error) (err error) {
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
func (g *Approver) Err() (err error) {
	g.update(func() { err = g.fatal })
	return err
}

func (g *Approver) fail(err error) error {
	if err != nil {
		g.update(func() { g.fatal = err })
	}
	return err
}

// Begin starts an action, and ends what the last one was granted. reason is the model's, if it gave one.
func (g *Approver) Begin(ctx context.Context, reason string) error {
	return g.inTurn(ctx, func() error {
		g.update(func() {
			g.action = g.action.next(reason)
			g.login.beginAction()
			g.start.noteAction(g.page.URL)
		})
		return nil
	})
}

// Collect waits for the decisions under way, and returns the news since the last call.
func (g *Approver) Collect(ctx context.Context) (news Events, err error) {
	err = g.inTurn(ctx, func() error { return nil })
	g.update(func() { news, g.events = g.events, Events{} })
	return news, err
}

// Show gives the gate a picture for when the page cannot be asked for one.
func (g *Approver) Show(picture []byte) { g.update(func() { g.picture = picture }) }

// needsNobody reports whether an action is approved without a question.
func (g *Approver) needsNobody(action *actionState) bool {
	return action.preapproved || action.byHand || g.cfg.Job.Approve == tasks.ApproveNone
}

// clear gets a matter of an action approved and recorded. glance may be nil, and so may
// unchanged, which reports whether the matter is still what the person saw.
func (g *Approver) clear(ctx context.Context, m *approvalRequest, action *actionState, glance func(context.Context) []byte, unchanged func() bool) (_ tasks.Verdict, err error) {
	ask := m.question(g.cfg.Job, action, &g.cfg.Keys.All)
	record := tasks.Approval{Action: ask.Action, Values: ask.Values, Verdict: tasks.VerdictPreapproved}
	if !g.needsNobody(action) {
		record.Verdict, record.By, err = g.seekApproval(ctx, m.key, ask, glance)
	}
	record.Time = time.Now().UTC()
	g.update(func() {
		if record.Verdict == tasks.VerdictDenied {
			g.refused, g.events.Denial = true, err
		}
		g.events.Approvals = append(g.events.Approvals, record)
		g.events.Sensitive = g.events.Sensitive || record.Verdict != tasks.VerdictAlways && (m.isSensitive || !g.needsNobody(action))
	})
	switch {
	case err != nil || record.Verdict == tasks.VerdictAlways:
		return record.Verdict, err
	case record.Verdict == tasks.VerdictApproved && unchanged != nil && !unchanged():
		return record.Verdict, errors.New("the page changed while a person was approving this, so it was not done; look at the page again")
	}
	return record.Verdict, g.fail(g.cfg.Ledger.Commit(ctx, ask.Action))
}

func (g *Approver) seekApproval(ctx context.Context, key string, ask *tasks.Ask, glance func(context.Context) []byte) (_ tasks.Verdict, by string, _ error) {
	if g.denied[key] {
		return tasks.VerdictDenied, "", errors.New("a person has denied this very action before; do not try it again")
	}
	answer, err := g.ask(ctx, ask, glance)
	if why, ok := errors.AsType[Unanswered](err); ok {
		err = tasks.Errorf(tasks.CodeApprovalNeeded, "the agent needs approval to %.800s. It was not done, since %s; %s", ask.Action, why, remedy(g.cfg.Floor))
	}
	if err != nil {
		return tasks.VerdictUnanswered, "", g.fail(err)
	}
	by = strings.ToValidUTF8(answer.By[:min(len(answer.By), maxNameBytes)], "")
	switch {
	case answer.Declines():
		g.denied[key] = true
		return tasks.VerdictDenied, by, errDenied(answer.Text)
	case answer.Always && g.allowForGood(ctx, ask.Always, by):
		return tasks.VerdictAlways, by, nil
	}
	return tasks.VerdictApproved, by, nil
}

func errDenied(reason string) error {
	if reason == "" {
		return errors.New("a person has denied this action; do not try it again, in any way")
	}
	return fmt.Errorf("a person has denied this action, so it was not done. If their reason asks for a change, make it and try again, "+
		"and they will be asked anew; if not, do not try it again. They say: %s", reason)
}

// allowForGood reports whether it has stored the kinds.
func (g *Approver) allowForGood(ctx context.Context, kinds []tasks.RequestKind, by string) bool {
	for _, kind := range kinds {
		if err := g.cfg.Allowances.Add(ctx, Allowance{RequestKind: kind, By: by, Time: time.Now().UTC()}); err != nil {
			g.cfg.Warn("The action is approved only this once, since the approval could not be stored: " + err.Error())
			return false
		}
	}
	return true
}

// Ask puts a question other than an approval to a person.
func (g *Approver) Ask(ctx context.Context, ask *tasks.Ask) (answer *tasks.Answer, err error) {
	err = g.inTurn(ctx, func() error {
		answer, err = g.ask(ctx, ask, g.cfg.Screenshot)
		return err
	})
	return answer, err
}

func (g *Approver) ask(ctx context.Context, ask *tasks.Ask, glance func(context.Context) []byte) (*tasks.Answer, error) {
	g.asks++
	if g.asks > maxAsks {
		return nil, Unanswered(fmt.Sprintf("the task has asked %d times, which is the limit", maxAsks))
	}
	if glance != nil {
		ask.Screenshot = glance(ctx)
	}
	g.update(func() {
		ask.URL, ask.Title, g.events.Waited = g.page.URL, g.page.Title, true
		if ask.Screenshot == nil {
			ask.Screenshot = g.picture
		}
	})
	g.cfg.Keys.All.Ask(ask)
	return g.cfg.Ask(ctx, ask)
}

// HandOver lets through what a person does while they work the page themselves.
func (g *Approver) HandOver(work func() error) error {
	g.update(func() { g.action = &actionState{acted: true, byHand: true} })
	defer g.update(func() { g.action = &actionState{acted: true} })
	return work()
}

// HasDenied reports whether a person has denied anything.
func (g *Approver) HasDenied() (denied bool) {
	g.update(func() { denied = g.refused })
	return denied
}

// Conclude returns how a run that has ended with err is to be reported.
func (g *Approver) Conclude(ctx context.Context, err error) error {
	if fatal := g.Err(); fatal != nil && ctx.Err() == nil {
		err = fatal
	}
	if rejection := g.concludeLogin(ctx, err); rejection != nil {
		return rejection
	}
	if failure, ok := errors.AsType[*tasks.Error](err); ok && g.HasDenied() {
		if slices.Contains(givingUp, failure.Code) {
			return tasks.Errorf(tasks.CodeDenied, "a person denied an action, and then %s", failure.Message)
		}
	}
	return err
}
