package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// MaxLineBytes is the size of the largest message on a [Line].
	MaxLineBytes = 1000 << 10
	// LineSilence is how long either end of one waits for a sign of the other.
	LineSilence = 15 * time.Second
	// LineRedraw is the message that asks a task for its last screen again.
	LineRedraw = "redraw"

	lineBeat    = 2 * time.Second
	lineBacklog = 256

	// lineHeader marks a message that only says that its end is there, or is leaving.
	lineHeader        = "Trawl-Line"
	lineHere, lineBye = "here", "bye"
	// lineLate and lineStopped are a task's farewells if it does not go on.
	lineLate, lineStopped = "late", "stopped"
)

// Errors with which a [Line] ends.
var (
	ErrHungUp  = errors.New("the other end has hung up")
	ErrLate    = errors.New("ask_timeout has passed, and the task has failed")
	ErrStopped = errors.New("the task has been stopped")
	ErrSilent  = fmt.Errorf("the other end has been silent for %s", LineSilence)
)

// A Line joins a task and the person who has taken it over. It runs on core
// NATS, so nothing that it carries is stored.
type Line struct {
	store         *Store
	to            string
	sub           *nats.Subscription
	in            chan *nats.Msg
	stopHeartbeat func()
}

// openLine opens one end of a question's line. Each question has its own subjects,
// so that a viewer of an earlier question receives nothing of a later one. They have the seat too, so that nobody else can rejoin.
func (a *Asks) openLine(ctx context.Context, ask *tasks.Ask, seat, hear, tell string) (_ *Line, err error) {
	l := &Line{store: a.store, to: streams.TopicLive.Subject(tell, ask.Job, ask.ID+seat), in: make(chan *nats.Msg, lineBacklog)}
	l.sub, err = a.conn.NATS.ChanSubscribe(streams.TopicLive.Subject(hear, ask.Job, ask.ID+seat), l.in)
	if err != nil {
		return nil, fmt.Errorf("open the live view: %w", err)
	}
	l.stopHeartbeat = stopwatch.Every(ctx, lineBeat, func(context.Context) { l.signal(lineHere) })
	return l, nil
}

// TakeOver answers a question by taking its page over. The line brings screens, and takes inputs.
// seat is as in [tasks.Answer], and may be empty.
func (a *Asks) TakeOver(ctx context.Context, ask *tasks.Ask, seat string) (*Line, error) {
	l, err := a.openLine(ctx, ask, seat, "screen", "input")
	if err != nil {
		return nil, err
	}
	if err := a.Answer(ctx, ask, tasks.Answer{Live: true, Seat: seat}); err != nil {
		l.Leave() // without a word, since another person may be on it
		return nil, err
	}
	return l, nil
}

// Rejoin opens the line of a person who has taken a page over at a seat, and has left without hanging up.
// It needs only the ask's Job and ID. The error is [ErrHungUp] if the task no longer waits for them.
func (a *Asks) Rejoin(ctx context.Context, ask *tasks.Ask, seat string) (*Line, error) {
	l, err := a.openLine(ctx, ask, seat, "screen", "input")
	if err != nil {
		return nil, err
	}
	_ = l.Send([]byte(LineRedraw)) // or the task's heartbeat is heard
	select {
	case msg := <-l.in:
		if _, err = l.open(msg); err == nil {
			_ = l.Send([]byte(LineRedraw))
			return l, nil
		}
	case <-time.After(2 * lineBeat):
		err = ErrHungUp
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	l.Leave()
	return nil, err
}

// TaskLine opens a task's end of the line to the person who has taken its page over.
func (a *Asks) TaskLine(ctx context.Context, ask *tasks.Ask, seat string) (*Line, error) {
	return a.openLine(ctx, ask, seat, "input", "screen")
}

// Send sends a message, which may be lost.
func (l *Line) Send(data []byte) error { return l.store.Conn.NATS.Publish(l.to, data) }

// Receive waits for a message.
func (l *Line) Receive(ctx context.Context) ([]byte, error) {
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(LineSilence):
			return nil, ErrSilent
		case msg := <-l.in:
			if data, err := l.open(msg); data != nil || err != nil {
				return data, err
			}
		}
	}
}

// ReceiveLatest is Receive for messages of which each replaces the last, so that a slow reader stays up to date.
func (l *Line) ReceiveLatest(ctx context.Context) ([]byte, error) {
	latest, err := l.Receive(ctx)
	for err == nil && len(l.in) > 0 {
		var next []byte
		next, err = l.open(<-l.in)
		if next != nil {
			latest = next
		}
	}
	return latest, err
}

// open returns nil for a message that carries nothing.
func (l *Line) open(msg *nats.Msg) ([]byte, error) {
	switch signal := msg.Header.Get(lineHeader); {
	case msg.Subject != l.sub.Subject: // a consumer was made to deliver here, as in Question.Wait
	case signal == lineBye:
		return nil, ErrHungUp
	case signal == lineLate:
		return nil, ErrLate
	case signal == lineStopped:
		return nil, ErrStopped
	case signal == "":
		return msg.Data, nil
	}
	return nil, nil
}

// HangUp tells the other end, and closes the line.
func (l *Line) HangUp() {
	l.Leave()
	l.signal(lineBye)
}

// End is HangUp for a task. cause is the error of its context, which is nil if it goes on.
func (l *Line) End(cause error) {
	l.Leave()
	switch {
	case cause == nil:
		l.signal(lineBye)
	case errors.Is(cause, context.DeadlineExceeded):
		l.signal(lineLate)
	default:
		l.signal(lineStopped)
	}
}

// Leave closes the line without a word. The other end waits for [LineSilence].
func (l *Line) Leave() {
	l.stopHeartbeat()
	_ = l.sub.Unsubscribe() // it fails only if the connection is closed
}

// signal leaves a failure for the other end to notice, as silence.
func (l *Line) signal(word string) {
	_ = l.store.Conn.NATS.PublishMsg(&nats.Msg{Subject: l.to, Header: nats.Header{lineHeader: {word}}})
}
