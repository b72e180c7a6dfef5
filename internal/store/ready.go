package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A Role is a kind of worker. Each has a consumer of its name on TRAWL_READY.
type Role string

// The roles.
const (
	Mapper      Role = "mapper"
	AgentWorker Role = "agent-worker"
)

// Roles lists the roles.
func Roles() []Role { return []Role{Mapper, AgentWorker} }

// A Need is what a task requires next.
type Need string

// The needs, cheapest first.
const (
	NeedListing Need = "listing" // a result for a page that is not fetched
	NeedSitemap Need = "sitemap" // the links in a sitemap, and no result
	NeedFetch   Need = "fetch"
	NeedReading Need = "reading" // of a page that came from another URL, unless the job has that already
	NeedModel   Need = "model"
	NeedBrowser Need = "browser"
)

// Role returns the role that meets the need.
func (n Need) Role() Role {
	if n == NeedModel || n == NeedBrowser {
		return AgentWorker
	}
	return Mapper
}

// takesPage reports whether a page comes with a hand-off to this need.
func (n Need) takesPage() bool { return n == NeedReading || n.Role() == AgentWorker }

// A Ticket releases one stage of a task to a worker.
type Ticket struct {
	Task
	Stage int  `json:"stage"` // how often the task has been handed on or put off
	Need  Need `json:"need"`
	// Receipt is its job's. An id may be used again once its job has expired.
	Receipt uint64 `json:"receipt"`
	// Position is the task's among those of its job, in the order that they were made.
	Position int `json:"position,omitempty"`
	// Tries is passed on to the next stage as the handler leaves it.
	Tries Tries `json:"tries,omitzero"`
	Reread
	// Host is what the whole fleet has learned, in this job, of the host of the task's Target.
	Host Host `json:"host,omitzero"`
}

// A Reread says why a task reads a page that its job has read already. It is empty for any other task.
type Reread struct {
	// Audits is the recipe whose last stretch the page stands for. Such a task has no result.
	Audits string `json:"audits,omitempty"`
	// PageOf is the task whose kept page that audit reads. Without it, the page is fetched again.
	PageOf string `json:"page_of,omitempty"`
	// Corrects is the task whose result this one's replaces.
	Corrects string `json:"corrects,omitempty"`
	// ModelOnly is set if no recipe may read the page, since two have been in doubt on it.
	ModelOnly bool `json:"model_only,omitempty"`
}

// IsReread reports whether the task reads its page again.
func (r Reread) IsReread() bool { return r != Reread{} }

// A Host is how a host has treated a job. A worker may be new to both.
type Host struct {
	// GoodPage is the URL of the last page that it has served, if any.
	GoodPage string `json:"good_page,omitempty"`
	// DownFor is how long it has been down, if it is.
	DownFor time.Duration `json:"down_for,omitempty"`
}

func (t *Ticket) isOf(record *JobRecord) bool { return record != nil && record.Receipt == t.Receipt }

// A TicketID identifies a ticket.
type TicketID struct {
	Job, Task string
	Stage     int
}

// Release puts tickets on TRAWL_READY. It is never retried, since that could
// release one twice: after an error, Outstanding tells which were stored.
func (q *Queue) Release(ctx context.Context, tickets []Ticket) error {
	acks := make([]jetstream.PubAckFuture, len(tickets))
	for i, t := range tickets {
		data, err := marshal(t)
		if err == nil {
			acks[i], err = q.js.PublishAsync(topicReady.subject(string(t.Need.Role()), t.Job, t.ID, strconv.Itoa(t.Stage)), data)
		}
		if err != nil {
			return fmt.Errorf("release: %w", err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return fmt.Errorf("release: %w", err)
		case <-ctx.Done():
			return fmt.Errorf("release: %w", context.Cause(ctx))
		}
	}
	return nil
}

// Outstanding returns the tickets that are waiting for a worker or held by one.
func (q *Queue) Outstanding(ctx context.Context) (map[TicketID]bool, error) {
	subjects, err := q.subjects(ctx, readyStream, topicReady.subject(">"))
	ids := make(map[TicketID]bool, len(subjects))
	for _, subject := range subjects {
		_, tokens := splitSubject(subject)
		stage, _ := strconv.Atoi(tokens[3]) // a stray subject matches no task anyway
		ids[TicketID{tokens[1], tokens[2], stage}] = true
	}
	return ids, err
}

// Recall takes back the tickets of a halted job that no worker has been given.
// A worker that gets one meanwhile sees the halt, and does not start it, so the
// halt must be older than [HaltSpread].
func (q *Queue) Recall(ctx context.Context, job string) error {
	for _, role := range Roles() {
		if err := q.do(ctx, func() error { return q.recall(ctx, role, job) }); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) recall(ctx context.Context, role Role, job string) error {
	info, err := q.consumerInfo(ctx, role)
	if err != nil {
		return err
	}
	ofJob := jetstream.WithGetMsgSubject(topicReady.subject(string(role), job, ">"))
	for seq := info.Delivered.Stream; ; {
		msg, err := q.ready.GetMsg(ctx, seq+1, ofJob)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		seq = msg.Sequence
		// This one fails if a worker has dropped the ticket first.
		if err := q.ready.DeleteMsg(ctx, seq); err != nil && !errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
			return err
		}
	}
}

// Slots returns about how many tasks the fleet's workers of a role can run at
// once. They need not announce it: each slot either holds a ticket or is pulling one.
func (q *Queue) Slots(ctx context.Context, role Role) (slots int, err error) {
	err = q.do(ctx, func() error {
		info, err := q.consumerInfo(ctx, role)
		if err == nil {
			slots = info.NumWaiting + info.NumAckPending
		}
		return err
	})
	return slots, err
}

func (q *Queue) consumerInfo(ctx context.Context, role Role) (*jetstream.ConsumerInfo, error) {
	consumer, err := q.js.Consumer(ctx, readyStream, string(role))
	if err != nil {
		return nil, err
	}
	return consumer.CachedInfo(), nil
}
