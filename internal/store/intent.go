package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Keys of what must not be done twice.
const (
	keyIntent = "intent." // + job.task
	keyLogin  = "login."  // + job.site
)

// An intent is the last sensitive action that a task has begun.
type intent struct {
	Attempt string    `json:"attempt"`
	Action  string    `json:"action"`
	Time    time.Time `json:"time"`
}

// attemptID tells this worker's turn at the task from any other's, and sorts by time.
func (w *Work) attemptID() string {
	w.named.Do(func() { w.attempt = time.Now().UTC().Format("20060102T150405") + "-" + rand.Text()[:6] })
	return w.attempt
}

func intentKey(t *Ticket) string { return keyIntent + t.Job + "." + t.ID }

func (i *intent) err() error {
	return tasks.Errorf(tasks.CodeOutcomeUnknown, "at %s a worker began to %.800s, and was lost before it could tell how that went; "+
		"it is not done again, so look at the site, and at `trawl trace`", i.Time.Format(time.RFC3339), i.Action)
}

// intentOf returns what an earlier worker has begun of a task, or nil.
func (q *Queue) intentOf(ctx context.Context, t *Ticket) (*intent, error) {
	if t.Need.Role() != AgentWorker {
		return nil, nil
	}
	earlier, _, err := load[*intent](ctx, q, intentKey(t))
	return earlier, err
}

// Commit records that the task is about to do what must not be done twice. From
// then on no other worker runs it. It fails if another has got there first.
func (w *Work) Commit(ctx context.Context, action string) error {
	err := update(ctx, w.q, intentKey(&w.Ticket), func(i *intent) error {
		if i.Attempt != "" && i.Attempt != w.attemptID() {
			return i.err()
		}
		*i = intent{w.attemptID(), action, time.Now().UTC()}
		return nil
	})
	if err != nil {
		return err
	}
	w.committed.Store(true)
	// A worker that was frozen may wake to a task that another has ended.
	result, err := w.q.last(ctx, topicOut.subject(w.Job, w.ID))
	if result != nil {
		return errors.New("the task has ended elsewhere")
	}
	return err
}

// Committed reports whether Commit has succeeded. Such a task cannot be put off or run again.
func (w *Work) Committed() bool { return w.committed.Load() }

// A loginRecord is how a job's password has fared at a site.
type loginRecord struct {
	Task     string    `json:"task"` // that sent it
	Time     time.Time `json:"time"`
	Accepted *bool     `json:"accepted,omitempty"` // nil until that is known
}

func (w *Work) loginKey(site string) string {
	return fmt.Sprintf("%s%s.%.8x", keyLogin, w.Job, sha256.Sum256([]byte(site)))
}

// loginPatience is how long a task waits to hear how another's login has gone.
const loginPatience = 5 * time.Minute

var errLoginUnderWay = errors.New("another task is signing in")

// BeginLogin records that the task is about to send the job's password to a site.
// One task tries it first, and the others wait, so that a wrong one is sent once.
func (w *Work) BeginLogin(ctx context.Context, site string) error {
	defer stopwatch.Pause(ctx)()
	began := time.Now().UTC()
	for {
		err := update(ctx, w.q, w.loginKey(site), func(l *loginRecord) error {
			switch {
			case l.Task == "":
				*l = loginRecord{Task: w.ID, Time: began}
			case l.Task == w.ID && l.Time.Equal(began): // a write of ours whose receipt was lost
			case l.Accepted == nil && l.Task != w.ID && time.Since(l.Time) < loginPatience:
				return errLoginUnderWay
			case l.Accepted == nil:
				return tasks.Errorf(tasks.CodeOutcomeUnknown, "a worker sent the password to %s, and was lost before it could tell whether that was right; "+
					"another try could lock the account, so check the password and run a new job", site)
			case !*l.Accepted:
				return tasks.Errorf(tasks.CodeLoginRejected, "%s has rejected this job's login before; another try could lock the account, so check the password and run a new job", site)
			}
			return nil
		})
		if !errors.Is(err, errLoginUnderWay) {
			return err
		}
		if err := stopwatch.Sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

// EndLogin records whether a site has taken the password.
func (w *Work) EndLogin(ctx context.Context, site string, accepted bool) error {
	return w.q.put(ctx, w.loginKey(site), loginRecord{w.ID, time.Now().UTC(), &accepted})
}
