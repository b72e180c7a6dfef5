package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/doctor"
)

func newDoctor(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the browser, Tesseract, NATS, Redis and the model",
		Long: `Try the browser, Tesseract, NATS, Redis and the model with these settings, and
say how to mend what fails. The model is sent one short request. The exit status
is 1 if a check has failed.`,
		Example: "  trawl doctor\n  trawl doctor --env-file .env --json",
		Args:    cobra.NoArgs,
	}
	groups := config.GroupNATS | config.GroupDataDir | config.GroupRedis | config.GroupAgentWorker
	return newCommand(p, cmd, groups, slog.LevelWarn, func(ctx context.Context, s *session, _ []string) error {
		findings := doctor.Diagnose(ctx, &s.settings, s.log)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, f := range findings {
			if err := s.printFinding(f); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Health == doctor.HealthFailed }) {
			return exitFailed
		}
		return nil
	})
}

func (s *session) printFinding(f doctor.Finding) error {
	text := fmt.Sprintf("%-8s %-8s %s\n", f.Check, f.Health, f.Detail)
	if f.Fix != "" {
		text += fmt.Sprintf("%-17s To mend it: %s\n", "", f.Fix)
	}
	return s.printOne(f, text)
}
