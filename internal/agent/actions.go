package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxRepairs is how often the model may correct an answer that breaks the schema.
const maxRepairs = 2

// An ending is returned by a tool that ends the run. Its err is nil for success.
type ending struct{ err error }

func (e *ending) Error() string { return "the run has ended" }

// element returns the role and name of ref, as the model saw them.
func (r *run) element(ref string) string {
	for line := range strings.Lines(r.page.Text) {
		if before, _, ok := strings.Cut(line, " [ref="+ref+"]"); ok {
			return before
		}
	}
	return ref
}

func (r *run) click(ctx context.Context, a *args) (string, error) {
	return "Clicked " + r.element(a.Ref) + ".", r.Browser.Click(ctx, a.Ref)
}

func (r *run) hover(ctx context.Context, a *args) (string, error) {
	return "Hovered over " + r.element(a.Ref) + ".", r.Browser.Hover(ctx, a.Ref)
}

func (r *run) typeText(ctx context.Context, a *args) (string, error) {
	outcome := "Typed into " + r.element(a.Ref)
	if a.Submit {
		outcome += ", and pressed Enter"
	}
	return outcome + ".", r.Browser.Type(ctx, a.Ref, a.Text, a.Submit)
}

func (r *run) choose(ctx context.Context, a *args) (string, error) {
	chosen, err := r.Browser.Select(ctx, a.Ref, a.Value)
	return fmt.Sprintf("Selected %.200q in %s.", chosen, r.element(a.Ref)), err
}

func (r *run) press(ctx context.Context, a *args) (string, error) {
	return "Pressed " + a.Key + ".", r.Browser.Press(ctx, a.Key)
}

func (r *run) scroll(ctx context.Context, a *args) (string, error) {
	direction := cmp.Or(a.Direction, "down")
	moved, err := r.Browser.Scroll(ctx, a.Ref, direction, a.Amount)
	if moved == 0 {
		return "Nothing moved: it scrolls no further that way.", err
	}
	return fmt.Sprintf("Scrolled %d pixels (%s).", moved, direction), err
}

func (r *run) goTo(ctx context.Context, a *args) (string, error) {
	base, err := weburl.NewBase(r.page.URL)
	if err != nil || !strings.HasPrefix(r.page.URL, "http") {
		base, _ = weburl.NewBase(r.Start) // the page is one of the browser's own
	}
	u, err := base.Resolve(a.URL)
	if err != nil {
		return "", fmt.Errorf("%.200q: %w", a.URL, err)
	}
	return fmt.Sprintf("Opened %.300s.", u), r.Browser.Navigate(ctx, u.String())
}

func (r *run) wait(ctx context.Context, a *args) (string, error) {
	limit, length := time.Duration(r.Job.MaxWait), time.Duration(a.MS)*time.Millisecond
	if a.Text != "" {
		return "The text has appeared.", r.Browser.WaitForText(ctx, a.Text, cmp.Or(length, limit))
	}
	length = cmp.Or(length, min(time.Second, limit))
	return fmt.Sprintf("Waited %s.", length), stopwatch.Sleep(ctx, length)
}

func (r *run) done(_ context.Context, a *args) (string, error) {
	if len(r.Job.Schema) == 0 && (a.Data == nil || string(a.Data) == "null") {
		return "Finished.", &ending{}
	}
	problem := r.Schema.Check(a.Data)
	if problem == nil {
		r.result.Data = a.Data
		return "Finished.", &ending{}
	}
	if r.repairs++; r.repairs > maxRepairs {
		return "", &ending{tasks.Errorf(tasks.CodeSchemaMismatch, "the model's answer breaks the schema, even after %d repair rounds: %v", maxRepairs, problem)}
	}
	return "", fmt.Errorf(`"data" breaks the schema: %w; call done again with it corrected`, problem)
}

func (r *run) giveUp(_ context.Context, a *args) (string, error) {
	return "", &ending{tasks.Errorf(tasks.CodeGaveUp, "the agent gave up: %s", cmp.Or(a.Why, a.Reason, "it gave no reason"))}
}

var errNoCall = errors.New("your reply called no tool; call exactly one, and use done to give the answer")
