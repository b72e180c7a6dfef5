package approval

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// TypedPassword tells the gate what has been typed into a password field.
func (g *Approver) TypedPassword(password string, isSecret bool) {
	g.update(func() { g.login.typed(password, isSecret) })
}

// TypingCode tells the gate that a one-time code is about to be typed, and what
// Enter would do in that field. A page may do the same by itself at the last digit. Unless isCertain,
// only the field's words speak of a code, and its form is not taken for a part of the login.
func (g *Approver) TypingCode(enter *browserfleet.Action, isCertain bool) {
	a := likeliest(enter)
	g.update(func() {
		followsPassword := g.login.state == undecided || g.login.state == passed
		if isCertain && followsPassword && a.Form != nil {
			g.login.codeForm = identityOf(a.Form)
		}
		p := purposeOf(a, &g.login)
		g.action.note(a, p)
		g.action.inForm, g.action.submits = p == forAnything, true
		g.login.codeTyped = g.login.codeTyped || isCertain
	})
}

// tryPassword lets a password go, unless that would repeat one. It needs the turn.
func (g *Approver) tryPassword(ctx context.Context, r *browserfleet.Request) error {
	site := weburl.Domain(r.URL.Hostname())
	var allowed, isFirst bool
	g.update(func() {
		isFirst = g.login.site != site && g.login.password != "" && !g.login.inFlight
		allowed = g.login.send(site, r.URL.Path)
	})
	if !allowed {
		return errRejected(site, "the agent was stopped from sending it again")
	}
	if !isFirst {
		return nil
	}
	err := g.cfg.Ledger.BeginLogin(ctx, site)
	if err != nil {
		g.update(func() { g.login.state = unsent })
	}
	return err
}

func errRejected(site, then string) error {
	return tasks.Errorf(tasks.CodeLoginRejected, "%s did not take the login, and %s; another try could lock the account, so check the password and run a new job", site, then)
}

// See tells the gate what the page shows now, before anything is masked in that.
func (g *Approver) See(ctx context.Context, page *browserfleet.Snapshot) error {
	var was, now loginTracker
	g.update(func() {
		g.page, was = page.Location, g.login
		g.login.see(page)
		now = g.login
	})
	if now.state == was.state || now.state == undecided {
		return nil
	}
	return g.fail(g.cfg.Ledger.EndLogin(ctx, now.site, now.state.isGood()))
}

// ownCauses say better than a rejection why a page still asks for a password.
var ownCauses = []tasks.Code{tasks.CodeChallenge, tasks.CodeMFA, tasks.CodeApprovalNeeded, tasks.CodeOutcomeUnknown}

// givingUp are the ends of an agent that has found no way on.
var givingUp = []tasks.Code{tasks.CodeGaveUp, tasks.CodeStuck, tasks.CodeMaxSteps, tasks.CodeNoFlow}

// concludeLogin returns an error if a run that has ended with err must be reported as a rejected login.
func (g *Approver) concludeLogin(ctx context.Context, err error) error {
	var last loginTracker
	g.update(func() { last = g.login })
	if last.state == unsent || last.state.isGood() || last.state == undecided && ctx.Err() != nil {
		return nil
	}
	failure, isOurs := errors.AsType[*tasks.Error](err)
	isAccepted := last.state == undecided && g.settlesDoubt(&last, err)

	// Other tasks of the job wait for this. If it is not stored, they take the outcome for unknown.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = g.cfg.Ledger.EndLogin(recording, last.site, isAccepted)

	switch {
	case isAccepted:
		return nil
	case err == nil && last.isSecret: // with any other, the task may be to see it refused
		return errRejected(last.site, "the agent ended there")
	case !isOurs || ctx.Err() != nil:
		return nil
	case failure.Code == tasks.CodeLoginRejected || last.state == undecided && slices.Contains(ownCauses, failure.Code):
		return err
	}
	return errRejected(last.site, failure.Message)
}

// settlesDoubt reports whether a run's end shows that an undecided password was taken.
func (g *Approver) settlesDoubt(last *loginTracker, err error) bool {
	if err == nil {
		isVerified := g.cfg.Job.Verify != nil
		return isVerified || !last.fieldCameBack()
	}
	failure, isOurs := errors.AsType[*tasks.Error](err)
	gaveUp := isOurs && slices.Contains(givingUp, failure.Code)
	return !gaveUp && !last.page.asksForPassword()
}
