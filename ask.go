package trawl

import (
	"context"

	"github.com/trawlfleet/trawl/internal/fleet/client"
)

// attend puts each of a job's questions to the program once, until the job ends.
func (f *Fleet) attend(run *client.Run, askWatcher *client.AskWatcher) {
	answers := map[string]Answer{} // kept for a task that does not take its answer at once
	askWatcher.Run(run.Running, run.Store, func(waiting context.Context, ask *Ask) bool {
		answer, known := answers[ask.ID]
		if !known {
			answer = f.consult(waiting, run, *ask)
			answers[ask.ID] = answer
		}
		if waiting.Err() != nil {
			return true
		}
		err := run.Asks.Answer(run.Context, ask, answer)
		if err != nil {
			f.log.WarnContext(run.Context, "an answer was not taken", "job", ask.Job, "ask", ask.ID, "error", err)
		}
		return err == nil
	})
}

func (f *Fleet) consult(ctx context.Context, run *client.Run, ask Ask) Answer {
	ask.Screenshot, _ = run.Files.Picture(ctx, ask.ScreenshotObject) // the question stands without it
	answer := f.ask(ctx, new(ask))
	answer.ID = ask.ID
	if ask.Check(&answer) != nil {
		return Answer{Approve: new(false)}
	}
	return answer
}
