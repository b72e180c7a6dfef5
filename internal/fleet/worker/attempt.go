package worker

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// attempt runs a ticket under the context task, and stores the outcome under
// ctx, which outlasts a cancellation. It returns nil if the ticket is spent.
func (s *server) attempt(ctx, task context.Context, w *Work, deliveries uint64) error {
	frozenBefore, reconnects := s.freezes.frozenFor(), s.Store.Conn.Reconnects()
	if run, err := s.prepare(ctx, w, deliveries); !run {
		return err
	}

	earlier, err := s.Store.Intents.Of(ctx, &w.Ticket)
	w.committed.Store(earlier != nil)
	var outcome Outcome
	switch {
	case err != nil:
		return err
	case earlier != nil && (w.Need == message.NeedBrowser || w.Spec.Kind == tasks.KindAgent): // any other stage only reads a stored page
		w.Result.Tier, outcome = tasks.TierBrowser, OutcomeOf(earlier.Err())
	case w.Tries.Lost >= maxLosses:
		outcome = OutcomeOf(errTooManyLosses())
	default:
		outcome = OutcomeOf(cmp.Or(w.fillInRow(), s.loadPage(ctx, w)))
		if outcome.Kind == Done {
			outcome = s.handle(task, w)
		}
	}

	wasFrozen := s.freezes.frozenFor() != frozenBefore
	switch {
	case errors.Is(outcome.Err, errFrozen), wasFrozen && spoiledByFreeze(w, outcome.Err):
		return errFrozen
	case ctx.Err() != nil && w.Committed():
		return context.Cause(ctx) // a task that is handed over could be counted as never started
	case ctx.Err() != nil:
		return s.handOver(ctx, w)
	case wasFrozen || s.Store.Conn.Reconnects() != reconnects:
		if endedElsewhere, err := s.endedElsewhere(ctx, w); endedElsewhere || err != nil {
			return err
		}
	}
	if errors.As(outcome.Err, new(*Lost)) && w.Tries.Lost+1 < maxLosses && (w.Row == nil || !w.Committed()) {
		w.Tries.Lost++
		return s.putBack(ctx, w)
	}
	w.conclude(outcome)
	return s.storeOutcome(ctx, w)
}

// prepare reports whether a ticket is to be run, and readies w if so. Otherwise
// it has dealt with the ticket.
func (s *server) prepare(ctx context.Context, w *Work, deliveries uint64) (run bool, err error) {
	job, err := s.jobOf(ctx, &w.Ticket)
	if job == nil || job.finders[w.Shard] == nil {
		return false, err
	}
	w.finder = job.finders[w.Shard]
	if deliveries > 1 {
		if answered, err := s.answered(ctx, w); answered || err != nil {
			return false, err
		}
	}
	w.Tries.Lost += int(deliveries - 1)
	switch halt, err := s.haltOf(ctx, &w.Ticket, deliveries); {
	case err != nil:
		return false, err
	case halt != nil && deliveries > 1:
		// It has started, and its first worker may yet wake with a result, after the summary.
		return false, s.Store.Tickets.Abandon(ctx, w.Ticket, &halt.Cause)
	case halt != nil:
		return false, nil // the dispatcher counts it as unstarted
	case deliveries > 1 && w.Tries.Suspect() && w.Tries.Lost < maxLosses:
		return false, s.putBack(ctx, w)
	}
	w.Spec, w.job = job.record.SpecForWorkers(), job
	w.Result = message.NewResult(&w.Ticket)
	w.began = time.Now()
	w.Fetched = w.began
	return true, nil
}

// answered reports whether an earlier worker stored an outcome and died before its ack.
func (s *server) answered(ctx context.Context, w *Work) (bool, error) {
	if stored, err := w.finder.HasResult(ctx, w.Job, w.ID); stored || err != nil {
		return stored, err
	}
	step, _ := w.finder.StepOf(ctx, &w.Ticket) // running it again replaces an unreadable one
	return step != nil && step.IsFinal(), nil
}

// loadPage gets the page that came with a hand-off or was kept for an audit, and the time that it took.
func (s *server) loadPage(ctx context.Context, w *Work) error {
	task := w.ID
	if w.PageOf != "" && w.Need == message.NeedModel {
		task = w.PageOf
	} else if w.Stage == 0 || !w.Need.TakesPage() {
		return nil
	}
	handed, err := w.finder.PageOf(ctx, w.Job, task)
	if handed == nil {
		return err
	}
	w.Page, w.Result.Tier, w.Fetched, w.began = handed.Source, handed.Tier, handed.Fetched, w.began.Add(-handed.Elapsed)
	w.received, w.Traits, w.Captured = handed.Received, handed.Traits, handed.Captured
	return w.openPage(ctx, handed)
}

