package cli

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/frontend/apischema"
)

// completionTimeout keeps a fleet that is down from holding up the shell.
const completionTimeout = 2 * time.Second

// addCompletion adds the completion command, and the values that it offers.
func addCompletion(p Process, root *cobra.Command) {
	root.SetOut(p.Stdout) // cobra binds the completion command to this writer when it creates it
	root.InitDefaultCompletionCmd()
	choices := flagChoices()
	walk(root, func(cmd *cobra.Command) {
		for name, values := range choices {
			if cmd.Flags().Lookup(name) != nil {
				complete := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
				_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails only for a flag that is not there
			}
		}
	})
	for _, name := range []string{"status", "results", "cancel", "retry", "trace"} {
		cmd, _, _ := root.Find([]string{name})
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return jobIDs(cmd.Context(), p), cobra.ShellCompDirectiveNoFileComp
		}
	}
}

func flagChoices() map[string][]string {
	choices := apischema.Choices()
	maps.Copy(choices, map[string][]string{
		"robots": {"on", "off"}, "api": {"on", "off", "auto"},
		"log-level": {"debug", "info", "warn", "error"}, "log-format": {"text", "json", "auto"},
	})
	return choices
}

// jobIDs lists the jobs for completion. It returns none after an error, since a shell has nowhere to say why.
func jobIDs(ctx context.Context, p Process) []string {
	var settings config.Settings
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.Register(flags, config.GroupNATS|config.GroupDataDir, slog.LevelError)
	if settings.Load(flags, p.Getenv) != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	ids, _ := client.JobIDs(ctx, &settings, slog.New(slog.DiscardHandler))
	return ids
}
