package dispatcher

import (
	"context"

	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// admitSchedule keeps a job that has a schedule, and answers with a summary that says so. It starts no run.
func (l *leader) admitSchedule(ctx context.Context, in store.Input, requestedID string, sub schedules.Submission) error {
	if l.Scheduler == nil {
		return l.refuse(ctx, in, requestedID, schedules.NeedsFleet())
	}
	if sub.Resolved.HasRows() {
		refusal, err := checkRows(l.newRecord(in, sub.Resolved), l.Store.Files.RowsOf(ctx, sub.Resolved))
		if refusal != nil || err != nil {
			return l.refuseOr(ctx, in, requestedID, refusal, err)
		}
	}
	kept, refusal, err := schedules.Keep(ctx, l.Store, sub)
	if refusal != nil || err != nil {
		return l.refuseOr(ctx, in, requestedID, refusal, err)
	}
	kept.Runs = []tasks.ScheduledRun{}
	l.Logger.InfoContext(ctx, "schedule kept", "schedule", kept.Name, "next", kept.Next)
	return l.answer(ctx, in, &tasks.Summary{
		Type: tasks.TypeSummary, Job: tasks.ReceiptID(in.Seq), RequestedID: requestedID, Name: kept.Name,
		Status: tasks.StatusScheduled, Complete: true, Counts: map[tasks.Status]int{}, Schedule: kept,
	})
}
