// Package webhook owns sending a job's results, questions and summary to a URL, as Standard Webhooks has it.
package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/trawlfleet/trawl/internal/output/dataset"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// answerTimeout is how long a receiver has for one message.
	answerTimeout = 30 * time.Second
	// A receiver that limits its rate is waited for on the spot, this often and this long at a time.
	maxPauses, maxPause = 3, 5 * time.Second
	// maxAnswerBytes is how much of an answer is read, so that its connection can be used again.
	maxAnswerBytes = 64 << 10
)

// Config describes a webhook.
type Config struct {
	// Delivery is the same for every attempt at a delivery, and makes its messages' ids its own.
	Delivery string
	Job      *tasks.Job
	To       tasks.Destination
	// URL and Key have the values of their secrets. Without a Key, messages are not signed.
	URL, Key string
	// Headers has the values of its secrets too.
	Headers map[string]string
	// State is that of the last Flush, or nil at the start.
	State json.RawMessage
	// Client must follow no redirect.
	Client *http.Client
}

// A Sink sends one message at a time, so they arrive in order. It is a [sink.Asker].
type Sink struct {
	cfg     Config
	records *dataset.Reader
	format  format
	held    int // the results whose Write has failed
}

// An event is what one message tells. One of result, ask and summary is set, unless it is the start.
type event struct {
	id   string
	kind string // a value of on
	time time.Time

	result  *tasks.Result
	records []dataset.Record // those of the result that pass where
	ask     *tasks.Ask
	summary *tasks.Summary
}

// New returns a Sink, and connects to nothing. Its error is a refusal.
func New(cfg Config) (_ *Sink, err error) {
	s := &Sink{cfg: cfg}
	switch {
	case cfg.To.Format == tasks.WebhookFirecrawl: // which chooses among these by its own names
		s.cfg.To.On = []string{onStart, tasks.OnResult, tasks.OnSummary}
	case cfg.To.On == nil:
		s.cfg.To.On = []string{tasks.OnSummary}
	}
	s.format, err = formatFor(cfg)
	if err != nil {
		return nil, err
	}
	s.records, err = dataset.NewReader(cfg.Job, cfg.To.Where, cfg.To.Key)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Sink) wants(kind string) bool { return slices.Contains(s.cfg.To.On, kind) }

// Write sends a message for each entry of on that the result answers to.
func (s *Sink) Write(ctx context.Context, r *tasks.Result) error {
	err := s.write(ctx, r)
	if err != nil {
		s.held++
	}
	return err
}

// start sends the message that comes before all others, unless there is none or it has been sent.
func (s *Sink) start(ctx context.Context) error {
	if !s.wants(onStart) || s.cfg.State != nil {
		return nil
	}
	err := s.send(ctx, event{id: s.idOf(onStart, ""), kind: onStart})
	if err == nil {
		s.cfg.State = json.RawMessage(`{"started":true}`)
	}
	return err
}

func (s *Sink) write(ctx context.Context, r *tasks.Result) error {
	if err := s.start(ctx); err != nil {
		return err
	}
	kinds := slices.DeleteFunc([]string{tasks.OnResult, string(r.Change)}, func(kind string) bool { return !s.wants(kind) })
	if len(kinds) == 0 {
		return nil
	}
	narrowed, err := s.records.Narrow(r)
	if narrowed == nil {
		return err
	}
	records, err := s.records.Records(r)
	if s.cfg.To.Where != "" && !slices.ContainsFunc(records, hasChanged) { // what has changed in a list does not pass
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == tasks.OnChanged })
	}
	for i := 0; i < len(kinds) && err == nil; i++ {
		err = s.send(ctx, event{id: s.idOf(kinds[i], r.Task), kind: kinds[i], time: r.FetchedAt, result: narrowed, records: records})
	}
	return err
}

func hasChanged(record dataset.Record) bool { return record.Change != tasks.ChangeSame }

// Flush has nothing to do, since Write waits for the receiver.
func (s *Sink) Flush(context.Context) (sink.Progress, error) {
	return sink.Progress{Held: s.held, State: s.cfg.State}, nil
}

// Ask sends a question.
func (s *Sink) Ask(ctx context.Context, ask *tasks.Ask) error {
	if !s.wants(tasks.OnAsk) {
		return nil
	}
	return s.send(ctx, event{id: s.idOf(tasks.OnAsk, ask.ID), kind: tasks.OnAsk, time: time.Now(), ask: ask})
}

// Finish sends the summary of a job that has ended.
func (s *Sink) Finish(ctx context.Context, summary *tasks.Summary) error {
	if !s.wants(tasks.OnSummary) || summary == nil || summary.Status == tasks.StatusRunning {
		return nil
	}
	if err := s.start(ctx); err != nil {
		return err
	}
	ended := summary.Submitted.Add(time.Duration(summary.DurationMS) * time.Millisecond)
	return s.send(ctx, event{id: s.idOf(tasks.OnSummary, ""), kind: tasks.OnSummary, time: ended, summary: summary})
}

// Close ends the connections.
func (s *Sink) Close() { s.cfg.Client.CloseIdleConnections() }

func (s *Sink) idOf(kind, subject string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", s.cfg.Delivery, kind, subject))
	return fmt.Sprintf("msg_%x", sum[:16])
}

func (s *Sink) send(ctx context.Context, e event) error {
	body, err := s.format.encode(e)
	if body == nil || err != nil {
		return err
	}
	for pauses := 0; ; pauses++ {
		err := s.post(ctx, e.id, body)
		busy, isBusy := errors.AsType[*busyError](err)
		if !isBusy || busy.status != http.StatusTooManyRequests || busy.wait > maxPause || pauses == maxPauses {
			return err
		}
		select {
		case <-time.After(max(busy.wait, time.Second)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *Sink) post(ctx context.Context, id string, body []byte) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("it has not answered within %v", answerTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.cfg.URL, bytes.NewReader(body))
	if err != nil {
		return sink.Refusef("its URL is not well-formed once its secrets are filled in")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Trawl")
	for name, value := range s.cfg.Headers {
		request.Header.Set(name, value)
	}
	// This lets net/http send the message again if the receiver has just closed an idle connection.
	request.Header.Set("Idempotency-Key", id)
	if err := s.format.sign(request.Header, id, body); err != nil {
		return err
	}
	answer, err := s.cfg.Client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL, whose path may be a credential
	}
	defer answer.Body.Close()
	_, _ = io.CopyN(io.Discard, answer.Body, maxAnswerBytes) // the status has told all
	return checkAnswer(answer)
}

// checkAnswer does not quote the body, in which a server may repeat the URL.
func checkAnswer(answer *http.Response) error {
	switch status := answer.StatusCode; {
	case status >= 200 && status < 300:
		return nil
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooEarly,
		status == http.StatusTooManyRequests:
		return &busyError{status, waitIn(answer.Header.Get("Retry-After"))}
	default:
		return sink.Refusef("it answered %d %s", status, http.StatusText(status))
	}
}

// waitIn reads a Retry-After header. It returns 0 for one that is missing or makes no sense.
func waitIn(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if until, err := http.ParseTime(header); err == nil {
		return max(time.Until(until), 0)
	}
	return 0
}

// A busyError is an answer that may be different next time.
type busyError struct {
	status int
	wait   time.Duration
}

func (e *busyError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.status, http.StatusText(e.status))
}

// RetryAfter returns how long the receiver has asked to be left alone, or 0.
func (e *busyError) RetryAfter() time.Duration { return e.wait }
