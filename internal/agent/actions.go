package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// element returns the role and name of ref, as the model saw them.
func (r *run) element(ref string) string {
	e := r.page.Element(ref)
	switch {
	case e == nil:
		return ref
	case e.Twin && e.Row != "":
		return fmt.Sprintf("%s in %q", e, e.Row)
	}
	return e.String()
}

func (r *run) click(ctx context.Context, a *args) (outcome string, err error) {
	switch {
	case a.Ref != "":
		outcome, err = "Clicked "+r.element(a.Ref)+".", r.Browser.Click(ctx, a.Ref)
	case a.X == nil || a.Y == nil:
		return "", errors.New(`click needs the argument "ref", or both "x" and "y"`)
	case !r.sighted:
		return "", errors.New(`a click by "x" and "y" needs a screenshot, and there is none; use "ref"`)
	default:
		outcome, err = fmt.Sprintf("Clicked at %d,%d.", *a.X, *a.Y), r.Browser.ClickAt(ctx, *a.X, *a.Y)
	}
	if r.Browser.AsksForFile() {
		outcome += " It asks for a file, which only upload can give, from the job's inputs."
	}
	return outcome, err
}

func (r *run) drag(ctx context.Context, a *args) (string, error) {
	return "Dragged " + r.element(a.From) + " onto " + r.element(a.To) + ".", r.Browser.Drag(ctx, a.From, a.To)
}

func (r *run) back(ctx context.Context, _ *args) (string, error) {
	return "Went back.", r.Browser.Back(ctx)
}

func (r *run) reload(ctx context.Context, _ *args) (string, error) {
	return "Reloaded the page.", r.Browser.Reload(ctx)
}

func (r *run) tab(ctx context.Context, a *args) (string, error) {
	return fmt.Sprintf("Turned to tab %d.", a.N), r.Browser.SwitchTab(ctx, a.N)
}

func (r *run) hover(ctx context.Context, a *args) (string, error) {
	return "Hovered over " + r.element(a.Ref) + ".", r.Browser.Hover(ctx, a.Ref)
}

func (r *run) choose(ctx context.Context, a *args) (string, error) {
	chosen, err := r.Browser.Select(ctx, a.Ref, a.Value)
	a.selected = chosen
	return fmt.Sprintf("Selected in %s, which now shows %.200q.", r.element(a.Ref), chosen), err
}

func (r *run) press(ctx context.Context, a *args) (string, error) {
	return "Pressed " + a.Key + ".", r.Browser.Press(ctx, a.Key)
}

func (r *run) scroll(ctx context.Context, a *args) (string, error) {
	direction := cmp.Or(a.Direction, "down")
	moved, err := r.Browser.Scroll(ctx, a.Ref, direction, a.Amount)
	a.scrolled = moved
	if moved == 0 {
		return "Nothing moved: it scrolls no further that way.", err
	}
	return fmt.Sprintf("Scrolled %d pixels (%s).", moved, direction), err
}

func (r *run) goTo(ctx context.Context, a *args) (string, error) {
	base, err := weburl.NewBase(r.url)
	if err != nil || !strings.HasPrefix(r.url, "http") {
		base, _ = weburl.NewBase(r.Start) // the page is one of the browser's own
	}
	u, err := base.Resolve(a.URL)
	if err != nil {
		return "", fmt.Errorf("%.200q: %w", a.URL, err)
	}
	if err := r.Approver.VetURL(ctx, u); err != nil {
		return "", err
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

var errNoCall = errors.New("your reply called no tool; call exactly one, and use done to give the answer")
