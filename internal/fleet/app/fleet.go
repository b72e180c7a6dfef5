package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// lockPatience outlasts a command that has a store open just to read it.
const lockPatience = 3 * time.Second

// A Fleet is a command's way to a fleet, remote or in this process.
type Fleet struct {
	*store.Store
	// URL is the address of an embedded fleet's NATS server.
	URL string
	// Dormant is set for a stored run that no process is working on.
	Dormant bool
	// Resumed is set for a run that was unfinished when this process took it up.
	Resumed bool

	undo     []func() // what Close does, last first
	observer store.Observer
	durable  bool // its store must come through a power cut whole
}

// fleet returns a Fleet that has yet to be given a server, and that owns n.
func (n *node) fleet() *Fleet { return &Fleet{undo: []func(){n.close}, observer: n.telemetry} }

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

func (f *Fleet) connect(ctx context.Context, cfg streams.Config) (err error) {
	cfg.Name = "trawl"
	if f.Store, err = store.Open(ctx, cfg, f.observer); err == nil {
		f.onClose(f.Store.Close)
	}
	return err
}

// embed starts a server on dir, and connects to it.
func (f *Fleet) embed(ctx context.Context, dir, listen string, log *slog.Logger) error {
	server, err := openStore(ctx, dir, listen, f.durable || listen != "", lockPatience, log)
	if err != nil {
		return err
	}
	f.onClose(server.close)
	f.URL = server.url
	return f.connect(ctx, streams.Config{URL: server.url, Local: server.server, Ephemeral: listen == "", Logger: log})
}

// start runs roles until the Fleet is closed.
func (f *Fleet) start(ctx context.Context, n *node, home Home, roles ...Role) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	n.embedded = true
	var running sync.WaitGroup
	n.queue.Store(f.Store)
	running.Go(func() {
		if err := n.run(ctx, f.Store, home, roles...); err != nil {
			n.log.ErrorContext(ctx, "the embedded fleet stopped", "error", err)
		}
	})
	f.Dormant = false
	f.onClose(func() {
		stop()
		running.Wait()
	})
}

// Connect returns the fleet at NATS_URL.
func Connect(ctx context.Context, s *Settings, log *slog.Logger) (*Fleet, error) {
	cfg, err := s.natsConfig()
	if err != nil {
		return nil, err
	}
	f := &Fleet{}
	cfg.Logger = log
	if err := f.connect(ctx, cfg); err != nil {
		return nil, fmt.Errorf("%w; %s", err, natsAdvice(err))
	}
	return f, nil
}

// Serve starts a whole fleet in this process, for any client of the address listen.
func Serve(ctx context.Context, s *Settings, listen string, log *slog.Logger) (*Fleet, error) {
	n, err := newNode(s, "trawl", nil, log)
	if err != nil {
		return nil, err
	}
	f := n.fleet()
	if err = f.embed(ctx, serveDir(s), listen, log); errors.Is(err, errInUse) {
		err = fmt.Errorf("another `trawl serve` is using %s; stop it, or set TRAWL_DATA_DIR", s.DataDir)
	}
	var stopHTTP func()
	if err == nil {
		stopHTTP, err = n.listen(ctx, Dispatcher, Mapper, AgentWorker)
	}
	if err == nil {
		f.onClose(stopHTTP)
		f.start(ctx, n, f.Store, Dispatcher, Mapper, AgentWorker)
	}
	return f.orClose(err)
}

// ServingAt returns the URL of a `trawl serve` on the same data directory, or "".
func ServingAt(s *Settings) string { return runningAt(serveDir(s)) }

func serveDir(s *Settings) string { return filepath.Join(s.DataDir, "serve") }

func runDir(s *Settings, id string) string { return filepath.Join(s.DataDir, "runs", id) }

// StartRun starts a fleet in this process for one resolved job, on a store of
// its own.
func StartRun(ctx context.Context, s *Settings, job *tasks.Job, person Person, log *slog.Logger) (*Fleet, error) {
	if !person.ViaModel {
		person.TypedHosts = withTypedBefore(s, job, person.TypedHosts)
	}
	n, err := newNode(s, "trawl", &person, log)
	if err != nil {
		return nil, err
	}
	n.oneRun = true
	f := n.fleet()
	f.durable = job.Kind == tasks.KindAgent // a crawl can fetch a page again, and an agent cannot pay again
	home := LocalHome(s)
	if _, err := home.Rules(ctx); err != nil {
		return f.orClose(err)
	}
	// Replaying a finished job takes no model, and no secret.
	if readSummary(runDir(s, job.ID)) == nil {
		if err := cmp.Or(person.bindSecrets(n.secrets, s, job), n.canRun(ctx, home, job), n.checkProfile(ctx, home, job)); err != nil {
			return f.orClose(err)
		}
	}
	if err = f.embed(ctx, runDir(s, job.ID), "", log); errors.Is(err, errInUse) {
		err = fmt.Errorf("the job %s is running in another process; follow it with `trawl results %[1]s --follow`", job.ID)
	}
	if err == nil {
		var summary *tasks.Summary
		summary, err = f.Jobs.Summary(ctx, job.ID)
		f.Resumed = summary == nil
	}
	if err == nil {
		err = f.importBaseline(ctx, s, job, log)
	}
	if err == nil {
		err = cmp.Or(f.importRetried(ctx, s, job, log), saveTyped(runDir(s, job.ID), person.TypedHosts))
	}
	if err == nil {
		expireRuns(ctx, s, log)
		f.onClose(func() { f.saveSummary(ctx, s, job.ID) })
		f.start(ctx, n, home, Dispatcher, Mapper, AgentWorker)
	}
	return f.orClose(err)
}

// OpenRun opens an embedded run: through the process that is running it, or
// else from its store, with no service started.
func OpenRun(ctx context.Context, s *Settings, id string, log *slog.Logger) (*Fleet, error) {
	dir := runDir(s, id)
	if _, err := os.Stat(dir); err != nil || !tasks.ValidID(id) {
		return nil, store.ErrNoJob
	}
	if f := joinRun(ctx, dir, log); f != nil {
		return f, nil
	}
	f := &Fleet{Dormant: true}
	return f.orClose(f.embed(ctx, dir, "", log))
}

// joinRun connects to the process that is running the store in dir. It returns nil if none is.
func joinRun(ctx context.Context, dir string, log *slog.Logger) *Fleet {
	f := &Fleet{}
	if url := runningAt(dir); url == "" || f.connect(ctx, streams.Config{URL: url, Ephemeral: true, Logger: log}) != nil {
		return nil
	}
	return f
}

// Wake starts a dispatcher on a dormant run, which is all that ending a
// canceled job takes.
func (f *Fleet) Wake(ctx context.Context, s *Settings, log *slog.Logger) error {
	n, err := newNode(s, "trawl", nil, log)
	if err == nil {
		n.oneRun = true
		f.onClose(n.close)
		f.start(ctx, n, LocalHome(s), Dispatcher)
	}
	return err
}
