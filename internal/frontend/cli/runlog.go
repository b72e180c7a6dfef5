package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/trail"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A runLog is the file that --log-dir keeps of one run. A nil one keeps nothing.
// A line that cannot be written is not worth failing the job for.
type runLog struct{ file *os.File }

// openRunLog appends to the job's log, so that a run that is resumed has one.
func openRunLog(dir string, job *tasks.Job) (*runLog, error) {
	if dir == "" {
		return nil, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, usagef("--log-dir: %w", err)
	}
	file, err := os.OpenFile(filepath.Join(dir, job.ID+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, usagef("--log-dir: %w", err)
	}
	l := &runLog{file}
	l.line("started %s job=%s urls=%d", job.Kind, job.ID, len(job.URLs))
	return l, nil
}

func (l *runLog) line(format string, args ...any) {
	if l != nil {
		say(l.file, "%s %s", time.Now().UTC().Format(time.RFC3339), oneLine(fmt.Sprintf(format, args...)))
	}
}

// follow notes an agent's steps and questions as they come, until stop is called.
func (l *runLog) follow(fleet *client.Fleet, job string) (stop func()) {
	if l == nil {
		return func() {}
	}
	stop, _ = fleet.Events.Listen(job, func(e tasks.Event) { // the trail has them too
		if e.Action != "" || e.Type == tasks.EventAsk {
			l.line("%s task=%s url=%s %s: %s", e.Type, e.Task, e.URL, e.Action, e.Message)
		}
	})
	return stop
}

func (l *runLog) result(ctx context.Context, fleet *client.Fleet, r *tasks.Result) error {
	if l == nil {
		return nil
	}
	cause := ""
	if r.Error != nil {
		cause = fmt.Sprintf("%s: %s", r.Error.Code, r.Error.Message)
	}
	l.line("%s task=%s url=%s tier=%s ms=%d %s", r.Status, r.Task, r.URL, r.Tier, r.DurationMS, cause)
	if len(r.Steps) == 0 && !r.Committed {
		return nil
	}
	steps, err := fleet.Traces.List(ctx, r.Job, r.Task)
	say(l.file, "%s", trail.New(r.Job, steps, []*tasks.Result{r}).Text())
	return err
}

func (l *runLog) close() {
	if l != nil {
		_ = l.file.Close()
	}
}
