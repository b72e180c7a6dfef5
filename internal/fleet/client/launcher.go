package client

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// ErrClosed means that a [Run] or its [Launcher] has been closed.
var ErrClosed = errors.New("the run or its fleet has been closed")

// A Launcher runs jobs for a program that lasts longer than one: all on one
// connection to the fleet at NATS_URL, or else each as an embedded run.
type Launcher struct {
	settings *config.Settings
	log      *slog.Logger
	remote   *Fleet // nil without NATS_URL

	life context.Context // ends when it is closed
	end  context.CancelFunc
	mu   sync.Mutex // orders runs.Add before runs.Wait
	runs sync.WaitGroup
}

// NewLauncher returns a Launcher that must be closed. ctx bounds only the connecting.
func NewLauncher(ctx context.Context, s *config.Settings, log *slog.Logger) (_ *Launcher, err error) {
	l := &Launcher{settings: s, log: log}
	if s.NATSURL != "" {
		l.remote, err = Connect(ctx, s, log)
	} else {
		var n *roles.Node
		n, err = roles.NewNode(s, "trawl", nil, log)
		if err == nil { // so that a bad setting is found now
			n.Close()
		}
	}
	if err != nil {
		return nil, err
	}
	l.life, l.end = context.WithCancel(context.WithoutCancel(ctx))
	return l, nil
}

// Close closes the runs that are still open, and waits for them.
func (l *Launcher) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
	l.runs.Wait()
	if l.remote != nil {
		l.remote.Close()
	}
}

// A Run is a job that a fleet has accepted.
type Run struct {
	*store.Store
	ID string

	// Context ends with the one that the run was started with, or when it is closed.
	Context context.Context
	// Running ends when Wait has its answer.
	Running context.Context

	release func()
	closed  chan struct{}
	summary *tasks.Summary
	err     error

	undelivered *tasks.Error
}

// Start returns once a fleet has accepted the job, which is canceled if ctx ends
// before the Run is closed. A refusal is a [*tasks.Error].
// listen hears the job's events from the first, one at a time, and must not block.
func (l *Launcher) Start(ctx context.Context, launch *Launch, listen func(tasks.Event)) (*Run, error) {
	if launch.Job.Schedule != "" {
		return nil, tasks.Invalidf("schedule", "makes a job that is kept, and has no run to follow; give it to Schedule, or leave it out")
	}
	l.mu.Lock()
	if l.life.Err() != nil {
		l.mu.Unlock()
		return nil, ErrClosed
	}
	l.runs.Add(1)
	l.mu.Unlock()

	ctx, leave := context.WithCancelCause(ctx)
	// The fleet outlives ctx, since a canceled job still has a summary to give.
	open, shut := context.WithCancel(l.life)
	context.AfterFunc(open, func() { leave(ErrClosed) })
	release := func() {
		leave(ErrClosed)
		shut()
	}

	f, err := l.submit(ctx, launch, listen)
	if err != nil {
		if cause := context.Cause(ctx); cause != nil && !errors.Is(err, cause) {
			err = cause
		}
		release()
		l.runs.Done()
		return nil, err
	}
	running, ended := context.WithCancel(context.WithoutCancel(ctx))
	r := &Run{Store: f.Store, ID: launch.Job.ID, Context: ctx, Running: running, release: release, closed: make(chan struct{})}
	go func() {
		defer l.runs.Done()
		defer close(r.closed)
		defer f.Close()
		r.watch(f, launch.Resolved)
		ended()
		<-open.Done()
		release()
	}()
	return r, nil
}

func (l *Launcher) submit(ctx context.Context, launch *Launch, listen func(tasks.Event)) (f *Fleet, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	job := launch.Job
	if l.remote != nil {
		f = &Fleet{Store: l.remote.Store}
	} else if f, err = StartRun(ctx, l.settings, launch.Resolved, launch.Person, l.log); err != nil {
		if embedded.NewRuns(l.settings, l.log).IsOpen(job.ID) {
			message := fmt.Sprintf("id: a run of %q is open, in this program or another; close that first", job.ID)
			err = &tasks.Error{Code: tasks.CodeIDUsed, Field: "id", Message: message}
		}
		return nil, err
	}
	stop, err := f.Events.Listen(job.ID, listen)
	if err == nil {
		f.onClose(stop)
		err = launch.SendInputs(ctx, f)
	}
	if err == nil {
		err = f.enter(ctx, job)
	}
	return f.orClose(err)
}

// enter submits a job, and waits for it to be accepted. One that has been sent may
// be stored, so this outlasts ctx by a little, and leaves the Run to cancel it.
func (f *Fleet) enter(ctx context.Context, job *tasks.Job) error {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopTimeout, cancel) })()
	admission, err := Submit(longer, f.Store, job, Delay{})
	if err != nil && longer.Err() != nil {
		return f.withdraw(ctx, job.ID)
	}
	if err == nil && admission.Refusal != nil {
		return admission.Refusal.Error
	}
	return err
}

// withdraw cancels a job that no dispatcher has answered. It returns the cause of ctx, which has ended.
func (f *Fleet) withdraw(ctx context.Context, id string) error {
	withdrawing, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if _, err := f.Jobs.Withdraw(withdrawing, id); err != nil {
		return fmt.Errorf("%w, and the job %s may yet run, since it could not be canceled: %w", context.Cause(ctx), id, err)
	}
	return context.Cause(ctx)
}

func (r *Run) watch(f *Fleet, job *tasks.Job) {
	r.summary, r.err = r.Jobs.Await(r.Context, r.ID)
	if r.err == nil {
		r.err = f.AwaitDeliveries(r.Context, job, r.summary)
		r.undelivered = f.Undelivered(r.summary)
	}
	if r.err == nil || r.Context.Err() == nil {
		return
	}
	r.err = context.Cause(r.Context)
	if errors.Is(r.err, ErrClosed) {
		return
	}
	summary, err := Stop(r.Context, r.Store, r.ID)
	if err != nil {
		r.err = fmt.Errorf("%w, and the job may go on, since it could not be canceled: %w", r.err, err)
	}
	r.summary = summary
}

// Wait returns the job's summary. If the run's context has ended first, the
// error is its cause, and the summary is that of the canceled job, or nil.
func (r *Run) Wait() (*tasks.Summary, error) {
	<-r.Running.Done()
	return r.summary, r.err
}

// Undelivered is [Fleet.Undelivered] for the summary that Wait has returned.
func (r *Run) Undelivered() *tasks.Error { return r.undelivered }

// Close leaves the job. A remote fleet goes on with it, and an embedded run can be resumed under its id.
func (r *Run) Close() {
	r.release()
	<-r.closed
}
