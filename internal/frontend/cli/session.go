package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/fleet/telemetry"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A session is one run of a command, with its settings.
type session struct {
	Process
	settings config.Settings
	log      *slog.Logger
	json     bool

	// prefersLiveView is set if a job is to be shown in the live view, and not in a window.
	prefersLiveView bool
}

// newCommand gives cmd the flags of some groups of settings, and has it call
// run once they are loaded.
func newCommand(
	p Process, cmd *cobra.Command, groups config.Group, level slog.Level, run func(context.Context, *session, []string) error,
) *cobra.Command {
	s := &session{Process: p}
	cmd.Flags().SortFlags = false
	isService := level <= slog.LevelInfo
	if !isService { // a service's output is its log
		cmd.Flags().BoolVar(&s.json, "json", false, "print JSON, one object a line")
	}
	s.settings.Register(cmd.Flags(), groups, level)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := s.settings.Load(cmd.Flags(), p.Getenv); err != nil {
			return usageError{err}
		}
		asJSON := s.settings.LogFormat == "json" || s.settings.LogFormat == "auto" && isService && !isTerminal(p.Stderr)
		s.log = telemetry.NewLogger(p.Stderr, s.settings.LogLevel, asJSON)
		return run(telemetry.WithParent(cmd.Context(), s.settings.Traces.Parent), s, args)
	}
	return cmd
}

// newClient is newCommand for a command that looks at a fleet or at stored runs.
func newClient(p Process, cmd *cobra.Command, run func(context.Context, *session, []string) error) *cobra.Command {
	return newCommand(p, cmd, config.GroupNATS|config.GroupDataDir, slog.LevelWarn, run)
}

// atTerminal reports whether a person can be shown a question, and type an answer.
func (s *session) atTerminal() bool { return isTerminal(s.Stdin) && isTerminal(s.Stderr) }

func (s *session) remote() bool { return s.settings.NATSURL != "" }

// mentionServe points out a fleet that the user may have meant to use.
func (s *session) mentionServe() {
	if url := embedded.ServingAt(&s.settings); url != "" && !s.remote() {
		say(s.Stderr, "A `trawl serve` is running, and this command does not use it. To use it: export NATS_URL=%s", url)
	}
}

// withHome calls use with what the fleet's jobs share, or else the embedded runs.
func (s *session) withHome(ctx context.Context, use func(roles.Home) error) error {
	s.mentionServe()
	home, closeHome, err := client.OpenHome(ctx, &s.settings, s.log)
	if err != nil {
		return err
	}
	defer closeHome()
	return use(home)
}

// withJob calls use with the fleet that has the job id, and the job's status.
func (s *session) withJob(ctx context.Context, id string, use func(*client.Fleet, *tasks.Summary) error) error {
	s.mentionServe()
	fleet, err := client.FleetOf(ctx, &s.settings, id, s.log)
	var summary *tasks.Summary
	if err == nil {
		defer fleet.Close()
		summary, err = fleet.Jobs.Status(ctx, id)
	}
	if errors.Is(err, store.ErrNoJob) {
		return unknownJobError(id)
	}
	if err != nil {
		return err
	}
	return use(fleet, summary)
}

// mentionDormant explains a job that is "running" with nobody to run it.
func (s *session) mentionDormant(fleet *client.Fleet, summary *tasks.Summary) {
	if fleet.Dormant && summary.Status == tasks.StatusRunning {
		say(s.Stderr, "This job was interrupted. To resume it, run its command again with --id %s", summary.Job)
	}
}

// checkFleetFlags refuses a flag that cannot reach a remote fleet, unless it has a use here too.
func (s *session) checkFleetFlags(flags *pflag.FlagSet, usedHere ...string) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		if _, ok := f.Annotations[config.FleetAnnotation]; ok && s.remote() && !slices.Contains(usedHere, f.Name) {
			err = usagef("--%s configures an embedded fleet, but NATS_URL names one that runs elsewhere; "+
				"set it on that fleet's programs", f.Name)
		}
	})
	return err
}

// openInput opens a file, or standard input for "-".
func (s *session) openInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(s.Stdin), nil
	}
	return os.Open(path)
}

// readFile reads a file of text, or standard input for "-".
func (s *session) readFile(path string, limit int) ([]byte, error) {
	if path == "-" {
		return textfile.Read(s.Stdin, limit)
	}
	return textfile.ReadFile(path, limit)
}

// An unknownJobError is the id of a job that was asked for and not found.
type unknownJobError string

func (id unknownJobError) Error() string {
	return fmt.Sprintf("there is no job %q; `trawl jobs` lists them", string(id))
}
