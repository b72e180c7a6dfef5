package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newInbox(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inbox",
		Short:   "List the approvals and questions that agents are waiting for",
		Example: "  trawl inbox --screenshots shots/",
		Args:    cobra.NoArgs,
	}
	dir := cmd.Flags().String("screenshots", "", "save each question's screenshot in this `directory`")
	return newClient(p, cmd, func(ctx context.Context, s *session, _ []string) error {
		if *dir != "" {
			if err := os.MkdirAll(*dir, 0o700); err != nil {
				return usagef("--screenshots: %w", err)
			}
		}
		waiting := 0
		err := s.eachAsk(ctx, func(fleet *client.Fleet, ask *tasks.Ask) error {
			waiting++
			return s.printAsk(ctx, fleet, ask, *dir)
		})
		if waiting == 0 && err == nil && !s.json {
			say(s.Stderr, "No task is waiting.")
		}
		return err
	})
}

// eachAsk calls use for what the fleet's tasks wait for, or else those of the embedded runs.
func (s *session) eachAsk(ctx context.Context, use func(*client.Fleet, *tasks.Ask) error) error {
	s.mentionServe()
	return client.EachLive(ctx, &s.settings, s.log, func(fleet *client.Fleet) error {
		asks, err := fleet.Asks.List(ctx, "*")
		for i := 0; i < len(asks) && err == nil; i++ {
			err = use(fleet, asks[i])
		}
		return err
	})
}

func (s *session) printAsk(ctx context.Context, fleet *client.Fleet, ask *tasks.Ask, dir string) (err error) {
	if s.json || dir != "" {
		ask.Screenshot, err = fleet.Files.Picture(ctx, ask.ScreenshotObject)
		if err != nil {
			return err
		}
	}
	var path string
	if dir != "" && ask.Screenshot != nil {
		path, err = export.SaveDownload(dir, ask.ID+".jpg", ask.Screenshot)
		if err != nil {
			return err
		}
	}
	if path == "" && ask.ScreenshotObject != "" {
		path = "trawl inbox --screenshots DIR"
	}
	return s.printOne(ask, export.DescribeAsk(ask, path)+fmt.Sprintf("  Answer   %s\n\n", export.HowToAnswer(ask)))
}
