package worker

import (
	"cmp"
	"context"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Handler runs one stage of a task. It fills in w.Result, and returns what comes next.
//
// ctx ends when the task's time is up, its job is canceled, or the worker stops.
type Handler func(ctx context.Context, w *Work) Outcome

// Work is a ticket in the hands of a worker.
type Work struct {
	message.Ticket
	// Spec is the task's job, resolved. It is shared, and must not be changed.
	Spec *tasks.Job
	// Page is the page as the previous stage fetched it, if it did.
	Page *page.Source
	// Fetched is when the first stage that had the page began.
	Fetched time.Time
	// received is when that stage ended, if it was an earlier one.
	received time.Time
	// Captured is when the site served the page, if it came from an archive.
	Captured time.Time
	// Result is stored when the handler returns, unless the task was handed off.
	Result *tasks.Result
	// Traits go with the page to the next stage, and are stored with the result.
	Traits message.Traits
	// Keys finds what is masked in all that the task stores or publishes. It is empty until [Work.UseKeys].
	Keys *secret.Keyring

	server          *server
	hasReleasedSlot bool // it has given up its slot; guarded by the server's lock
	committed       atomic.Bool
	attemptOnce     sync.Once
	attempt         string

	store  *store.Store
	finder *store.Finder
	job    *knownJob
	step   message.Step
	trust  message.Trust
	began  time.Time
	stored bool // Result was stored, and no other worker stored one first

	nextVisit *message.SiteVisit // set if a task of a job per site goes on to another page

	changedCookies  []cookiejar.Shared
	concealed       []string // the values of cookies that are masked
	hasEndedSession bool
}

// Elapsed returns the time that workers have spent on the task, in this stage and the last.
func (w *Work) Elapsed() time.Duration { return time.Since(w.began) }

// Found reports the pages and the sitemaps that the task has led to, and the
// URL at which it found them. They are stored before the result, whether or not
// the task then fails.
func (w *Work) Found(at string, found message.Step) {
	w.step.Links, w.step.Sitemaps, w.step.Listed = found.Links, found.Sitemaps, found.Listed
	if at != w.Target() && w.Need != message.NeedSitemap {
		w.step.At = at
	}
}

// Where returns the job's where, which must not be empty. A worker compiles it once for all the job's tasks.
func (w *Work) Where() (*condition.Condition, error) {
	if w.Spec.Where != w.job.record.Spec.Where { // the task's row has filled it in
		return condition.Compile(w.Spec.Where, w.Spec.Schema)
	}
	return w.job.where()
}

// Emit publishes an event about the task. Events are not stored, and may be lost.
func (w *Work) Emit(e tasks.Event) {
	e.Job, e.Task, e.Time = w.Job, w.ID, time.Now().UTC()
	e.URL = cmp.Or(e.URL, w.URL)
	w.Keys.All.Each(&e.URL, &e.Action, &e.Reason, &e.Message)
	w.store.Events.Publish(e)
}

// EnterTier notes that the task now runs on tier.
func (w *Work) EnterTier(tier tasks.Tier) {
	w.Result.Tier = tier
	w.Emit(tasks.Event{Type: tasks.EventTier, Tier: tier})
}

// servedBy returns the latest time at which the site can have served the task's page.
func (w *Work) servedBy() time.Time {
	if w.received.IsZero() || w.Need == message.NeedBrowser { // whose scripts have asked for more
		return time.Now()
	}
	return w.received
}

// KeepFile stores a download, and adds it to the task's result.
func (w *Work) KeepFile(ctx context.Context, name string, data []byte) error {
	f, err := w.store.Files.PutDownload(ctx, &w.Ticket, name, data)
	if err == nil {
		w.Result.Files = append(w.Result.Files, f)
	}
	return err
}

// ReadInput returns the content of one of the job's inputs.
func (w *Work) ReadInput(ctx context.Context, f tasks.File) ([]byte, error) {
	return w.store.Files.Read(ctx, f)
}

// Trace stores a step of the task in the audit trail.
func (w *Work) Trace(ctx context.Context, step *tasks.TraceStep) error {
	step.Job, step.Task, step.Attempt = w.Job, w.ID, w.attemptID()
	return w.store.Traces.Put(ctx, step)
}

// PreviousResult returns the latest result for the task's page among the jobs that this
// one is compared with, or nil.
func (w *Work) PreviousResult(ctx context.Context) (*store.PreviousResult, error) {
	id := w.ID
	if w.IsReread() {
		u, err := url.Parse(w.URL)
		if err != nil {
			return nil, err
		}
		id = urlscope.TaskID(w.Spec, u)
	}
	return w.PreviousResultOf(ctx, id)
}

// PreviousResultOf returns the same for the page of another task.
func (w *Work) PreviousResultOf(ctx context.Context, task string) (*store.PreviousResult, error) {
	return w.finder.Previous(ctx, w.Spec, w.job.record.Since, task)
}
