// Package worker owns what every worker does with a ticket: it takes one from the store,
// runs a [Handler] within the task's time limit, and stores the [Outcome].
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// Config describes a worker.
type Config struct {
	Store *store.Store
	Role  message.Role
	// Slots is the number of tasks run at once.
	Slots int
	// MaxWaiting is how many more may be open, having given up their slots to wait for a person.
	MaxWaiting int
	// Grace is how long running tasks may go on after the worker is told to
	// stop. Those that are left then go back to the queue.
	Grace   time.Duration
	Handler Handler
	// Observer hears of each ticket that is run. Default: none.
	Observer Observer
	Logger   *slog.Logger
}

// A server runs the tickets of one role.
type server struct {
	Config
	freezes freezeDetector

	openSlot func()

	mu              sync.Mutex
	running         map[*Work]context.CancelCauseFunc
	known           map[string]*knownJob
	epoch           uint64 // the count of reconnects that known is from
	waitingForHuman int    // tasks that have given up their slots
}

// Run runs tasks until ctx ends.
func Run(ctx context.Context, cfg Config) error {
	s := &server{Config: cfg, running: map[*Work]context.CancelCauseFunc{}, known: map[string]*knownJob{}}
	stopListening, err := cfg.Store.Jobs.OnHalt(s.applyHalt)
	if err != nil {
		return fmt.Errorf("listen for halts: %w", err)
	}
	defer stopListening()

	working, stopWorking := context.WithCancelCause(context.WithoutCancel(ctx))
	var slots, timer sync.WaitGroup
	timer.Go(func() { s.watchForFreezes(working) })
	s.openSlot = func() { slots.Go(func() { s.runSlot(ctx, working) }) }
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

// runSlot runs one ticket after another under the context working, until ctx ends or a task gives up the slot.
func (s *server) runSlot(ctx, working context.Context) {
	for ctx.Err() == nil {
		frozenBefore := s.freezes.frozenFor()
		delivery := s.Store.Tickets.Next(ctx, s.Role)
		if delivery == nil || s.mayHaveLostTickets(s.freezes.frozenFor()-frozenBefore) {
			continue
		}
		w := &Work{Ticket: delivery.Ticket, store: s.Store, server: s, Keys: &secret.Keyring{}}
		s.process(working, w, delivery)
		if s.forget(w) {
			return // another slot has been opened in this one's place
		}
	}
}

// process sees a ticket through. It is the one place that acks and naks.
func (s *server) process(ctx context.Context, w *Work, delivery *store.Delivery) {
	ctx, end := s.observe(ctx, w, delivery)
	defer end()

	// Registered before the job's state is read, so that no halt falls in between.
	task, interrupt := context.WithCancelCause(ctx)
	s.mu.Lock()
	s.running[w] = interrupt
	s.mu.Unlock()

	stopHeartbeat := s.startHeartbeat(ctx, delivery)
	err := s.attempt(ctx, task, w, delivery.Count)
	stopHeartbeat()
	interrupt(nil)

	switch {
	case err == nil:
		delivery.Ack()
	case errors.Is(err, errFrozen):
	case ctx.Err() != nil:
		delivery.Nak(0)
	default:
		s.Logger.ErrorContext(ctx, "could not run a task", "job", w.Job, "task", w.ID, "error", err)
		delivery.Nak(time.Second)
	}
}

// forget drops a task that has ended, and reports whether it had given up its slot.
func (s *server) forget(w *Work) (hadReleasedSlot bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, w)
	if w.hasReleasedSlot {
		s.waitingForHuman--
	}
	return w.hasReleasedSlot
}

func (s *server) ackWait() time.Duration { return s.Store.Tickets.AckWait(s.Role) }

func (s *server) heartbeatInterval() time.Duration { return s.ackWait() / 5 }

// startHeartbeat starts no goroutine for a task that ends before its first beat, as most do.
func (s *server) startHeartbeat(ctx context.Context, delivery *store.Delivery) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	first := time.AfterFunc(s.heartbeatInterval(), func() {
		defer close(stopped)
		s.sendHeartbeats(ctx, delivery)
	})
	return func() {
		cancel()
		if !first.Stop() {
			<-stopped
		}
	}
}

// sendHeartbeats keeps a ticket from being delivered to another worker. It also looks for
// a halt that came while the connection was down.
func (s *server) sendHeartbeats(ctx context.Context, delivery *store.Delivery) {
	interval := s.heartbeatInterval()
	for err := ctx.Err(); err == nil; err = stopwatch.Sleep(ctx, interval) {
		delivery.KeepAlive()
		ctx, cancel := context.WithTimeout(ctx, interval)
		if halt, _ := s.Store.Jobs.HaltOf(ctx, delivery.Job); halt != nil {
			s.applyHalt(delivery.Job, halt)
		}
		cancel()
	}
}

func (s *server) applyHalt(job string, halt *message.Halt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.known[job]; known != nil {
		known.haltPublished = true
	}
	for w, interrupt := range s.running {
		if w.Job == job && halt.Interrupts() {
			interrupt(&halt.Cause)
		}
	}
}

// releaseSlot gives w's slot to another task, unless too many have given up theirs.
// It reports whether w is without one. It does not take one again, so the cap
// counts it until it ends.
func (s *server) releaseSlot(w *Work) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !w.hasReleasedSlot && s.waitingForHuman < s.MaxWaiting {
		w.hasReleasedSlot = true
		s.waitingForHuman++
		s.openSlot()
	}
	return w.hasReleasedSlot
}
