package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Runs are the embedded runs in a data directory.
type Runs struct {
	root      string
	retention time.Duration
	log       *slog.Logger
}

// NewRuns returns those in the settings' data directory.
func NewRuns(s *config.Settings, log *slog.Logger) *Runs {
	return &Runs{root: filepath.Join(s.DataDir, "runs"), retention: time.Duration(s.Retention), log: log}
}

func (r *Runs) dir(id string) string { return filepath.Join(r.root, id) }

// Create opens the store for a resolved job, which is new unless the job has been started before.
func (r *Runs) Create(ctx context.Context, job *tasks.Job, observer store.Observer) (*Store, error) {
	isDurable := job.Kind == tasks.KindAgent // a crawl can fetch a page again, and an agent cannot pay again
	return Open(ctx, Config{Dir: r.dir(job.ID), Durable: isDurable, Observer: observer, Logger: r.log})
}

// Open opens a run through the process that is running it, or else from its directory.
func (r *Runs) Open(ctx context.Context, id string) (*Store, error) {
	if _, err := os.Stat(r.dir(id)); err != nil || !tasks.ValidID(id) {
		return nil, store.ErrNoJob
	}
	if run := r.Join(ctx, id); run != nil {
		return run, nil
	}
	return Open(ctx, Config{Dir: r.dir(id), Logger: r.log})
}

// errServerGone means that the process through which a run was read has closed it.
var errServerGone = errors.New("the process that had it open has closed it")

// Read calls use with a run's store. If that is another process's, and it stops meanwhile,
// the run is opened afresh and use is called again. A store would otherwise wait for its server for ever.
func (r *Runs) Read(ctx context.Context, id string, use func(context.Context, *Store) error) error {
	const maxTries = 5
	err := errServerGone
	for try := 0; try < maxTries && errors.Is(err, errServerGone); try++ {
		err = r.readOnce(ctx, id, use)
	}
	return err
}

func (r *Runs) readOnce(ctx context.Context, id string, use func(context.Context, *Store) error) error {
	run, err := r.Open(ctx, id)
	if err != nil {
		return err
	}
	defer run.Close()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopWatching := stopwatch.Every(ctx, 100*time.Millisecond, func(context.Context) {
		if !run.Conn.Connected() {
			cancel(errServerGone)
		}
	})
	defer stopWatching()
	err = use(ctx, run)
	if err != nil && !run.Conn.Connected() {
		return errServerGone
	}
	return err
}

// Join connects to the process that is running a run. It returns nil if none is.
func (r *Runs) Join(ctx context.Context, id string) *Store {
	url := runningAt(r.dir(id))
	if url == "" {
		return nil
	}
	joined, err := store.Open(ctx, streams.Config{Name: "trawl", URL: url, Ephemeral: true, Logger: r.log}, nil)
	if err != nil {
		return nil
	}
	return &Store{Store: joined, URL: url}
}

// IsOpen reports whether a process has a run's store open.
func (r *Runs) IsOpen(id string) bool { return runningAt(r.dir(id)) != "" }

// HasEnded reports whether a run is known to have ended, without opening it.
func (r *Runs) HasEnded(id string) bool { return readSummary(r.dir(id)) != nil }

// HasPendingDelivery reports whether a run that has ended is known to owe results to a destination, without opening it.
func (r *Runs) HasPendingDelivery(id string) bool {
	summary := readSummary(r.dir(id))
	return summary != nil && summary.HasPendingDelivery()
}

// IDs lists the runs, without opening any.
func (r *Runs) IDs() (ids []string, err error) {
	entries, err := os.ReadDir(r.root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && tasks.ValidID(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}

// Summaries returns the summaries of the embedded runs, finished or not, in no order.
func (r *Runs) Summaries(ctx context.Context) ([]*tasks.Summary, error) {
	ids, err := r.IDs()
	if err != nil {
		return nil, err
	}
	var summaries []*tasks.Summary
	for _, id := range ids {
		switch summary, err := r.summary(ctx, id); {
		case err == nil:
			summaries = append(summaries, summary)
		case ctx.Err() != nil:
			return nil, err
		case !errors.Is(err, store.ErrNoJob):
			r.log.WarnContext(ctx, "left out a run that cannot be read", "job", id, "error", err)
		}
	}
	return summaries, nil
}

func (r *Runs) summary(ctx context.Context, id string) (*tasks.Summary, error) {
	if summary := readSummary(r.dir(id)); summary != nil && !message.LacksCompleteness(summary) {
		return summary, nil
	}
	var summary *tasks.Summary
	err := r.Read(ctx, id, func(ctx context.Context, run *Store) (err error) {
		summary, err = run.Jobs.Status(ctx, id)
		if err == nil {
			r.SaveSummary(ctx, run, id)
		}
		return err
	})
	return summary, err
}

type savedSummary struct {
	Format int `json:"format"`
	*tasks.Summary
}

// SaveSummary keeps a copy of a finished run's summary beside its store, so
// that listing the runs need not start a server for each.
func (r *Runs) SaveSummary(ctx context.Context, run *Store, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	summary, err := run.Jobs.Status(ctx, id)
	if err != nil || summary.Status == tasks.StatusRunning || run.Deliveries.Report(ctx, summary) != nil {
		return
	}
	if data, err := json.Marshal(savedSummary{runFormat, summary}); err == nil {
		_ = docstore.ReplaceFile(filepath.Join(r.dir(id), summaryFile), data) // the store has it too
	}
}

// readSummary returns what SaveSummary kept, or nil.
func readSummary(dir string) *tasks.Summary {
	var saved savedSummary
	data, err := os.ReadFile(filepath.Join(dir, summaryFile))
	if err != nil || json.Unmarshal(data, &saved) != nil || saved.Format != runFormat {
		return nil
	}
	return saved.Summary
}
