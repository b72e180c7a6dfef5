package app

import (
	"context"
	"log/slog"
	"os"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// FleetFor returns the fleet that is to run a resolved job: the one at NATS_URL, or else one of its own.
func FleetFor(ctx context.Context, s *Settings, job *tasks.Job, person Person, log *slog.Logger) (*Fleet, error) {
	if s.NATSURL != "" {
		return Connect(ctx, s, log)
	}
	return StartRun(ctx, s, job, person, log)
}

// FleetOf returns the fleet that has had the job id: the one at NATS_URL, or else its embedded run.
func FleetOf(ctx context.Context, s *Settings, id string, log *slog.Logger) (*Fleet, error) {
	if s.NATSURL != "" {
		return Connect(ctx, s, log)
	}
	return OpenRun(ctx, s, id, log)
}

// OpenHome returns what the jobs of the fleet at NATS_URL share, or else the embedded runs.
func OpenHome(ctx context.Context, s *Settings, log *slog.Logger) (_ Home, closeHome func(), err error) {
	if s.NATSURL == "" {
		return LocalHome(s), func() {}, nil
	}
	fleet, err := Connect(ctx, s, log)
	if err != nil {
		return nil, nil, err
	}
	return fleet.Queue, fleet.Close, nil
}

// JobIDs lists the jobs of the fleet at NATS_URL, or else the embedded runs, without opening any.
func JobIDs(ctx context.Context, s *Settings, log *slog.Logger) (ids []string, err error) {
	if s.NATSURL == "" {
		entries, err := os.ReadDir(runDir(s, ""))
		for _, entry := range entries {
			if entry.IsDir() && tasks.ValidID(entry.Name()) {
				ids = append(ids, entry.Name())
			}
		}
		return ids, err
	}
	fleet, err := Connect(ctx, s, log)
	if err != nil {
		return nil, err
	}
	defer fleet.Close()
	return fleet.JobIDs(ctx)
}
