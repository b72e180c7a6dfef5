// Package approval owns what an agent may do without a person: a write waits for
// approval unless its structure shows it to be harmless. It also sees to it that
// none is done twice, and that a rejected password is not sent again.
//
// An [Approver] sits under the browser's input and its network, so it binds a model, a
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

// Config describes an [Approver].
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

	// Batch lets a person approve an action for the job's other rows too. Default: the task has no row.
	Batch *Batch

	// InScope reports whether the job's scope has a URL.
	InScope func(*url.URL) bool
	// Ask waits for a person's answer. Its error may be [Unanswered].
	Ask func(context.Context, *tasks.Ask) (*tasks.Answer, error)
	// Screenshot returns a picture of the page, or nil.
	Screenshot func(context.Context) []byte
	// Warn hears of a fault that the task goes on after.
	Warn func(message string)
}

// An Approver decides for one task. It is safe for concurrent use, and puts one
// question at a time.
type Approver struct {
	cfg         Config
	preapproved []*regexp.Regexp

	// turn is held for a whole decision, and guards the fields up to mu.
	turn       chan struct{}
	asks       int
	heldWrites int // the requests that have needed approval
	denied     map[string]bool

	mu         sync.Mutex
	page       browserfleet.Location
	picture    []byte
	action     *actionState   // the state of the current action
	waiting    []*heldRequest // the requests that wait for the turn
	background backgroundRequests
	start      startPage
	login      loginTracker
	events     Events
	refused    bool // a person has denied something
	wouldSend  *tasks.Approval
	fatal      error
}

// Events is what has happened since the last [Approver.Collect].
type Events struct {
	Approvals []tasks.Approval
	Notices   []string // what the model is to be told
	Hosts     []string // the hosts that were refused a secret
	Waited    bool     // the page was kept waiting for a person
	Wrote     bool     // the page has sent a request that may change something, other than to sign in
	Sensitive bool     // something has needed approval, other than a script's write that a job lets through unasked
	Denial    error    // set if a person has denied something
}

// New returns an Approver for one task.
func New(cfg Config) *Approver {
	ap := &Approver{
		cfg: cfg, turn: make(chan struct{}, 1), denied: map[string]bool{},
		action: &actionState{}, background: backgroundRequests{}, start: startPage{awaited: cfg.StartURL},
	}
	for _, name := range cfg.Job.Preapprove {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(name), " ")), `\*`, ".*")
		ap.preapproved = append(ap.preapproved, regexp.MustCompile(`(?i)^`+strings.ToValidUTF8(pattern, "")+`$`))
	}
	return ap
}

func (ap *Approver) update(change func()) {
	ap.mu.Lock()
	defer ap.mu.Unlock()
	change()
}

