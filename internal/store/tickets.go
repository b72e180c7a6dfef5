package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// Release puts tickets on TRAWL_READY. It is never retried, since that could
// release one twice: after an error, Outstanding tells which were stored.
func (ts *Tickets) Release(ctx context.Context, tickets []message.Ticket) error {
	acks := make([]jetstream.PubAckFuture, len(tickets))
	for i, t := range tickets {
		// The blob of a large ticket is named as a step's is, and so expires with its job.
		msg, err := ts.conn.Pack(ctx, streams.TopicStep.Subject(t.Job, t.ID), t)
		if err == nil {
			msg.Subject = ticketSubject(&t)
			acks[i], err = ts.conn.JetStream.PublishMsgAsync(msg)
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

func ticketSubject(t *message.Ticket) string {
	subject := streams.TopicReady.Subject(string(t.Tries.RoleFor(t.Need)), t.Job, t.ID, strconv.Itoa(t.Stage))
	if t.Shard == 0 {
		return subject
	}
	return subject + "." + strconv.Itoa(t.Shard)
}

// Outstanding returns a shard's tickets that are waiting for a worker or held by one.
func (ts *Tickets) Outstanding(ctx context.Context, shard int) (map[message.TicketID]bool, error) {
	subjects, err := ts.conn.Subjects(ctx, streams.ReadyStream, streams.TopicReady.Subject(">"))
	ids := make(map[message.TicketID]bool, len(subjects))
	for _, subject := range subjects {
		_, tokens := streams.SplitSubject(subject)
		if own, _ := strconv.Atoi(tokens[4]); own != shard {
			continue
		}
		stage, _ := strconv.Atoi(tokens[3]) // a stray subject matches no task anyway
		ids[message.TicketID{Job: tokens[1], Task: tokens[2], Stage: stage}] = true
	}
	return ids, err
}

// Recall takes back the tickets of a halted job that no worker has been given.
// A worker that gets one meanwhile sees the halt, and does not start it, so the
// halt must be older than worker.HaltSpread.
func (ts *Tickets) Recall(ctx context.Context, job string) error {
	for _, role := range message.Roles() {
		if err := ts.conn.Do(ctx, func() error { return ts.recall(ctx, role, job) }); err != nil {
			return err
		}
	}
	return nil
}

func (ts *Tickets) recall(ctx context.Context, role message.Role, job string) error {
	info, err := ts.consumerInfo(ctx, role)
	if err != nil {
		return err
	}
	ofJob := jetstream.WithGetMsgSubject(streams.TopicReady.Subject(string(role), job, ">"))
	for seq := info.Delivered.Stream; ; {
		msg, err := ts.conn.Ready.GetMsg(ctx, seq+1, ofJob)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		seq = msg.Sequence
		// This one fails if a worker has dropped the ticket first.
		if err := ts.conn.Ready.DeleteMsg(ctx, seq); err != nil && !errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
			return err
		}
	}
}

// AwaitLoad is [Tickets.Load] for a caller that sits out an outage.
func (ts *Tickets) AwaitLoad(ctx context.Context, role message.Role) (Load, error) {
	return streams.Find(ctx, ts.conn, func() (Load, error) { return ts.Load(ctx, role) })
}

func (ts *Tickets) consumerInfo(ctx context.Context, role message.Role) (*jetstream.ConsumerInfo, error) {
	consumer, err := ts.conn.JetStream.Consumer(ctx, streams.ReadyStream, string(role))
	if err != nil {
		return nil, err
	}
	return consumer.CachedInfo(), nil
}

// A Delivery is a ticket as the queue has given it to a worker.
type Delivery struct {
	message.Ticket
	Released time.Time
	Count    uint64 // how often the ticket has been delivered, this time included

	msg jetstream.Msg
}

// Next asks for one ticket, since prefetching would let a slow worker hoard them.
// It returns nil if none comes within a few seconds, or if ctx ends.
func (ts *Tickets) Next(ctx context.Context, role message.Role) *Delivery {
	var msg jetstream.Msg
	_ = ts.conn.Do(ctx, func() (err error) { // it fails only when ctx ends
		ctx, cancel := context.WithTimeout(ctx, streams.PullWait)
		defer cancel()
		msg, err = ts.conn.Consumers[role].Next(jetstream.FetchContext(ctx))
		isEmpty := errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)
		if isEmpty && ts.conn.Connected() {
			return nil
		}
		return err
	})
	if msg == nil {
		return nil
	}
	d := &Delivery{msg: msg}
	meta, err := msg.Metadata()
	if err == nil {
		err = ts.conn.Unpack(ctx, msg.Headers(), msg.Data(), &d.Ticket)
	}
	if err != nil {
		ts.conn.Logger.WarnContext(ctx, "dropped an unreadable ticket", "subject", msg.Subject(), "error", err)
		_ = msg.Term()
		return nil
	}
	d.Released, d.Count = meta.Timestamp, meta.NumDelivered
	return d
}

// Ack takes the ticket off the queue. If the ack is lost, the ticket is delivered again and found to be done.
func (d *Delivery) Ack() { _ = d.msg.Ack() }

// Nak has the ticket delivered again after a delay. If the nak is lost, that takes [Tickets.AckWait].
func (d *Delivery) Nak(delay time.Duration) { _ = d.msg.NakWithDelay(delay) }

// KeepAlive keeps the ticket from being delivered to another worker for [Tickets.AckWait] more.
func (d *Delivery) KeepAlive() { _ = d.msg.InProgress() }

// AckWait returns how long a silent worker keeps a ticket.
func (ts *Tickets) AckWait(role message.Role) time.Duration {
	return ts.conn.Consumers[role].CachedInfo().Config.AckWait
}

// A Load is the state of one role's consumer.
type Load struct {
	Waiting int // tickets that no worker has taken
	Running int
	Idle    int // slots that are asking for a ticket
}

// Slots returns about how many tasks the fleet's workers of the role can run at
// once. They need not announce it: each slot either holds a ticket or is pulling one.
func (l Load) Slots() int { return l.Idle + l.Running }

// Load asks once for the load on a role.
func (ts *Tickets) Load(ctx context.Context, role message.Role) (Load, error) {
	if err := ts.conn.CheckConnected(); err != nil {
		return Load{}, err
	}
	info, err := ts.consumerInfo(ctx, role)
	if err != nil {
		return Load{}, fmt.Errorf("ask for the %s consumer: %w", role, err)
	}
	return Load{int(info.NumPending), info.NumAckPending, info.NumWaiting}, nil
}
