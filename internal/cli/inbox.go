package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/app"
	"github.com/trawlfleet/trawl/internal/export"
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
		err := s.eachAsk(ctx, func(fleet *app.Fleet, ask *tasks.Ask) error {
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
func (s *session) eachAsk(ctx context.Context, use func(*app.Fleet, *tasks.Ask) error) error {
	s.mentionServe()
	return app.EachLive(ctx, &s.settings, s.log, func(fleet *app.Fleet) error {
		asks, err := fleet.Asks(ctx, "*")
		for i := 0; i < len(asks) && err == nil; i++ {
			err = use(fleet, asks[i])
		}
		return err
	})
}

func (s *session) printAsk(ctx context.Context, fleet *app.Fleet, ask *tasks.Ask, dir string) (err error) {
	if s.json || dir != "" {
		if ask.Screenshot, err = fleet.Picture(ctx, ask.ScreenshotObject); err != nil {
			return err
		}
	}
	var path string
	if dir != "" && ask.Screenshot != nil {
		if path, err = export.SaveDownload(dir, ask.ID+".jpg", ask.Screenshot); err != nil {
			return err
		}
	}
	if s.json {
		return writeJSON(s.Stdout, ask)
	}
	if path == "" && ask.ScreenshotObject != "" {
		path = "trawl inbox --screenshots DIR"
	}
	return write(s.Stdout, describeAsk(ask, path)+fmt.Sprintf("  Answer   %s\n\n", howToAnswer(ask)))
}

// describeAsk keeps each of the page's texts to one line, so that none can pose as another.
func describeAsk(ask *tasks.Ask, screenshot string) string {
	var out strings.Builder
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&out, "  %-8s %s\n", label, oneLine(text))
		}
	}
	fmt.Fprintf(&out, "%s: the job %s waits for a person (%s), for %s more\n", ask.ID, ask.Job, ask.Kind, time.Until(ask.Expires).Round(time.Second))
	line("Name", ask.Name)
	line("Prompt", ask.Prompt)
	line("Page", ask.URL)
	line("Title", ask.Title)
	line("Heading", ask.Heading)
	line("Text", ask.Text)
	line("Reason", ask.Reason)
	line("Action", ask.Action)
	if ask.Ticked > 0 {
		line("Ticked", fmt.Sprintf("%d of the rows", ask.Ticked))
	}
	for _, v := range ask.Values {
		line("Value", v.Describe())
	}
	if ask.Kind == tasks.AskApproval {
		line("Why", ask.Message)
	} else {
		line("Asks", ask.Message)
	}
	line("Always", describeKinds(ask))
	line("Picture", screenshot)
	return out.String()
}

// describeKinds says what an answer of "always" allows.
func describeKinds(ask *tasks.Ask) string {
	var kinds []string
	for _, kind := range ask.Always {
		kinds = append(kinds, kind.String())
	}
	return strings.Join(kinds, ", and ")
}

func howToAnswer(ask *tasks.Ask) string {
	if len(ask.Always) > 0 {
		return fmt.Sprintf("trawl approve %s, with --always if it only reads, or trawl deny %[1]s", ask.ID)
	}
	if ask.Kind == tasks.AskApproval {
		return fmt.Sprintf("trawl approve %s, or trawl deny %[1]s", ask.ID)
	}
	ways := []string{"trawl answer " + ask.ID + " TEXT", "trawl deny " + ask.ID}
	if ask.CanTakeOver {
		ways = slices.Insert(ways, 1, "trawl answer "+ask.ID+" --take-over")
	}
	return strings.Join(ways, ", or ")
}
