package app

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// runIDs lists the embedded runs, without opening any.
func runIDs(s *Settings) (ids []string, err error) {
	entries, err := os.ReadDir(runDir(s, ""))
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

// runSummaries returns the summaries of the embedded runs, finished or not, in no order.
func runSummaries(ctx context.Context, s *Settings, log *slog.Logger) ([]*tasks.Summary, error) {
	ids, err := runIDs(s)
	if err != nil {
		return nil, err
	}
	var summaries []*tasks.Summary
	for _, id := range ids {
		switch summary, err := runStatus(ctx, s, id, log); {
		case err == nil:
			summaries = append(summaries, summary)
		case ctx.Err() != nil:
			return nil, err
		case !errors.Is(err, store.ErrNoJob):
			log.WarnContext(ctx, "left out a run that cannot be read", "job", id, "error", err)
		}
	}
	return summaries, nil
}

func runStatus(ctx context.Context, s *Settings, id string, log *slog.Logger) (*tasks.Summary, error) {
	if summary := readSummary(runDir(s, id)); summary != nil && !message.LacksCompleteness(summary) {
		return summary, nil
	}
	f, err := OpenRun(ctx, s, id, log)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	f.saveSummary(ctx, s, id)
	return f.Jobs.Status(ctx, id)
}

type savedSummary struct {
	Format int `json:"format"`
	*tasks.Summary
}

// saveSummary keeps a copy of a finished run's summary beside its store, so
// that listing the runs need not start a server for each.
func (f *Fleet) saveSummary(ctx context.Context, s *Settings, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	summary, err := f.Jobs.Status(ctx, id)
	if err != nil || summary.Status == tasks.StatusRunning {
		return
	}
	if data, err := json.Marshal(savedSummary{runFormat, summary}); err == nil {
		_ = docstore.ReplaceFile(filepath.Join(runDir(s, id), summaryFile), data) // the store has it too
	}
}

// readSummary returns what saveSummary kept, or nil.
func readSummary(dir string) *tasks.Summary {
	var saved savedSummary
	data, err := os.ReadFile(filepath.Join(dir, summaryFile))
	if err != nil || json.Unmarshal(data, &saved) != nil || saved.Format != runFormat {
		return nil
	}
	return saved.Summary
}
