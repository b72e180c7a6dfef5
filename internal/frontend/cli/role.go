package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
)

const workerGroups = config.GroupWorker | config.GroupGrace

// Dispatcher is the dispatcher program.
func Dispatcher(ctx context.Context, p Process) int {
	return runRole(ctx, p, roles.Dispatcher, config.GroupDispatcher|config.GroupDataDir|config.GroupAPI,
		"Take jobs from trawl.submit, release their tasks, and publish their summaries")
}

// Mapper is the mapper program.
func Mapper(ctx context.Context, p Process) int {
	return runRole(ctx, p, roles.Mapper, workerGroups, "Fetch pages over HTTP, and find their links")
}

// AgentWorker is the agent-worker program.
func AgentWorker(ctx context.Context, p Process) int {
	return runRole(ctx, p, roles.AgentWorker, workerGroups|config.GroupAgentWorker, "Run the tasks that need a model or a browser")
}

func runRole(ctx context.Context, p Process, role roles.Role, groups config.Group, short string) int {
	cmd := &cobra.Command{
		Use: string(role), Short: short, Args: cobra.NoArgs, Version: version(),
		Long:    short + ".\n\nIt is one role of a Trawl fleet. Without NATS_URL it looks for NATS at " + config.DefaultNATSAddress + ".",
		Example: "  NATS_URL=nats://127.0.0.1:4222 REDIS_URL=redis://127.0.0.1:6379 " + string(role),
	}
	checkReady := cmd.Flags().Bool("check-ready", false, "start nothing, and exit with 0 if the role that runs at --http is ready")
	groups |= config.GroupRole | config.GroupNATS | config.GroupRedis | config.GroupRate
	return execute(ctx, p, newCommand(p, cmd, groups, slog.LevelInfo, func(ctx context.Context, s *session, _ []string) error {
		if *checkReady {
			return roles.CheckReady(ctx, &s.settings)
		}
		return roles.Run(ctx, role, &s.settings, s.api, s.log)
	}))
}
