package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const keyAsk = "ask." // + job.task

// A receipt is the reply to an answer.
type receipt struct {
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

// A Question is an ask that waits in the inbox. It must be withdrawn.
type Question struct {
	store   *Store
	ask     *tasks.Ask
	sub     *nats.Subscription
	answers chan *nats.Msg
}

func askKey(ask *tasks.Ask) string { return keyAsk + ask.Job + "." + ask.Task }

// A storedAsk is an ask in the inbox, with the place in a shard's log after which its task's result will be.
type storedAsk struct {
	tasks.Ask
	Shard  int    `json:"shard,omitempty"`
	Cursor uint64 `json:"cursor,omitempty"`
}

// Post puts the ask of a ticket's task in the inbox, and listens for its answer.
func (a *Asks) Post(ctx context.Context, t *message.Ticket, ask *tasks.Ask) (*Question, error) {
	answers := make(chan *nats.Msg, 16)
	sub, err := a.conn.NATS.ChanSubscribe(tasks.AnswerSubject(ask.Job, ask.Task), answers)
	if err != nil {
		return nil, fmt.Errorf("listen for an answer: %w", err)
	}
	question := &Question{a.store, ask, sub, answers}
	stored := storedAsk{*ask, t.Shard, t.Cursor}
	stored.Screenshot = nil
	stored.ScreenshotObject, err = a.store.Files.putPicture(ctx, ask.Job, ask.Task, ask.Screenshot)
	if err == nil {
		err = a.conn.Put(ctx, askKey(ask), stored)
	}
	if err != nil {
		question.Withdraw(ctx)
		return nil, err
	}
	return question, nil
}

// Wait returns the answer, or nil if none comes within timeout.
func (q *Question) Wait(ctx context.Context, timeout time.Duration) (*tasks.Answer, error) {
	expiry := time.After(timeout)
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-expiry:
			return nil, nil
		case msg := <-q.answers:
			// A consumer can be made to deliver here by a user who may not answer. What it delivers keeps its own subject.
			if msg.Subject != q.sub.Subject {
				continue
			}
			answer, refusal := answerIn(q.ask, msg)
			if refusal != nil {
				respond(msg, refusal)
				continue
			}
			q.unlist(ctx) // first, so that whoever has answered does not find the question again
			respond(msg, nil)
			return answer, nil
		}
	}
}

// Withdraw takes the question out of the inbox. If that fails, it leaves when it expires.
func (q *Question) Withdraw(ctx context.Context) {
	q.unlist(ctx)
	_ = q.sub.Unsubscribe()
	for len(q.answers) > 0 {
		respond(<-q.answers, errors.New("the question has been answered, or has expired"))
	}
}

func (q *Question) unlist(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = q.store.Conn.State.Delete(ctx, askKey(q.ask))
}

// answerIn returns the answer in msg, or why that is none to this ask.
func answerIn(ask *tasks.Ask, msg *nats.Msg) (*tasks.Answer, error) {
	answer := &tasks.Answer{}
	err := errors.New(`an answer is JSON like {"id":"…","approve":true} or {"id":"…","text":"123456"}`)
	if textfile.DecodeStrict(msg.Data, answer) == nil {
		err = ask.Check(answer)
	}
	if time.Now().After(ask.Expires) { // as it is for a worker that was frozen
		err = errors.New("the question has expired")
	}
	answer.By = msg.Header.Get(tasks.HeaderAnsweredBy)
	return answer, err
}

func respond(msg *nats.Msg, refusal error) {
	reply := receipt{OK: refusal == nil}
	if refusal != nil {
		reply.Error = refusal.Error()
	}
	data, _ := shape.Marshal(reply) // a bool and a string
	_ = msg.Respond(data)           // a plain publish has nobody to tell
}

// List returns the questions that wait for a person, those that expire first
// first, without their screenshots. job may be "*".
func (a *Asks) List(ctx context.Context, job string) (asks []*tasks.Ask, err error) {
	all, err := streams.LoadAll[storedAsk](ctx, a.conn, keyAsk+job+".")
	for _, ask := range all {
		// A worker that dies leaves its question behind.
		log := a.store.logIn(ask.Job, &message.Layout{}, ask.Shard)
		result, err := log.lastSince(ctx, streams.TopicOut.Subject(ask.Job, ask.Task), ask.Cursor)
		if err != nil {
			return nil, err
		}
		if result == nil && time.Now().Before(ask.Expires) {
			asks = append(asks, &ask.Ask)
		}
	}
	slices.SortFunc(asks, func(a, b *tasks.Ask) int { return cmp.Or(a.Expires.Compare(b.Expires), cmp.Compare(a.ID, b.ID)) })
	return asks, err
}

// Watch is [streams.Watch] for the questions of a job. Some may have expired.
func (a *Asks) Watch(ctx context.Context, job string, out chan<- map[string]*tasks.Ask) error {
	return streams.Watch(ctx, a.conn, keyAsk+job+".", out)
}

// Answer gives a waiting task its answer, and returns once the task has taken it.
func (a *Asks) Answer(ctx context.Context, ask *tasks.Ask, answer tasks.Answer) error {
	answer.ID = ask.ID
	if err := ask.Check(&answer); err != nil {
		return err
	}
	data, err := shape.Marshal(answer)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request := nats.NewMsg(tasks.AnswerSubject(ask.Job, ask.Task))
	request.Data = data
	request.Header.Set(tasks.HeaderAnsweredBy, cmp.Or(answer.By, a.conn.Identity()))
	msg, err := a.conn.Request(ctx, request)
	var reply receipt
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return errors.New("the task is no longer waiting; if its worker has died, the next one will ask again")
	case errors.Is(err, streams.ErrNotPermitted):
		return fmt.Errorf("%w; answer as an approver", err)
	case err != nil:
		return fmt.Errorf("the worker did not say whether it took the answer: %w", err)
	case json.Unmarshal(msg.Data, &reply) != nil || !reply.OK:
		return errors.New(cmp.Or(reply.Error, "the worker's reply cannot be read"))
	}
	return nil
}
