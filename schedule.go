package trawl

import (
	"context"
	"os"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/fleet/schedules"
)

// Schedule has the fleet at NATSURL keep a job that has a Name and a Schedule, and run it
// at each tick. It replaces the job of that name. A refusal is an [*Error], and an
// embedded fleet refuses all that has to do with schedules.
func (f *Fleet) Schedule(ctx context.Context, job Job) (*Schedule, error) {
	launch, err := client.NewLaunch(&job, roles.Person{}, os.Open)
	if err != nil {
		return nil, err
	}
	summary, err := f.launcher.Schedule(ctx, launch)
	if err != nil {
		return nil, err
	}
	return summary.Schedule, nil
}

// Schedules lists the fleet's schedules by name, each with only its latest run.
func (f *Fleet) Schedules(ctx context.Context) ([]*Schedule, error) {
	s, err := f.launcher.Standing()
	if err != nil {
		return nil, err
	}
	return schedules.List(ctx, s)
}

// ShowSchedule returns a schedule with its runs.
func (f *Fleet) ShowSchedule(ctx context.Context, name string) (*Schedule, error) {
	return f.order(ctx, schedules.Show, name)
}

// PauseSchedule has no tick start a run. One that is going goes on.
func (f *Fleet) PauseSchedule(ctx context.Context, name string) (*Schedule, error) {
	return f.order(ctx, schedules.Pause, name)
}

// ResumeSchedule undoes a pause. The ticks that passed meanwhile are not made up for.
func (f *Fleet) ResumeSchedule(ctx context.Context, name string) (*Schedule, error) {
	return f.order(ctx, schedules.Resume, name)
}

// RunSchedule starts a run now, which is the first of the schedule's Runs.
func (f *Fleet) RunSchedule(ctx context.Context, name string) (*Schedule, error) {
	return f.order(ctx, schedules.RunNow, name)
}

// RemoveSchedule forgets a schedule, and returns it as it was. The jobs of its runs expire as others do.
func (f *Fleet) RemoveSchedule(ctx context.Context, name string) (*Schedule, error) {
	return f.order(ctx, schedules.Remove, name)
}

func (f *Fleet) order(ctx context.Context, order schedules.Order, name string) (*Schedule, error) {
	s, err := f.launcher.Standing()
	if err != nil {
		return nil, err
	}
	return order(ctx, s, name)
}
