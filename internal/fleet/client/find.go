package client

import (
	"context"
	"log/slog"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A command means the fleet at NATS_URL, or else the embedded runs. These functions choose for it.

// FleetFor returns the fleet that is to run a job: the one at NATS_URL, or else one of its own.
func FleetFor(ctx context.Context, s *config.Settings, launch *Launch, log *slog.Logger) (*Fleet, error) {
	if s.NATSURL != "" {
		return Connect(ctx, s, log)
	}
	return StartRun(ctx, s, launch.Resolved, launch.Person, log)
}

// FleetOf returns the fleet that has had the job id: the one at NATS_URL, or else its embedded run.
func FleetOf(ctx context.Context, s *config.Settings, id string, log *slog.Logger) (*Fleet, error) {
	if s.NATSURL != "" {
		return Connect(ctx, s, log)
	}
	return openRun(ctx, s, id, log)
}

// OpenHome returns what the jobs of the fleet at NATS_URL share, or else the embedded runs.
func OpenHome(ctx context.Context, s *config.Settings, log *slog.Logger) (_ roles.Home, closeHome func(), err error) {
	if s.NATSURL == "" {
		return roles.LocalHome(s), func() {}, nil
	}
	fleet, err := Connect(ctx, s, log)
	if err != nil {
		return nil, nil, err
	}
	return fleet.Store, fleet.Close, nil
}

// JobIDs lists the jobs of the fleet at NATS_URL, or else the embedded runs, without opening any.
func JobIDs(ctx context.Context, s *config.Settings, log *slog.Logger) ([]string, error) {
	if s.NATSURL == "" {
		return embedded.NewRuns(s, log).IDs()
	}
	fleet, err := Connect(ctx, s, log)
	if err != nil {
		return nil, err
	}
	defer fleet.Close()
	return fleet.Jobs.IDs(ctx)
}

// Jobs returns the summaries of those jobs, finished or not, in no order.
func Jobs(ctx context.Context, s *config.Settings, log *slog.Logger) ([]*tasks.Summary, error) {
	if s.NATSURL == "" {
		return embedded.NewRuns(s, log).Summaries(ctx)
	}
	fleet, err := Connect(ctx, s, log)
	if err != nil {
		return nil, err
	}
	defer fleet.Close()
	return fleet.Jobs.List(ctx)
}

// Erase removes a job from the fleet at NATS_URL, or else its embedded run. Its errors are those of [store.Expiry.Erase].
func Erase(ctx context.Context, s *config.Settings, id string, log *slog.Logger) error {
	if s.NATSURL == "" {
		return embedded.NewRuns(s, log).Erase(id)
	}
	fleet, err := Connect(ctx, s, log)
	if err != nil {
		return err
	}
	defer fleet.Close()
	return fleet.Expiry.Erase(ctx, id)
}

// HomeOf returns what a fleet's jobs share.
func HomeOf(s *config.Settings, f *Fleet) roles.Home {
	if s.NATSURL == "" {
		return roles.LocalHome(s)
	}
	return f.Store
}

// EachLive calls use with the fleet at NATS_URL, or else with each embedded run that a process is working on.
func EachLive(ctx context.Context, s *config.Settings, log *slog.Logger, use func(*Fleet) error) error {
	if s.NATSURL != "" {
		f, err := Connect(ctx, s, log)
		if err != nil {
			return err
		}
		defer f.Close()
		return use(f)
	}
	runs := embedded.NewRuns(s, log)
	ids, err := runs.IDs()
	for i := 0; i < len(ids) && err == nil; i++ {
		if run := runs.Join(ctx, ids[i]); run != nil {
			err = use(&Fleet{Store: run.Store})
			run.Close()
		}
	}
	return err
}
