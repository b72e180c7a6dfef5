package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const pullWait = 5 * time.Second

// ServeConfig describes a worker.
type ServeConfig struct {
	Role Role
	// Slots is the number of tasks run at once.
	Slots int
	// MaxWaiting is how many more may be open, having given up their slots to wait for a person.
	MaxWaiting int
	// Grace is how long running tasks may go on after the worker is told to
	// stop. Those that are left then go back to the queue.
	Grace   time.Duration
	Handler Handler
}

// A server runs the tickets of one role.
type server struct {
	ServeConfig
	q     *Queue
	pulse pulse

	openSlot func()

	mu      sync.Mutex
	running map[*Work]context.CancelCauseFunc
	known   map[string]*knownJob
	epoch   uint64 // the count of reconnects that known is from
	aside   int    // tasks that have given up their slots
}

// Serve runs tasks until ctx ends.
func (q *Queue) Serve(ctx context.Context, cfg ServeConfig) error {
	s := &server{ServeConfig: cfg, q: q, running: map[*Work]context.CancelCauseFunc{}, known: map[string]*knownJob{}}
	halts, err := q.conn.Subscribe(topicHalt.subject("*"), s.onHalt)
	if err != nil {
		return fmt.Errorf("listen for halts: %w", err)
	}
	defer func() { _ = halts.Unsubscribe() }()

	working, stopWorking := context.WithCancelCause(context.WithoutCancel(ctx))
	var slots, timer sync.WaitGroup
	timer.Go(func() { s.watchPulse(working) })
	s.openSlot = func() {
		slots.Go(func() {
			for ctx.Err() == nil {
				w := &Work{q: q, server: s, Keys: &secret.Keyring{}}
				if msg := s.pull(ctx); msg != nil {
					if s.process(working, w, msg); s.forget(w) {
						return // another has taken this slot's place
					}
				}
			}
		})
	}
	for range cfg.Slots {
		s.openSlot()
	}
	<-ctx.Done()
	timer.Go(func() {
		_ = stopwatch.Sleep(working, cfg.Grace)
		stopWorking(errShutdown)
	})
	slots.Wait()
	stopWorking(errShutdown)
	timer.Wait()
	return nil
}

// pull asks for one ticket. Prefetching would let a slow worker hoard them.
func (s *server) pull(ctx context.Context) (msg jetstream.Msg) {
	stalled := s.pulse.stalled()
	_ = s.q.do(ctx, func() (err error) { // it fails only when ctx ends
		ctx, cancel := context.WithTimeout(ctx, pullWait)
		defer cancel()
		msg, err = s.q.consumers[s.Role].Next(jetstream.FetchContext(ctx))
		if (errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)) && s.q.conn.IsConnected() {
			return nil
		}
		return err
	})
	if s.forfeits(s.pulse.stalled() - stalled) {
		return nil
	}
	return msg
}

// process sees a ticket through. It is the one place that acks and naks.
func (s *server) process(ctx context.Context, w *Work, msg jetstream.Msg) {
	meta, err := msg.Metadata()
	if err = cmp.Or(err, unmarshal(msg.Data(), &w.Ticket)); err != nil {
		s.q.cfg.Logger.WarnContext(ctx, "dropped an unreadable ticket", "subject", msg.Subject(), "error", err)
		_ = msg.Term()
		return
	}

	ctx, end := s.observe(ctx, w, meta)
	defer end()

	// Registered before the job's state is read, so that no halt falls in between.
	task, interrupt := context.WithCancelCause(ctx)
	s.mu.Lock()
	s.running[w] = interrupt
	s.mu.Unlock()

	stopBeating := s.startBeating(ctx, msg, w.Job)
	err = s.attempt(ctx, task, w, meta.NumDelivered)
	stopBeating()
	interrupt(nil)

	// If either is lost, the ticket is delivered again and found to be done or not.
	switch {
	case err == nil:
		_ = msg.Ack()
	case errors.Is(err, errStalled):
	case ctx.Err() != nil:
		_ = msg.Nak()
	default:
		s.q.cfg.Logger.ErrorContext(ctx, "could not run a task", "job", w.Job, "task", w.ID, "error", err)
		_ = msg.NakWithDelay(time.Second)
	}
}

// forget drops a task that has ended, and reports whether it had given up its slot.
func (s *server) forget(w *Work) (aside bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.running, w); w.aside {
		s.aside--
	}
	return w.aside
}

func (s *server) ackWait() time.Duration { return s.q.consumers[s.Role].CachedInfo().Config.AckWait }

func (s *server) beatInterval() time.Duration { return s.ackWait() / 5 }

// startBeating starts no goroutine for a task that ends before its first beat, as most do.
func (s *server) startBeating(ctx context.Context, msg jetstream.Msg, job string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	first := time.AfterFunc(s.beatInterval(), func() {
		defer close(stopped)
		s.beat(ctx, msg, job)
	})
	return func() {
		if cancel(); !first.Stop() {
			<-stopped
		}
	}
}

// beat keeps a ticket from being delivered to another worker. It also looks for
// a halt that came while the connection was down.
func (s *server) beat(ctx context.Context, msg jetstream.Msg, job string) {
	interval := s.beatInterval()
	for err := ctx.Err(); err == nil; err = stopwatch.Sleep(ctx, interval) {
		_ = msg.InProgress()
		ctx, cancel := context.WithTimeout(ctx, interval)
		if halt, _ := read[Halt](ctx, s.q, topicHalt.subject(job)); halt != nil {
			s.obey(job, halt)
		}
		cancel()
	}
}

func (s *server) onHalt(msg *nats.Msg) {
	var halt Halt
	if _, tokens := splitSubject(msg.Subject); json.Unmarshal(msg.Data, &halt) == nil {
		s.obey(tokens[0], &halt)
	}
}

func (s *server) obey(job string, halt *Halt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.known[job]; known != nil {
		known.heard = true
	}
	for w, interrupt := range s.running {
		if w.Job == job && halt.Interrupts() {
			interrupt(&halt.Cause)
		}
	}
}
