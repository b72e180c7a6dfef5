package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os/user"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	keyAsk = "ask." // + job.task
	// asideInterval is how often a waiting task says so again, for a dispatcher that has taken over.
	asideInterval = 15 * time.Second
)

// A receipt is the reply to an answer.
type receipt struct {
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

// Ask stores a question for a person, and waits for the answer for up to
// patience. It returns nil if there is none by then. The wait does not count
// against the task's time. stepAside is called if the task has given up its slot.
func (w *Work) Ask(ctx context.Context, ask *tasks.Ask, patience time.Duration, stepAside func()) (_ *tasks.Answer, err error) {
	defer stopwatch.Pause(ctx)()
	ask.ID, ask.Job, ask.Task, ask.Expires = strings.ToLower(rand.Text()[:10]), w.Job, w.ID, time.Now().Add(patience).UTC()
	answers := make(chan *nats.Msg, 16)
	sub, err := w.q.conn.ChanSubscribe(tasks.AnswerSubject(w.Job, w.ID), answers)
	if err != nil {
		return nil, fmt.Errorf("listen for an answer: %w", err)
	}
	defer func() {
		for _ = sub.Unsubscribe(); len(answers) > 0; { // whoever came second is told so
			respond(<-answers, errors.New("the question has been answered, or has expired"))
		}
	}()
	defer w.withdraw(ctx)
	if err := w.post(ctx, *ask); err != nil {
		return nil, err
	}

	expiry, again := time.NewTimer(time.Until(ask.Expires)), time.NewTicker(asideInterval)
	defer expiry.Stop()
	defer again.Stop()
	for {
		if err := w.StepAside(ctx, stepAside); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-expiry.C:
			return nil, nil
		case <-again.C:
		case msg := <-answers:
			// A consumer can be made to deliver here by a user who may not answer. What it delivers keeps its own subject.
			if msg.Subject != sub.Subject {
				continue
			}
			if answer := accept(ask, msg); answer != nil {
				return answer, nil
			}
		}
	}
}

// StepAside gives up the task's slot and its place in its domain's window, if the
// worker has room for one more that waits, and then calls also. Repeat it during a long wait.
func (w *Work) StepAside(ctx context.Context, also func()) error {
	if !w.server.stepAside(w) {
		return nil
	}
	also()
	_, err := w.q.write(ctx, w.stepSubject(), Step{Aside: true})
	return err
}

func (w *Work) askKey() string { return keyAsk + w.Job + "." + w.ID }

func (w *Work) post(ctx context.Context, ask tasks.Ask) (err error) {
	if ask.ScreenshotObject, err = w.keepPicture(ctx, ask.Screenshot); err != nil {
		return err
	}
	ask.Screenshot = nil
	if err := w.q.put(ctx, w.askKey(), ask); err != nil {
		return err
	}
	w.Emit(tasks.Event{Type: tasks.EventAsk, URL: ask.URL, Ask: ask.ID, Action: ask.Action, Message: ask.Message})
	return nil
}

// withdraw takes the question out of the inbox. If that fails, it leaves when it expires.
func (w *Work) withdraw(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = w.q.state.Delete(ctx, w.askKey())
}

// accept returns the answer in msg, or nil if it is none to this ask. Either way it tells the sender.
func accept(ask *tasks.Ask, msg *nats.Msg) *tasks.Answer {
	answer := &tasks.Answer{}
	decoder := json.NewDecoder(strings.NewReader(string(msg.Data)))
	decoder.DisallowUnknownFields()
	err := errors.New(`an answer is JSON like {"id":"…","approve":true} or {"id":"…","text":"123456"}`)
	if decoder.Decode(answer) == nil {
		err = ask.Check(answer)
	}
	if time.Now().After(ask.Expires) { // as it is for a worker that was frozen
		err = errors.New("the question has expired")
	}
	if respond(msg, err); err != nil {
		return nil
	}
	answer.By = msg.Header.Get(tasks.HeaderAnsweredBy)
	return answer
}

func respond(msg *nats.Msg, refusal error) {
	reply := receipt{OK: refusal == nil}
	if refusal != nil {
		reply.Error = refusal.Error()
	}
	data, _ := marshal(reply) // a bool and a string
	_ = msg.Respond(data)     // a plain publish has nobody to tell
}

// stepAside gives w's slot to another task, unless too many have given up theirs.
// It reports whether w is without one. It does not take one again, so the cap
// counts it until it ends.
func (s *server) stepAside(w *Work) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !w.aside && s.aside < s.MaxWaiting {
		w.aside = true
		s.aside++
		s.openSlot()
	}
	return w.aside
}

// Asks returns the questions that wait for a person, those that expire first
// first, without their screenshots. job may be "*".
func (q *Queue) Asks(ctx context.Context, job string) (asks []*tasks.Ask, err error) {
	all, err := loadAll[tasks.Ask](ctx, q, keyAsk+job+".")
	for _, ask := range all {
		// A worker that dies leaves its question behind.
		result, err := q.last(ctx, topicOut.subject(ask.Job, ask.Task))
		if err != nil {
			return nil, err
		}
		if result == nil && time.Now().Before(ask.Expires) {
			asks = append(asks, ask)
		}
	}
	slices.SortFunc(asks, func(a, b *tasks.Ask) int { return cmp.Or(a.Expires.Compare(b.Expires), cmp.Compare(a.ID, b.ID)) })
	return asks, err
}

// whoAnswers names this process's system user, and its NATS user if it has one.
func (q *Queue) whoAnswers() string {
	var names []string
	if system, err := user.Current(); err == nil {
		names = append(names, system.Username)
	}
	natsUser := q.cfg.Access.User
	if u, err := url.Parse(q.cfg.URL); err == nil {
		if _, hasPassword := u.User.Password(); hasPassword { // a name alone is a token
			natsUser = u.User.Username()
		}
	}
	if natsUser != "" {
		names = append(names, "NATS user "+natsUser)
	}
	return strings.Join(names, ", ")
}

// Answer gives a waiting task its answer, and returns once the task has taken it.
func (q *Queue) Answer(ctx context.Context, ask *tasks.Ask, answer tasks.Answer) error {
	answer.ID = ask.ID
	data, err := marshal(answer)
	if err = cmp.Or(err, ask.Check(&answer)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request := nats.NewMsg(tasks.AnswerSubject(ask.Job, ask.Task))
	request.Data = data
	request.Header.Set(tasks.HeaderAnsweredBy, cmp.Or(answer.By, q.whoAnswers()))
	var msg *nats.Msg
	err = q.refusals.explain(func() (err error) {
		msg, err = q.conn.RequestMsgWithContext(ctx, request)
		return err
	})
	var reply receipt
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return errors.New("the task is no longer waiting; if its worker has died, the next one will ask again")
	case errors.Is(err, ErrNotPermitted):
		return fmt.Errorf("%w; answer as an approver", err)
	case err != nil:
		return fmt.Errorf("the worker did not say whether it took the answer: %w", err)
	case json.Unmarshal(msg.Data, &reply) != nil || !reply.OK:
		return errors.New(cmp.Or(reply.Error, "the worker's reply cannot be read"))
	}
	return nil
}
