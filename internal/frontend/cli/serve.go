package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/app"
	"github.com/trawlfleet/trawl/internal/frontend/httpapi"
)

func newServe(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Keep a whole fleet up in one process",
		Long:  "Keep a NATS server and all three roles up in one process, for other commands and for `nats pub`.\nThe dashboard and the HTTP API are at --http.",
		Example: `  trawl serve &
  export NATS_URL=nats://127.0.0.1:4222`,
		Args: cobra.NoArgs,
	}
	listen := cmd.Flags().String("nats-listen", app.DefaultNATSAddress, "the `address` on which NATS listens")
	groups := app.GroupServe | app.GroupAPI | app.GroupDataDir | app.GroupRedis | app.GroupFleet | app.GroupGrace
	return newCommand(p, cmd, groups, slog.LevelInfo, func(ctx context.Context, s *session, _ []string) error {
		if *listen == "" {
			return usagef("--nats-listen needs an address, like %s", app.DefaultNATSAddress)
		}
		fleet, err := app.Serve(ctx, &s.settings, *listen, s.log)
		if err != nil {
			return err
		}
		defer fleet.Close()
		if !httpapi.IsLoopback(*listen) {
			s.log.WarnContext(ctx, "NATS asks for no password, so whoever can reach this address can run jobs", "address", *listen)
		}
		if err := write(s.Stdout, "export NATS_URL="+fleet.URL+"\n"); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
}
