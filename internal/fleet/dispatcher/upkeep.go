package dispatcher

import (
	"context"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// tick reports progress, and winds down the jobs that were halted.
func (l *leader) tick(ctx context.Context) error {
	l.Stats.update(l.shard, l.jobs)
	if len(l.jobs) == 0 {
		return nil
	}
	halting := false
	for _, j := range l.jobs {
		if err := l.tickJob(ctx, j); err != nil {
			return err
		}
		if j.halt != nil && !j.hasReported {
			halting = true
			if err := l.windDown(ctx, j); err != nil {
				return err
			}
		}
	}
	if halting {
		if err := l.sweep(ctx); err != nil {
			return err
		}
	}
	return l.survey(ctx)
}

func (l *leader) tickJob(ctx context.Context, j *job) error {
	if j.hasReported { // first, since nothing may be written for a job that has ended
		if err := l.finish(ctx, j); err != nil || l.jobs[j.spec.ID] != j {
			return err
		}
	}
	if j.spans != nil {
		if err := j.spans.Cover(ctx, j.lastResult); err != nil {
			return err
		}
	}
	if err := l.reportProgress(ctx, j); err != nil {
		return err
	}
	j.unreported = false
	if len(j.peers.wanted) > 0 {
		j.peers.askAgain(time.Now())
		l.touched[j] = true
	}
	return nil
}

// survey tells the scheduler the fleet's current rules and size.
func (l *leader) survey(ctx context.Context) (err error) {
	l.sched.rules, err = l.Rules(ctx)
	if err != nil {
		return err
	}
	claim := l.claim()
	for _, role := range message.Roles() {
		load, err := l.Store.Tickets.AwaitLoad(ctx, role)
		if err != nil {
			return err
		}
		l.sched.setSlots(role, load.Slots())
		l.sched.shareWithShards(role, load.Waiting+load.Running, claim)
	}
	return nil
}

// claim returns the part of the fleet's tickets that this shard may have, however many the others have.
// A split job brings each of its shards a fraction, so that it gets no more than a job in one shard.
func (l *leader) claim() float64 {
	var whole, split float64
	for _, j := range l.jobs {
		if j.record.IsSplit() && !j.hasReported {
			split += 1 / float64(len(j.record.Parts))
		} else if !j.record.IsSplit() {
			whole = 1
		}
	}
	if split == 0 {
		return 1
	}
	return whole + min(split, 1)
}

// windDown takes back a halted job's waiting tickets; the sweep then finds them
// gone. If workers have died with the others, it ends those tasks in their place.
func (l *leader) windDown(ctx context.Context, j *job) error {
	if j.windingSince.IsZero() {
		j.windingSince = time.Now() // the halt's own time is by another clock
	}
	if time.Since(j.windingSince) <= worker.HaltSpread {
		return nil
	}
	if err := l.Store.Tickets.Recall(ctx, j.spec.ID); err != nil {
		return err
	}
	if !j.halt.Interrupts() || time.Since(j.halt.Time) < l.CancelGrace {
		return nil
	}
	for task := range l.sched.out {
		if task.job() != j {
			continue
		}
		ticket := task.ticket()
		ticket.Cursor = l.cursor
		if err := l.Store.Tickets.Abandon(ctx, ticket, &j.halt.Cause); err != nil {
			return err
		}
	}
	return nil
}

// sweep makes the scheduler agree with the ready stream. It adopts the tickets
// of an earlier leader, and queues again the tasks whose ticket is gone without
// an outcome.
func (l *leader) sweep(ctx context.Context) error {
	tickets, err := l.Store.Tickets.Outstanding(ctx, l.shard)
	if err != nil {
		return err
	}
	// A worker stores its outcome and then acks. So once the log is read up to
	// now, the outcome of every ticket that was missing above has been seen.
	if err := l.catchUp(ctx); err != nil {
		return err
	}
	for id := range tickets {
		if j := l.jobs[id.Job]; j != nil {
			if task := j.task(parseTaskID(id.Task)); task != nil && task.stage == id.Stage {
				j.jumpLine(task)
				l.sched.adopt(task)
				l.touched[j] = true
			}
		}
	}
	for task := range l.sched.out {
		if j := task.job(); !tickets[message.TicketID{Job: j.spec.ID, Task: task.id.String(), Stage: task.stage}] {
			l.sched.remove(task)
			l.sched.add(task)
			l.touched[j] = true
		}
	}
	return nil
}

// catchUp writes a checkpoint, and handles every input before it.
func (l *leader) catchUp(ctx context.Context) error {
	end, err := l.dispatch.Checkpoint(ctx, l.handledCursor())
	for err == nil && l.cursor < end {
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case in := <-l.inputs:
			err = l.handleBatch(ctx, in, nil)
		}
	}
	l.swept = end
	return err
}
