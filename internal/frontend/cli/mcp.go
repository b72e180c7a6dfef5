package cli

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/frontend/mcpserver"
)

func newMCP(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer jobs and the browser to an MCP client",
		Long: `Offer map, scrape, crawl, agent and the browser's commands as tools, over standard input and output.

A client's URL is a model's, so a local app is out of its reach without --allow-private.`,
		Example: "  trawl mcp --allow-private localhost",
		Args:    cobra.NoArgs,
	}
	eval := cmd.Flags().Bool("eval", false, "offer browser_eval, which runs a client's JavaScript in the page")
	trust := cmd.Flags().Bool("trust-client", false,
		"let a client waive approvals, widen an agent's scope, name a proxy, and browse with a profile")
	files := cmd.Flags().String("files", "", "the `directory` whose files a client may upload, and to which it may save (default: none)")
	groups := config.GroupNATS | config.GroupDataDir | config.GroupFleet | config.GroupProfiles | config.GroupLogin
	return newCommand(p, cmd, groups, slog.LevelInfo, func(ctx context.Context, s *session, _ []string) error {
		// The browser tools run here, wherever the jobs do.
		ownFlags := []string{ // the browser tools use these flags, even with a remote fleet
			"allow-private", "own-servers", "proxies", "proxy-by-name",
			"browser-bin", "browser-args", "browser-sandbox", "browser-cdp-url", "browser-headless",
		}
		if err := s.checkFleetFlags(cmd.Flags(), ownFlags...); err != nil {
			return err
		}
		cfg := mcpserver.Config{Settings: &s.settings, Version: version(), Eval: *eval, TrustClient: *trust, Logger: s.log}
		if *files != "" {
			dir, err := filepath.Abs(*files)
			if err == nil {
				cfg.Files, err = os.OpenRoot(dir)
			}
			if err != nil {
				return usagef("--files: %w", err)
			}
			defer cfg.Files.Close()
		}
		return mcpserver.Run(ctx, cfg, s.Stdin, s.Stdout)
	})
}