// inTurn runs decide once no other decision is under way, unless one has ended the task.
func (ap *Approver) inTurn(ctx context.Context, decide func() error) (err error) {
	select {
	case ap.turn <- struct{}{}:
		defer func() { <-ap.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := ap.Err(); err != nil {
		return err
	}
	return decide()
}

// Err returns why the task must end, if it must.
func (ap *Approver) Err() (err error) {
	ap.update(func() { err = ap.fatal })
	return err
}

func (ap *Approver) fail(err error) error {
	if err != nil {
		ap.update(func() { ap.fatal = err })
	}
	return err
}

// Begin starts an action, and ends any approval of the last one. reason is the model's, if it gave one.
func (ap *Approver) Begin(ctx context.Context, reason string) error {
	return ap.inTurn(ctx, func() error {
		ap.update(func() { ap.beginAction(reason) })
		return nil
	})
}

// beginAction needs the lock held.
func (ap *Approver) beginAction(reason string) {
	ap.action = ap.action.next(reason)
	ap.login.beginAction()
	ap.start.noteAction(ap.page.URL)
}

// Collect waits for the decisions under way, and returns the events since the last call.
func (ap *Approver) Collect(ctx context.Context) (events Events, err error) {
	err = ap.inTurn(ctx, func() error { return nil })
	ap.update(func() { events, ap.events = ap.events, Events{} })
	return events, err
}

// Show gives the approver a picture for when the page cannot be asked for one.
func (ap *Approver) Show(picture []byte) { ap.update(func() { ap.picture = picture }) }

// needsNobody reports whether an action is approved without a question.
func (ap *Approver) needsNobody(action *actionState) bool {
	return !ap.cfg.Job.DryRun && (action.preapproved || action.byHand || ap.cfg.Job.Approve == tasks.ApproveNone)
}

// approve gets a request of an action approved, by a person if need be, and recorded in the ledger.
func (ap *Approver) approve(ctx context.Context, req *approvalRequest, action *actionState) (_ tasks.Verdict, err error) {
	ask := req.question(ap.cfg.Job, action, &ap.cfg.Keys.All)
	if ap.cfg.Job.DryRun {
		return tasks.VerdictDryRun, ap.stopDryRun(ask)
	}
	record := tasks.Approval{Action: ask.Action, Values: ask.Values, Verdict: tasks.VerdictPreapproved}
	if !ap.needsNobody(action) {
		record.Verdict, record.By, err = ap.seekApproval(ctx, req, ask)
	}
	record.Time = time.Now().UTC()
	ap.update(func() {
		if record.Verdict == tasks.VerdictDenied {
			ap.refused, ap.events.Denial = true, err
		}
		ap.events.Approvals = append(ap.events.Approvals, record)
		ap.events.Sensitive = ap.events.Sensitive || record.Verdict != tasks.VerdictAlways && (req.isSensitive || !ap.needsNobody(action))
	})
	switch {
	case err != nil || record.Verdict == tasks.VerdictAlways:
		return record.Verdict, err
	case record.Verdict == tasks.VerdictApproved && req.isUnchanged != nil && !req.isUnchanged():
		return record.Verdict, errors.New("the page changed while a person was approving this, so it was not done; look at the page again")
	}
	return record.Verdict, ap.fail(ap.cfg.Ledger.Commit(ctx, ask.Action))
}

func (ap *Approver) seekApproval(ctx context.Context, req *approvalRequest, ask *tasks.Ask) (_ tasks.Verdict, by string, _ error) {
	if ap.denied[req.key] {
		return tasks.VerdictDenied, "", errors.New("a person has denied this very action before; do not try it again")
	}
	answer, err := ap.askUnlessGranted(ctx, req, ask)
	if errors.Is(err, errGranted) {
		return tasks.VerdictForJob, req.grant.By, nil
	}
	if why, ok := errors.AsType[Unanswered](err); ok {
		err = tasks.Errorf(tasks.CodeApprovalNeeded, "the task needs approval to %.800s. It was not done, since %s; %s",
			ask.Action, why, remedy(ap.cfg.Floor))
	}
	if err != nil {
		return tasks.VerdictUnanswered, "", ap.fail(err)
	}
	by = strings.ToValidUTF8(answer.By[:min(len(answer.By), maxNameBytes)], "")
	switch {
	case answer.Declines():
		ap.denied[req.key] = true
		return tasks.VerdictDenied, by, errDenied(answer.Text)
	case answer.Always && ap.allowForGood(ctx, ask.Always, by):
		return tasks.VerdictAlways, by, nil
	case answer.ForJob && ap.grantForJob(ctx, req, ask.ID, by):
		return tasks.VerdictForJob, by, nil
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
func (ap *Approver) allowForGood(ctx context.Context, kinds []tasks.RequestKind, by string) bool {
	for _, kind := range kinds {
		if err := ap.cfg.Allowances.Add(ctx, Allowance{RequestKind: kind, By: by, Time: time.Now().UTC()}); err != nil {
			ap.cfg.Warn("The action is approved only this once, since the approval could not be stored: " + err.Error())
			return false
		}
	}
	return true
}

// Ask puts a question other than an approval to a person.
func (ap *Approver) Ask(ctx context.Context, ask *tasks.Ask) (answer *tasks.Answer, err error) {
	err = ap.inTurn(ctx, func() error {
		answer, err = ap.ask(ctx, ask, true)
		return err
	})
	return answer, err
}

func (ap *Approver) ask(ctx context.Context, ask *tasks.Ask, takesScreenshot bool) (*tasks.Answer, error) {
	ap.asks++
	if ap.asks > maxAsks {
		return nil, Unanswered(fmt.Sprintf("the task has asked %d times, which is the limit", maxAsks))
	}
	if takesScreenshot && ap.cfg.Screenshot != nil {
		ask.Screenshot = ap.cfg.Screenshot(ctx)
	}
	ap.update(func() {
		ask.URL, ask.Title, ap.events.Waited = ap.page.URL, ap.page.Title, true
		if ask.Screenshot == nil {
			ask.Screenshot = ap.picture
		}
	})
	ap.cfg.Keys.All.Ask(ask)
	return ap.cfg.Ask(ctx, ask)
}

// HandOver lets through what a person does while they work the page themselves.
func (ap *Approver) HandOver(work func() error) error {
	ap.update(func() { ap.action = &actionState{acted: true, byHand: true} })
	defer ap.update(func() { ap.action = &actionState{acted: true} })
	return work()
}

// BeginByHand is [Approver.Begin] for one action of a person's, within [Approver.HandOver].
func (ap *Approver) BeginByHand(ctx context.Context) error {
	return ap.inTurn(ctx, func() error {
		ap.update(func() {
			ap.beginAction("")
			ap.action.byHand = true
		})
		return nil
	})
}

// ForgetInput keeps the current action's click out of later questions. It is for one on no control, which names nothing.
func (ap *Approver) ForgetInput() { ap.update(func() { ap.action.input = nil }) }

// HasDenied reports whether a person has denied anything.
func (ap *Approver) HasDenied() (denied bool) {
	ap.update(func() { denied = ap.refused })
	return denied
}

// Conclude returns how a run that has ended with err is to be reported.
func (ap *Approver) Conclude(ctx context.Context, err error) error {
	if fatal := ap.Err(); fatal != nil && ctx.Err() == nil {
		err = fatal
	}
	if rejection := ap.concludeLogin(ctx, err); rejection != nil {
		return rejection
	}
	if failure, ok := errors.AsType[*tasks.Error](err); ok && ap.HasDenied() && slices.Contains(givingUp, failure.Code) {
		return tasks.Errorf(tasks.CodeDenied, "a person denied an action, and then %s", failure.Message)
	}
	return err
}