// handle runs the handler within the task's time limit.
func (s *server) handle(ctx context.Context, w *Work) (outcome Outcome) {
	ctx, cancel := stopwatch.WithTimeout(ctx, time.Duration(w.Spec.Timeout),
		tasks.Errorf(tasks.CodeTimeout, "the task did not finish within %s; raise timeout to give it longer", w.Spec.Timeout))
	defer cancel()
	defer func() {
		// A page that trips a bug must not take the worker's other tasks with it.
		if p := recover(); p != nil {
			s.Logger.ErrorContext(ctx, "a task panicked", "job", w.Job, "url", w.URL, "panic", p, "stack", string(debug.Stack()))
			outcome = OutcomeOf(tasks.Errorf(tasks.CodeInternal, "panic: %v", p))
		}
	}()
	outcome = s.Handler(ctx, w)
	if outcome.Err == nil || ctx.Err() == nil {
		return outcome
	}
	cause := context.Cause(ctx)
	if tasks.AsError(cause).Code == tasks.CodeTimeout && outcome.IsOutage() {
		return outcome // the outage is why the time ran out
	}
	return OutcomeOf(cause) // whatever failed, this is why
}

// storeOutcome writes the outcome. Links go first: once the result is stored, the
// dispatcher may end the job.
func (s *server) storeOutcome(ctx context.Context, w *Work) error {
	if w.step.Next != "" && w.step.Wait.For == 0 && w.step.Next.TakesPage() || w.keepsPage() {
		if err := s.storePage(ctx, w); err != nil {
			return err
		}
	}
	if err := s.storeVisit(ctx, w); err != nil {
		return err
	}
	if err := w.sealCookies(ctx); err != nil {
		return err
	}
	if !w.step.IsEmpty() {
		if err := s.Store.Tickets.PutStep(ctx, &w.Ticket, w.step); err != nil || w.step.IsFinal() {
			return err
		}
	}

	r := w.Result
	if r.Error != nil && r.Error.Code == tasks.CodeRowsFailing { // this row has not begun
		return s.Store.Jobs.Halt(ctx, w.Job, r.Error)
	}
	r.Usage.Add(w.Tries.Site.Spent)
	if r.Error != nil && (r.Error.Code.EndsJob() || r.Error.Code == tasks.CodeBudget || r.Error.StopsJob) {
		// What would fail every page is said once, in the summary.
		nothingToShow := r.Error.Code.EndsJob() && r.Usage.Calls == 0 && !r.Committed
		if err := s.Store.Jobs.Halt(ctx, w.Job, r.Error); err != nil || nothingToShow {
			return err
		}
	}
	r.DurationMS = (w.Tries.Site.Elapsed + w.Elapsed()).Milliseconds()
	r.FetchedAt = cmp.Or(w.Captured, w.Fetched)
	w.markUnknownRow()
	w.NoteRow(r) // it may have been taken over from an earlier job
	w.Traits.RowKey = w.RowKey()
	first, err := s.Store.Results.Put(ctx, r, store.Notes{Shard: w.Shard, Cursor: w.Cursor, Trust: w.finalTrust(), Traits: w.Traits})
	w.stored = first
	if first {
		if r.Error != nil && r.Status != tasks.StatusSkipped {
			w.Emit(tasks.Event{Type: tasks.EventError, Status: r.Status, Message: r.Error.Message})
		}
		w.Emit(tasks.Event{Type: tasks.EventDone, Status: r.Status, Tier: r.Tier})
	}
	return err
}

func (s *server) storePage(ctx context.Context, w *Work) error {
	kept := store.KeptPage{
		Source: w.Page, Tier: w.Result.Tier, Fetched: w.Fetched, Received: w.servedBy(), Elapsed: w.Elapsed(), Traits: w.Traits,
		Captured: w.Captured,
	}
	if err := w.sealPage(ctx, &kept); err != nil {
		return err
	}
	return s.Store.Tickets.PutPage(ctx, &w.Ticket, kept)
}

var errShutdown = errors.New("the worker is stopping")
