package client

import (
	"context"

	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// This file has what a [Launcher] does that starts no Run.

// Standing returns the store of the fleet at NATS_URL, which alone can keep schedules.
func (l *Launcher) Standing() (*store.Store, error) {
	switch {
	case l.life.Err() != nil:
		return nil, ErrClosed
	case l.remote == nil:
		return nil, schedules.NeedsFleet()
	}
	return l.remote.Store, nil
}

// Schedule has the fleet keep a job that has a schedule, and returns its answer. A refusal is a [*tasks.Error].
func (l *Launcher) Schedule(ctx context.Context, launch *Launch) (*tasks.Summary, error) {
	if launch.Job.Schedule == "" {
		return nil, tasks.Invalidf("schedule", `is missing; give one, like "0 6 * * *" or "@every 1h"`)
	}
	s, err := l.Standing()
	if err != nil {
		return nil, err
	}
	if err := launch.SendInputs(ctx, l.remote); err != nil {
		return nil, err
	}
	admission, err := Submit(ctx, s, launch.Job, Delay{})
	if err != nil {
		return nil, err
	}
	if admission.Refusal != nil {
		return nil, admission.Refusal.Error
	}
	return admission.Scheduled, nil
}

// Redeliver is [Fleet.Redeliver] on the fleet that has had the job. Beside the summary, it returns what [Fleet.Undelivered] does.
func (l *Launcher) Redeliver(ctx context.Context, r Redelivery) (*tasks.Summary, error) {
	if l.life.Err() != nil {
		return nil, ErrClosed
	}
	f := l.remote
	if f == nil {
		var err error
		f, err = openRun(ctx, l.settings, r.Job, l.log)
		if err != nil {
			return nil, err
		}
		defer f.Close()
	}
	summary, err := f.Redeliver(ctx, l.settings, r, l.log)
	if err != nil {
		return nil, err
	}
	if cause := f.Undelivered(summary); cause != nil {
		return summary, cause
	}
	return summary, nil
}

// Erase is [Erase] with the Launcher's settings.
func (l *Launcher) Erase(ctx context.Context, id string) error {
	if l.life.Err() != nil {
		return ErrClosed
	}
	return Erase(ctx, l.settings, id, l.log)
}
