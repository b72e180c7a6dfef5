package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Keys of what must not be done twice.
const (
	keyIntent = "intent." // + job.task
	keyLogin  = "login."  // + job.site
)

// An Intent is the last sensitive action that a task has begun.
type Intent struct {
	Attempt string    `json:"attempt"`
	Action  string    `json:"action"`
	Time    time.Time `json:"time"`
}

func intentKey(t *message.Ticket) string { return keyIntent + t.Job + "." + t.ID }

// Err returns the error that ends a task whose worker was lost after this intent.
func (i *Intent) Err() error {
	return tasks.Errorf(tasks.CodeOutcomeUnknown, "at %s a worker began to %.800s, and was lost before it could tell how that went; "+
		"it is not done again, so look at the site, and at `trawl trace`", i.Time.Format(time.RFC3339), i.Action)
}

// Of returns what an earlier worker has begun of a task, or nil.
func (in *Intents) Of(ctx context.Context, t *message.Ticket) (*Intent, error) {
	if t.Need.Role() != message.AgentWorker {
		return nil, nil
	}
	earlier, _, err := streams.Load[*Intent](ctx, in.conn, intentKey(t))
	return earlier, err
}

// Put records that one attempt at a task is about to do an action. It fails if another attempt has begun one.
func (in *Intents) Put(ctx context.Context, t *message.Ticket, attempt, action string) error {
	return streams.Update(ctx, in.conn, intentKey(t), func(i *Intent) error {
		if i.Attempt != "" && i.Attempt != attempt {
			return i.Err()
		}
		*i = Intent{attempt, action, time.Now().UTC()}
		return nil
	})
}

// A loginRecord is how a job's password has fared at a site.
type loginRecord struct {
	Task     string    `json:"task"` // that sent it
	Time     time.Time `json:"time"`
	Accepted *bool     `json:"accepted,omitempty"` // nil until that is known
}

func loginKey(t *message.Ticket, site string) string {
	return fmt.Sprintf("%s%s.%.8x", keyLogin, t.Job, sha256.Sum256([]byte(site)))
}

// loginTimeout is how long a task waits to hear how another's login has gone.
const loginTimeout = 5 * time.Minute

var errLoginUnderWay = errors.New("another task is signing in")

// BeginLogin records that a ticket's task is about to send its job's password to a site. It waits
// while another task is trying that, and fails if the password was rejected or its outcome is unknown.
func (in *Intents) BeginLogin(ctx context.Context, t *message.Ticket, site string) error {
	defer stopwatch.Pause(ctx)()
	began := time.Now().UTC()
	for {
		err := streams.Update(ctx, in.conn, loginKey(t, site), func(l *loginRecord) error {
			switch {
			case l.Task == "":
				*l = loginRecord{Task: t.ID, Time: began}
			case l.Task == t.ID && l.Time.Equal(began): // a write of ours whose receipt was lost
			case l.Accepted == nil && l.Task != t.ID && time.Since(l.Time) < loginTimeout:
				return errLoginUnderWay
			case l.Accepted == nil:
				return tasks.Errorf(tasks.CodeOutcomeUnknown,
					"a worker sent the password to %s, and was lost before it could tell whether that was right; "+
						"another try could lock the account, so check the password and run a new job", site)
			case !*l.Accepted:
				return tasks.Errorf(tasks.CodeLoginRejected, "%s has rejected this job's login before; "+
					"another try could lock the account, so check the password and run a new job", site)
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

// EndLogin records whether a site has taken the password of a ticket's job.
func (in *Intents) EndLogin(ctx context.Context, t *message.Ticket, site string, accepted bool) error {
	return in.conn.Put(ctx, loginKey(t, site), loginRecord{t.ID, time.Now().UTC(), &accepted})
}
