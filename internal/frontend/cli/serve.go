package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

func newServe(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Keep a whole fleet up in one process",
		Long: "Keep a NATS server and all three roles up in one process, for other commands and for `nats pub`.\n" +
			"The dashboard and the HTTP API are at --http.",
		Example: `  trawl serve &
  export NATS_URL=nats://127.0.0.1:4222`,
		Args: cobra.NoArgs,
	}
	listen := cmd.Flags().String("nats-listen", config.DefaultNATSAddress, "the `address` on which NATS listens")
	groups := config.GroupServe | config.GroupAPI | config.GroupDataDir | config.GroupRedis | config.GroupFleet | config.GroupGrace
	return newCommand(p, cmd, groups, slog.LevelInfo, func(ctx context.Context, s *session, _ []string) error {
		if *listen == "" {
			return usagef("--nats-listen needs an address, like %s", config.DefaultNATSAddress)
		}
		fleet, err := client.Serve(ctx, &s.settings, *listen, s.api, s.log)
		if err != nil {
			return err
		}
		defer fleet.Close()
		if !weburl.IsLoopback(*listen) {
			s.log.WarnContext(ctx, "NATS asks for no password, so whoever can reach this address can run jobs", "address", *listen)
		}
		if err := write(s.Stdout, "export NATS_URL="+fleet.URL+"\n"); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
}
