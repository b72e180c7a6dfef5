// Package trawl runs Trawl's jobs from a Go program, on a fleet in the same
// process or on one that runs elsewhere.
//
// [Open] a fleet, [Fleet.Start] a job, and range over [Run.Results]. Or let
// [Extract] read a page into a struct. The constants for a job's kinds and
// formats, a result's statuses and an error's codes are in package [tasks].
package trawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The types that pass between a program and a fleet.
type (
	// A Job is one request to a fleet.
	Job = tasks.Job
	// A Result is how one of a job's tasks ended.
	Result = tasks.Result
	// A Summary is how a job ended.
	Summary = tasks.Summary
	// An Event is live progress on a task.
	Event = tasks.Event
	// An Ask is what a paused agent waits for.
	Ask = tasks.Ask
	// An Answer is the reply to an Ask.
	Answer = tasks.Answer
	// A Schedule is a job that a fleet keeps, and runs again and again.
	Schedule = tasks.Schedule
	// A Destination is a place to which a fleet sends a job's results.
	Destination = tasks.Destination
	// An Error says, with a stable code, why a job was refused, stopped or left incomplete, or why a task failed.
	Error = tasks.Error
)

var (
	// ErrConfig means that a [Config], or a variable of the environment, cannot be used.
	ErrConfig = errors.New("bad configuration")
	// ErrUnreachable means that the fleet at NATSURL does not answer, or does not let this program in.
	ErrUnreachable = errors.New("the fleet cannot be reached")
	// ErrClosed means that a [Run] or its [Fleet] has been closed.
	ErrClosed = client.ErrClosed
	// ErrNoJob means that no job has an id. It may have expired.
	ErrNoJob = store.ErrNoJob
	// ErrInUse means that a job cannot be deleted yet, since it is running, a running job builds on it, or a delivery is pending.
	ErrInUse = store.ErrInUse
	// ErrNoSchedule means that no schedule has a name.
	ErrNoSchedule = store.ErrNoSchedule
	// ErrStillRunning means that a schedule cannot start a run, since its last one is going.
	ErrStillRunning = schedules.ErrStillRunning
)

// Config describes a fleet. A setting that it leaves out is taken from the
// environment, as the command line takes it. The zero Config is an embedded fleet.
type Config struct {
	// NATSURL names a fleet that runs elsewhere. It is never taken from the
	// environment, where NATS_URL may be the program's own.
	NATSURL string

	// DataDir is where an embedded fleet keeps its runs, recipes, flows and
	// profiles. Default: TRAWL_DATA_DIR, or the user's data directory.
	DataDir string
	// AllowPrivate lists the private hosts and CIDRs that an embedded fleet may
	// reach. A job's own URL is no exception, since it may come from anybody.
	AllowPrivate []string

	// Settings holds any others by their variables' names, like LLM_MODEL,
	// TRAWL_RATE or NATS_TOKEN. One that could have no effect is an error.
	Settings map[string]string

	// Ask answers an agent's questions and approvals, one at a time for each job.
	// Its context ends when the question no longer waits. An answer that does not fit is a no.
	// Without it, an embedded agent waits for nobody, and a remote one for the inbox.
	Ask func(context.Context, *Ask) Answer

	// Logger gets an embedded fleet's log, and news of the connection. Default: none.
	Logger *slog.Logger
}

func (c *Config) settings() (*config.Settings, error) {
	given := map[string]string{}
	maps.Copy(given, c.Settings)
	fields := map[string]string{
		"NATS_URL": c.NATSURL, "TRAWL_DATA_DIR": c.DataDir, "TRAWL_ALLOW_PRIVATE": strings.Join(c.AllowPrivate, ","),
	}
	for name, value := range fields {
		if value != "" {
			given[name] = value
		}
	}
	if given["NATS_URL"] != "" {
		return config.FromVariables(config.GroupNATS, given)
	}
	return config.FromVariables(config.GroupDataDir|config.GroupFleet, given)
}

// A Fleet runs jobs. It is safe for use by several goroutines.
type Fleet struct {
	launcher *client.Launcher
	ask      func(context.Context, *Ask) Answer
	log      *slog.Logger
}

// Open returns a fleet, which must be closed. ctx bounds only the opening.
func Open(ctx context.Context, cfg Config) (*Fleet, error) {
	settings, err := cfg.settings()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	f := &Fleet{ask: cfg.Ask, log: cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))}
	f.launcher, err = client.NewLauncher(ctx, settings, f.log)
	switch {
	case errors.As(err, new(config.Error)):
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return f, nil
}

// Delete erases a job that has ended, with its results, files, trail and archive. An embedded job's Run must be closed first.
func (f *Fleet) Delete(ctx context.Context, id string) error { return f.launcher.Erase(ctx, id) }

// Close closes the fleet's runs, and waits for what they have started to stop, but for a call of Ask.
func (f *Fleet) Close() { f.launcher.Close() }
