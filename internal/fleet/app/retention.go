package app

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const day = 24 * time.Hour

// A Retention is a duration that may also be written in days, like 7d.
type Retention time.Duration

// Set implements [pflag.Value].
func (r *Retention) Set(text string) error {
	d, err := time.ParseDuration(text)
	if count, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		d = time.Duration(days) * day
	}
	if err != nil || d < 0 {
		return errors.New("write it like 36h or 7d, or 0 to keep everything")
	}
	*r = Retention(d)
	return nil
}

func (r *Retention) String() string {
	if d := time.Duration(*r); d%day != 0 {
		return d.String()
	}
	return strconv.Itoa(int(time.Duration(*r)/day)) + "d"
}

// Type implements [pflag.Value].
func (*Retention) Type() string { return "duration" }

// retention is the dispatcher's. An embedded run's store goes as a whole.
func (n *node) retention() time.Duration {
	if n.oneRun {
		return 0
	}
	return time.Duration(n.settings.Retention)
}

// expiredPrefix marks a run's directory that is being removed. No id has a dot.
const expiredPrefix = ".expired-"

// expireRuns removes the embedded runs whose retention is over. An interrupted
// run stays, and a run that builds on another has its own copy of that.
func expireRuns(ctx context.Context, s *Settings, log *slog.Logger) {
	if s.Retention == 0 {
		return
	}
	halfRemoved, _ := fs.Glob(os.DirFS(runDir(s, "")), expiredPrefix+"*") // the pattern is well formed
	for _, name := range halfRemoved {
		_ = os.RemoveAll(runDir(s, name)) // or the next run does
	}
	ids, _ := runIDs(s) // what cannot be listed cannot be removed
	cutoff := time.Now().Add(-time.Duration(s.Retention))
	var ended []*tasks.Summary
	for _, id := range ids {
		summary := readSummary(runDir(s, id))
		switch info, err := os.Stat(runDir(s, id)); {
		case summary != nil && summary.Job == id:
			ended = append(ended, summary)
		case err == nil && info.ModTime().Before(cutoff) && isStore(runDir(s, id)) && runningAt(runDir(s, id)) == "":
			// Its process died before it saved the summary, or it never had a job.
			if summary, err := runStatus(ctx, s, id, log); err == nil {
				ended = append(ended, summary)
			} else if errors.Is(err, store.ErrNoJob) {
				removeRun(ctx, s, id, log)
			}
		}
	}
	for summary := range lineage.Expired(ended, cutoff) {
		removeRun(ctx, s, summary.Job, log)
	}
}

func isStore(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "jetstream"))
	return err == nil
}

// removeRun leaves a run alone that a process has open. It moves the directory
// aside first, so that no half of a store is ever found under the id.
func removeRun(ctx context.Context, s *Settings, id string, log *slog.Logger) {
	aside := runDir(s, expiredPrefix+rand.Text())
	err := whileUnused(runDir(s, id), func() error { return os.Rename(runDir(s, id), aside) })
	if err == nil {
		err = os.RemoveAll(aside)
	}
	if err != nil && !errors.Is(err, errInUse) && !errors.Is(err, os.ErrNotExist) {
		log.WarnContext(ctx, "could not remove a run that has expired", "job", id, "error", err)
	}
}
