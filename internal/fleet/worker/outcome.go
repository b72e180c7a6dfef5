package worker

import (
	"errors"
	"time"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An Outcome says what comes next for a task once a stage has ended. The zero value is Done.
type Outcome struct {
	Kind OutcomeKind
	// Err is why the task has Failed or is Postponed.
	Err error
	// Wait is how long a Postponed task waits.
	Wait message.Wait

	// A task that is HandedOff goes on at the URL At, with a worker that can meet
	// Need. That worker gets Page, which may be nil.
	Need message.Need
	At   string
	Page *page.Source
	// Deferral, if set, holds that stage back.
	Deferral *message.Deferral

	visit *message.SiteVisit // set by GoToNextPage
}

// An OutcomeKind is one of the four ways in which a stage ends.
type OutcomeKind int

// The kinds of outcome.
const (
	Done      OutcomeKind = iota // the task ends with its result
	Failed                       // the task ends as failed or skipped, by the error's code
	Postponed                    // the same stage runs again after a wait
	HandedOff                    // another stage takes over
)

// OutcomeOf returns Done for nil, Postponed for a [*message.RetryAfter], and Failed for any other error.
func OutcomeOf(err error) Outcome {
	if retry, ok := errors.AsType[*message.RetryAfter](err); ok {
		return Outcome{Kind: Postponed, Err: err, Wait: message.Wait(*retry)}
	}
	if err != nil {
		return Outcome{Kind: Failed, Err: err}
	}
	return Outcome{Kind: Done}
}

// HandOff returns the outcome that passes a task to another stage.
func HandOff(need message.Need, at string, src *page.Source) Outcome {
	return Outcome{Kind: HandedOff, Need: need, At: at, Page: src}
}

// EndsTask reports whether no stage follows.
func (o Outcome) EndsTask() bool { return o.Kind == Done || o.Kind == Failed }

// IsOutage reports whether the task waits, or has failed, because a server is down.
func (o Outcome) IsOutage() bool {
	return o.Wait.Outage != nil || o.Kind == Failed && tasks.AsError(o.Err).Outage
}

// conclude writes an outcome into the step and the result that are about to be stored.
func (w *Work) conclude(outcome Outcome) {
	err := outcome.Err
	switch {
	case outcome.Kind == Postponed:
		w.step = message.Step{Next: w.Need, Wait: outcome.Wait}
		w.step.Wait.For = max(outcome.Wait.For, time.Millisecond)
	case outcome.Kind == HandedOff:
		w.step.Next, w.step.Deferral, w.Page = outcome.Need, outcome.Deferral, outcome.Page
		if outcome.At != w.Target() {
			w.step.At = outcome.At
		}
	case w.Need == message.NeedSitemap && err != nil:
		w.step.End = message.FailedSitemap(w.URL, err)
	case w.Need == message.NeedSitemap:
		w.step.End = &message.SitemapEnd{Read: w.step.Listed}
	case w.Audits != "":
		audit := &message.AuditEnd{Settled: w.trust.Vouches == w.Audits, Retires: w.trust.Retires, Usage: w.Result.Usage}
		if err != nil {
			audit.Failure = new(*tasks.AsError(err))
		}
		w.step = message.Step{Audit: audit, Doubt: w.step.Doubt}
	case err != nil:
		w.Result.Fail(err)
	}
	if outcome.visit != nil {
		w.finishSitePage(outcome.visit)
	}
	if !outcome.EndsTask() {
		w.step.Tries = w.Tries
		w.step.Tries.Lost = 0
	}
	w.Result.Committed = w.committed.Load()
	w.maskSecrets()
}
