package dispatcher

import (
	"context"

	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// admitSchedule keeps a job that has a schedule, and answers with a summary that says so. It starts no run.
func (l *leader) admitSchedule(ctx context.Context, d *draft) error {
	if l.Scheduler == nil {
		return l.refuse(ctx, d, schedules.NeedsFleet())
	}
	if d.refusal != nil {
		return l.refuse(ctx, d, d.refusal)
	}
	kept, refusal, err := schedules.Keep(ctx, l.Store, schedules.Submission{Receipt: d.Seq, Time: d.Time, Data: d.Data, Resolved: d.spec})
	if err != nil {
		return err
	}
	if refusal != nil {
		return l.refuse(ctx, d, refusal)
	}
	kept.Runs = []tasks.ScheduledRun{}
	l.Logger.InfoContext(ctx, "schedule kept", "schedule", kept.Name, "next", kept.Next)
	return l.answer(ctx, d.Input, &tasks.Summary{
		Type: tasks.TypeSummary, Job: tasks.ReceiptID(d.Seq), RequestedID: d.requestedID, Name: kept.Name,
		Status: tasks.StatusScheduled, Complete: true, Counts: map[tasks.Status]int{}, Schedule: kept,
	})
}
