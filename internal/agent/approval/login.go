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

// TypedPassword tells the approver what has been typed into a password field.
func (ap *Approver) TypedPassword(password string, isSecret bool) {
	ap.update(func() { ap.login.typed(password, isSecret) })
}

// TypingCode tells the approver that a one-time code is about to be typed, and what
// Enter would do in that field. A page may do the same by itself at the last digit. Unless isCertain,
// only the field's words speak of a code, and its form is not taken for a part of the login.
func (ap *Approver) TypingCode(enter *browserfleet.Action, isCertain bool) {
	a := likeliest(enter)
	ap.update(func() {
		followsPassword := ap.login.state == undecided || ap.login.state == passed
		if isCertain && followsPassword && a.Form != nil {
			ap.login.codeForm = identityOf(a.Form)
		}
		p := purposeOf(a, &ap.login)
		ap.action.note(a, p)
		ap.action.inForm, ap.action.submits = p == forAnything, true
		ap.login.codeTyped = ap.login.codeTyped || isCertain
	})
}

// tryPassword lets a password go, unless that would repeat one. The caller must hold the turn.
func (ap *Approver) tryPassword(ctx context.Context, r *browserfleet.Request) error {
	site := weburl.Domain(r.URL.Hostname())
	var allowed, isFirst bool
	ap.update(func() {
		isFirst = ap.login.site != site && ap.login.password != "" && !ap.login.inFlight
		allowed = ap.login.send(site, r.URL.Path)
	})
	if !allowed {
		return errRejected(site, "the agent was stopped from sending it again")
	}
	if !isFirst {
		return nil
	}
	err := ap.cfg.Ledger.BeginLogin(ctx, site)
	if err != nil {
		ap.update(func() { ap.login.state = unsent })
	}
	return err
}

func errRejected(site, then string) error {
	return tasks.Errorf(tasks.CodeLoginRejected, "%s did not take the login, and %s; "+
		"another try could lock the account, so check the password and run a new job", site, then)
}

// See tells the approver what the page shows now, before anything is masked in that.
func (ap *Approver) See(ctx context.Context, page *browserfleet.Snapshot) error {
	var was, now loginTracker
	ap.update(func() {
		ap.page, was = page.Location, ap.login
		ap.login.see(page)
		now = ap.login
	})
	if now.state == was.state || now.state == undecided {
		return nil
	}
	return ap.fail(ap.cfg.Ledger.EndLogin(ctx, now.site, now.state.isGood()))
}

// SeeFailure tells the approver of a request of the page's scripts that has failed.
func (ap *Approver) SeeFailure(failed browserfleet.FailedRequest) {
	ap.update(func() {
		if failed.Status/100 == 4 && pathOf(failed.URL) == ap.login.path {
			ap.login.requestRefused = true
		}
	})
}

// ownCauses say better than a rejection why a page still asks for a password.
var ownCauses = []tasks.Code{tasks.CodeChallenge, tasks.CodeMFA, tasks.CodeDryRun, tasks.CodeApprovalNeeded, tasks.CodeOutcomeUnknown}

// givingUp are the ends of an agent that has found no way on.
var givingUp = []tasks.Code{tasks.CodeGaveUp, tasks.CodeStuck, tasks.CodeMaxSteps, tasks.CodeNoFlow}

// concludeLogin returns an error if a run that has ended with err must be reported as a rejected login.
func (ap *Approver) concludeLogin(ctx context.Context, err error) error {
	var last loginTracker
	ap.update(func() { last = ap.login })
	if last.state == unsent || last.state.isGood() || last.state == undecided && ctx.Err() != nil {
		return nil
	}
	failure, isOurs := errors.AsType[*tasks.Error](err)
	isAccepted := last.state == undecided && ap.settlesDoubt(&last, err)

	// Other tasks of the job wait for this. If it is not stored, they take the outcome for unknown.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = ap.cfg.Ledger.EndLogin(recording, last.site, isAccepted)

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
func (ap *Approver) settlesDoubt(last *loginTracker, err error) bool {
	if err == nil {
		isVerified := ap.cfg.Job.Verify != nil
		return isVerified || !last.fieldCameBack()
	}
	failure, isOurs := errors.AsType[*tasks.Error](err)
	gaveUp := isOurs && slices.Contains(givingUp, failure.Code)
	return !gaveUp && !last.page.asksForPassword()
}
