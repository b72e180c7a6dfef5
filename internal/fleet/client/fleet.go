// Package client owns how a program gets a job done: it finds a fleet or starts one
// in this process, submits the job, and waits for it. Every front end goes through it.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Fleet is a command's way to a fleet, remote or in this process.
type Fleet struct {
	*store.Store
	// URL is the address of an embedded fleet's NATS server.
	URL string
	// Dormant is set for a stored run that no process is working on.
	Dormant bool
	// Resumed is set for a run that was unfinished when this process took it up.
	Resumed bool

	dir      string   // that of an embedded store
	isOneRun bool     // nothing goes on after Close
	undo     []func() // what Close does, last first
}

// Close stops what runs in this process. Its unfinished jobs can be resumed.
func (f *Fleet) Close() {
	for _, undo := range slices.Backward(f.undo) {
		undo()
	}
	f.undo = nil
}

func (f *Fleet) onClose(undo func()) { f.undo = append(f.undo, undo) }

// orClose returns f, or closes it and returns err.
func (f *Fleet) orClose(err error) (*Fleet, error) {
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// use makes an embedded store the Fleet's own.
func (f *Fleet) use(s *embedded.Store) {
	f.Store, f.URL, f.dir = s.Store, s.URL, s.Dir()
	f.onClose(s.Close)
}

// start runs roles until the Fleet is closed.
func (f *Fleet) start(ctx context.Context, n *roles.Node, home roles.Home, which ...roles.Role) {
	n.StoreDir = f.dir
	f.onClose(n.Start(ctx, f.Store, home, which...))
	f.Dormant = false
}

// Connect returns the fleet at NATS_URL.
func Connect(ctx context.Context, s *config.Settings, log *slog.Logger) (*Fleet, error) {
	cfg, err := s.NATSConfig()
	if err != nil {
		return nil, err
	}
	cfg.Name, cfg.Logger = "trawl", log
	remote, err := store.Open(ctx, cfg, nil)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, config.NATSAdvice(err))
	}
	return &Fleet{Store: remote, undo: []func(){remote.Close}}, nil
}

// Serve starts a whole fleet in this process, for any client of the address listen.
func Serve(ctx context.Context, s *config.Settings, listen string, api roles.API, log *slog.Logger) (*Fleet, error) {
	n, err := roles.NewNode(s, "trawl", nil, log)
	if err != nil {
		return nil, err
	}
	f := &Fleet{undo: []func(){n.Close}}
	served, err := embedded.Open(ctx, embedded.Config{
		Dir: embedded.ServeDir(s), Listen: listen, Durable: true, Observer: n.Telemetry, Logger: log,
	})
	if errors.Is(err, embedded.ErrInUse) {
		err = fmt.Errorf("another `trawl serve` is using %s; stop it, or set TRAWL_DATA_DIR", s.DataDir)
	}
	if err != nil {
		return f.orClose(err)
	}
	f.use(served)
	stopHTTP, err := n.Listen(ctx, api, roles.All()...)
	if err != nil {
		return f.orClose(err)
	}
	f.onClose(stopHTTP)
	f.start(ctx, n, f.Store, roles.All()...)
	return f, nil
}

// StartRun starts a fleet in this process for one resolved job, on a store of its own.
func StartRun(ctx context.Context, s *config.Settings, job *tasks.Job, person roles.Person, log *slog.Logger) (*Fleet, error) {
	if job.Schedule != "" {
		return nil, schedules.NeedsFleet()
	}
	runs := embedded.NewRuns(s, log)
	if !person.ViaModel && job.RetryOf != "" {
		person.Inherit(runs.Typed(job.RetryOf))
	}
	n, err := roles.NewNode(s, "trawl", &person, log)
	if err != nil {
		return nil, err
	}
	n.OneRun = true
	f := &Fleet{undo: []func(){n.Close}}
	home := roles.LocalHome(s)
	if _, err := home.Rules(ctx); err != nil {
		return f.orClose(err)
	}
	// Replaying a finished job takes no model, and no secret but for a delivery that is left.
	if !runs.HasEnded(job.ID) {
		err = n.CheckCanRun(ctx, home, job)
	} else if runs.HasPendingDelivery(job.ID) {
		err = n.BindSecrets(job)
	}
	if err != nil {
		return f.orClose(err)
	}
	run, err := runs.Create(ctx, job, n.Telemetry)
	if errors.Is(err, embedded.ErrInUse) {
		err = fmt.Errorf("the job %s is running in another process; follow it with `trawl results %[1]s --follow`", job.ID)
	}
	if err != nil {
		return f.orClose(err)
	}
	f.use(run)
	hasEnded, err := f.Jobs.HasEnded(ctx, job.ID)
	if err == nil {
		err = runs.SaveTyped(job.ID, embedded.Typed{Hosts: person.TypedHosts, Destinations: person.TypedDestinations})
	}
	if err != nil {
		return f.orClose(err)
	}
	f.Resumed, f.isOneRun = !hasEnded, true
	if runs.HasPendingDelivery(job.ID) {
		if _, err := delivery.Resume(ctx, f.Store, job.ID); err != nil {
			return f.orClose(err)
		}
	}
	runs.Expire(ctx, job.Since, job.RetryOf, job.From) // of which the dispatcher has yet to copy what it needs
	f.onClose(func() {
		runs.SaveSummary(ctx, run, job.ID)
		if cmp.Or(job.Since, job.RetryOf) != "" && runs.HasEnded(job.ID) {
			runs.Expire(ctx)
		}
	})
	f.start(ctx, n, home, roles.All()...)
	return f, nil
}

// openRun opens an embedded run, and starts no service.
func openRun(ctx context.Context, s *config.Settings, id string, log *slog.Logger) (*Fleet, error) {
	runs := embedded.NewRuns(s, log)
	run, err := runs.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	f := &Fleet{Dormant: run.HasOwnServer()}
	f.use(run)
	f.onClose(func() {
		if f.isOneRun || runs.HasPendingDelivery(id) { // so the summary may have changed
			runs.SaveSummary(ctx, run, id)
		}
	})
	return f, nil
}

// Wake starts a dispatcher on a dormant run, which is all that ending a
// canceled job takes.
func (f *Fleet) Wake(ctx context.Context, s *config.Settings, log *slog.Logger) error {
	return f.wake(ctx, s, nil, log, func(*roles.Node) error { return nil })
}

func (f *Fleet) wake(
	ctx context.Context, s *config.Settings, person *roles.Person, log *slog.Logger, prepare func(*roles.Node) error,
) error {
	n, err := roles.NewNode(s, "trawl", person, log)
	if err != nil {
		return err
	}
	n.OneRun, f.isOneRun = true, true
	f.onClose(n.Close)
	if err := prepare(n); err != nil {
		return err
	}
	f.start(ctx, n, roles.LocalHome(s), roles.Dispatcher)
	return nil
}
