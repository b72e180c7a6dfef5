package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/estimate"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func (r *jobRun) printEstimate(ctx context.Context, fleet *client.Fleet, job *tasks.Job) error {
	home := client.HomeOf(&r.settings, fleet)
	rules, err := home.Rules(ctx)
	if err != nil {
		return err
	}
	e, err := estimate.Job(ctx, estimate.Config{
		Recipes: roles.Recipes(home), Concurrency: r.settings.Concurrency,
		Rate: func(domain string) float64 { return rules.Limit(domain, r.settings.Rate).Rate },
		Run: func(ctx context.Context, job *tasks.Job, each func(*tasks.Result)) (*tasks.Summary, error) {
			admission, err := r.submit(ctx, fleet, job)
			if err != nil {
				return nil, err
			}
			return fleet.Results.Each(ctx, admission.ID, true, func(result *tasks.Result) error {
				each(result)
				return nil
			})
		},
	}, job)
	if err != nil {
		return err
	}
	return r.printOne(e, describeEstimate(e, job))
}

func describeEstimate(e *estimate.Estimate, job *tasks.Job) string {
	cost := func(c tasks.Cost) string {
		if c.Unknown {
			return "unknown"
		}
		return fmt.Sprintf("$%.2f", c.Dollars())
	}
	pages := fmt.Sprint(e.Pages)
	if e.AtLeast {
		pages = "at least " + pages + "; the site has no full sitemap, and all below grows with its pages"
	}
	rows := [][]string{{"Pages", pages}, {"Rows", fmt.Sprint(e.Rows)}}
	if job.CallsModel() {
		rows = append(rows,
			[]string{"Templates", fmt.Sprint(e.Templates)},
			[]string{"Model calls", fmt.Sprint(e.Calls)},
			[]string{"Tokens", fmt.Sprintf("%d; if no recipe holds, %d", e.Tokens, e.MostTokens)},
			[]string{"Cost", fmt.Sprintf("%s; if no recipe holds, %s", cost(e.CostUSD), cost(e.MostCostUSD))},
		)
	}
	rows = append(rows, []string{"Time", (time.Duration(e.DurationMS) * time.Millisecond).Round(time.Second).String()})
	text := table(rows) + fmt.Sprintf("From a sample of %d pages, which took %s.\n", e.Sampled, e.Usage)
	if e.ModelReason != "" {
		text += "Each page costs a call because " + e.ModelReason + ".\n"
	}
	if job.CallsModel() && job.OverBudget(tasks.Usage{TotalTokens: e.Tokens, CostUSD: e.CostUSD}) {
		text += "That is more than the job's budget; raise --budget-tokens or --budget-usd.\n"
	}
	return text
}
