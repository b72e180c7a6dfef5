package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newMap(p Process) *cobra.Command {
	return newKind(p, tasks.KindMap, &cobra.Command{
		Use:     "map URL...",
		Short:   "List a site's URLs and titles",
		Example: "  trawl map example.com --limit 200",
	})
}

func newScrape(p Process) *cobra.Command {
	return newKind(p, tasks.KindScrape, &cobra.Command{
		Use:   "scrape URL...",
		Short: "Read pages as Markdown, or as typed data",
		Example: `  trawl scrape example.com/pricing > pricing.md
  trawl scrape shop.example/p/1 shop.example/p/2 --schema product.json`,
	})
}

func newCrawl(p Process) *cobra.Command {
	return newKind(p, tasks.KindCrawl, &cobra.Command{
		Use:   "crawl URL...",
		Short: "Follow a site's links, and scrape each page",
		Example: `  trawl crawl example.com/docs/ --json > docs.jsonl
  trawl crawl shop.example --prompt 'The product on this page' --schema product.json
  trawl crawl acme.example globex.example --per site --fields email,phone,address`,
	})
}

// newKind makes a command whose arguments are the start URLs of a job.
func newKind(p Process, kind tasks.Kind, cmd *cobra.Command) *cobra.Command {
	return newJobCommand(p, cmd, []string{"kind", "record"}, func(_ *session, args []string) (tasks.Job, []string, error) {
		job := tasks.Job{Kind: kind, URLs: args}
		if len(args) == 1 {
			job.URL, job.URLs = args[0], nil
		}
		return job, args, nil
	})
}

func newAgent(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agent URL PROMPT",
		Short:   "Pursue a prompt on a site, in a browser if need be",
		Example: `  trawl agent shop.example 'Search for "lantern", and give the price of the cheapest'`,
		Args:    cobra.MaximumNArgs(2),
	}
	return newJobCommand(p, cmd, []string{"kind"}, func(_ *session, args []string) (tasks.Job, []string, error) {
		if len(args) == 1 && cmd.Flags().Changed("rows") && !cmd.Flags().Changed("prompt") {
			args = []string{"", args[0]} // each row has its own URL
		}
		given := slices.Concat(args, []string{"", ""}) // either may come from its flag
		return tasks.Job{Kind: tasks.KindAgent, URL: given[0], Prompt: given[1]}, given[:1], nil
	})
}
