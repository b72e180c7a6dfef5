package firecrawl

import (
	"cmp"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An action is a step that is taken on a page before it is read.
type action struct {
	Type         string `json:"type"`
	Selector     string `json:"selector"`
	Milliseconds int    `json:"milliseconds"`
	Text         string `json:"text"`
	Key          string `json:"key"`
	Direction    string `json:"direction"`
	Script       string `json:"script"`
	picture

	All       given   `json:"all"`
	Paper     string  `json:"format"`
	Landscape given   `json:"landscape"`
	Scale     float64 `json:"scale"`
}

func (o *scrapeOptions) applyActions(job *tasks.Job) error {
	const maxWaitFor = 600_000
	if o.WaitFor < 0 || o.WaitFor > maxWaitFor {
		return badRequest("waitFor: must be from 0 to %d milliseconds, not %d", maxWaitFor, o.WaitFor)
	}
	if o.WaitFor > 0 {
		job.Actions = append(job.Actions, tasks.Action{Do: tasks.DoWait, MS: o.WaitFor})
	}
	for _, a := range o.Actions {
		step, err := a.step(job)
		if err != nil {
			return err
		}
		job.Actions = append(job.Actions, step)
	}
	return nil
}

// step returns the action as Trawl's, and gives the job what a screenshot needs of it.
// It passes on every argument, so that [tasks.Job.Resolve] refuses one that has no place.
func (a *action) step(job *tasks.Job) (tasks.Action, error) {
	step := tasks.Action{
		Do: a.Type, Selector: a.Selector, MS: a.Milliseconds, Text: a.Text, Key: a.Key, Direction: a.Direction, Script: a.Script,
	}
	const letter = "a page is printed upright on Letter, at full size"
	err := cmp.Or(
		refuseIf(bool(a.All), "actions.all", "a click is on one element, so give a step for each"),
		refuseIf(a.Paper != "" && a.Paper != "Letter", "actions.format", letter),
		refuseIf(bool(a.Landscape), "actions.landscape", letter),
		refuseIf(a.Scale != 0 && a.Scale != 1, "actions.scale", letter),
	)
	switch a.Type {
	case "wait", "click", "press", "pdf":
	case "scroll":
		step.Direction = cmp.Or(a.Direction, "down")
	case "write":
		step.Do, step.Selector, step.Append = tasks.DoType, cmp.Or(a.Selector, ":focus"), true
	case "screenshot":
		step.FullPage = &a.FullPage
		err = cmp.Or(err, a.applyTo(job))
	case "scrape":
		step.Do = tasks.DoHTML
	case "executeJavascript":
		step.Do = tasks.DoScript
	default:
		err = badRequest("actions: %.40q is not wait, click, write, press, scroll, screenshot, scrape, executeJavascript or pdf", a.Type)
	}
	return step, err
}
