package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// expiredPrefix marks a run's directory that is being removed. No id has a dot.
const expiredPrefix = ".expired-"

// Expire removes the runs whose retention is over, by the rule that a fleet's jobs expire by.
// An interrupted run stays, and so do one that is open, one with a delivery pending, and those in spared.
func (r *Runs) Expire(ctx context.Context, spared ...string) {
	if r.retention == 0 {
		return
	}
	halfRemoved, _ := fs.Glob(os.DirFS(r.root), expiredPrefix+"*") // the pattern is well formed
	for _, name := range halfRemoved {
		_ = os.RemoveAll(r.dir(name)) // or the next run does
	}
	ids, _ := r.IDs() // what cannot be listed cannot be removed
	cutoff := time.Now().Add(-r.retention)
	var ended []*tasks.Summary
	for _, id := range ids {
		summary := readSummary(r.dir(id))
		switch info, err := os.Stat(r.dir(id)); {
		case summary != nil && summary.Job == id:
			ended = append(ended, summary)
		case err == nil && info.ModTime().Before(cutoff) && isStore(r.dir(id)) && !r.IsOpen(id):
			// Its process died before it saved the summary, or it never had a job.
			if summary, err := r.summary(ctx, id); err == nil {
				ended = append(ended, summary)
			} else if errors.Is(err, store.ErrNoJob) {
				r.expire(ctx, id)
			}
		}
	}
	for summary := range lineage.Expired(ended, cutoff) {
		if !slices.Contains(spared, summary.Job) && !r.HasPendingDelivery(summary.Job) {
			r.expire(ctx, summary.Job)
		}
	}
}

func isStore(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "jetstream"))
	return err == nil
}

func (r *Runs) expire(ctx context.Context, id string) {
	if err := r.remove(id); err != nil && !errors.Is(err, ErrInUse) && !errors.Is(err, os.ErrNotExist) {
		r.log.WarnContext(ctx, "could not remove a run that has expired", "job", id, "error", err)
	}
}

// Erase removes a run, finished or interrupted. Its errors are those of [store.Expiry.Erase].
func (r *Runs) Erase(id string) error {
	if !tasks.ValidID(id) || !isStore(r.dir(id)) {
		return store.ErrNoJob
	}
	if r.HasPendingDelivery(id) {
		return fmt.Errorf("%w, since a destination waits for its results; deliver them, or cancel the delivery", store.ErrInUse)
	}
	err := r.remove(id)
	if errors.Is(err, ErrInUse) {
		return fmt.Errorf("%w, since a process has it open; wait for that, or cancel the job", store.ErrInUse)
	}
	return err
}

// remove leaves a run alone that a process has open. It moves the directory
// aside first, so that no half of a store is ever found under the id.
func (r *Runs) remove(id string) error {
	aside := r.dir(expiredPrefix + rand.Text())
	if err := whileUnused(r.dir(id), func() error { return os.Rename(r.dir(id), aside) }); err != nil {
		return err
	}
	return os.RemoveAll(aside)
}
