package dispatcher

import (
	"context"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// tick reports progress, and winds down the jobs that were halted.
func (t *leader) tick(ctx context.Context) error {
	t.Stats.update(true, t.jobs)
	if len(t.jobs) == 0 {
		return nil
	}
	halting := false
	for _, j := range t.jobs {
		if j.unreported {
			if err := t.Store.Jobs.SetProgress(ctx, j.progress(time.Now())); err != nil {
				return err
			}
			j.unreported = false
		}
		if j.halt != nil {
			halting = true
			if err := t.windDown(ctx, j); err != nil {
				return err
			}
		}
	}
	if halting {
		if err := t.sweep(ctx); err != nil {
			return err
		}
	}
	return t.survey(ctx)
}

// survey tells the scheduler the fleet's current rules and size.
func (t *leader) survey(ctx context.Context) (err error) {
	t.sched.rules, err = t.Rules(ctx)
	if err != nil {
		return err
	}
	for _, role := range message.Roles() {
		slots, err := t.Store.Tickets.Slots(ctx, role)
		if err != nil {
			return err
		}
		t.sched.setSlots(role, slots)
	}
	return nil
}

// windDown takes back a halted job's waiting tickets; the sweep then finds them
// gone. If workers have died with the others, it ends those tasks in their place.
func (t *leader) windDown(ctx context.Context, j *job) error {
	if j.windingSince.IsZero() {
		j.windingSince = time.Now() // the halt's own time is by another clock
	}
	if time.Since(j.windingSince) <= worker.HaltSpread {
		return nil
	}
	if err := t.Store.Tickets.Recall(ctx, j.spec.ID); err != nil {
		return err
	}
	if !j.halt.Interrupts() || time.Since(j.halt.Time) < t.CancelGrace {
		return nil
	}
	for task := range t.sched.out {
		if task.job() != j {
			continue
		}
		if err := t.Store.Tickets.Abandon(ctx, task.ticket(), &j.halt.Cause); err != nil {
			return err
		}
	}
	return nil
}

// sweep makes the scheduler agree with the ready stream. It adopts the tickets
// of an earlier term, and queues again the tasks whose ticket is gone without
// an outcome.
func (t *leader) sweep(ctx context.Context) error {
	tickets, err := t.Store.Tickets.Outstanding(ctx)
	if err != nil {
		return err
	}
	// A worker stores its outcome and then acks. So once the log is read up to
	// now, the outcome of every ticket that was missing above has been seen.
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	for id := range tickets {
		if j := t.jobs[id.Job]; j != nil {
			if task := j.tasks[parseTaskID(id.Task)]; task != nil && task.stage == id.Stage {
				t.sched.adopt(task)
			}
		}
	}
	for task := range t.sched.out {
		if j := task.job(); !tickets[message.TicketID{Job: j.spec.ID, Task: task.id.String(), Stage: task.stage}] {
			t.sched.remove(task)
			t.sched.add(task)
			t.touched[j] = true
		}
	}
	return nil
}

// catchUp writes a checkpoint, and handles every input before it.
func (t *leader) catchUp(ctx context.Context) error {
	end, err := t.Store.Dispatch.Checkpoint(ctx, t.cursor)
	for err == nil && t.cursor < end {
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case in := <-t.inputs:
			err = t.handleBatch(ctx, in)
		}
	}
	t.swept = end
	return err
}
