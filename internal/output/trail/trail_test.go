package trail_test

import (
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/output/trail"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func step(attempt, seen string) *tasks.TraceStep {
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	return &tasks.TraceStep{
		Task: "t", Attempt: attempt, Seen: seen,
		Step: tasks.Step{Number: 1, Time: noon, URL: "https://a.example/", Action: "click", Tokens: 9},
	}
}

func TestTextIndentsWhatAPageWrote(t *testing.T) {
	t.Parallel()
	const want = `Task j.t, at https://a.example/

Step 1, at 2026-03-01T12:00:00Z
  URL      https://a.example/
  Seen     Welcome
           Step 2
  Decided  click, by the model, in 9 tokens

End
  Status   running

`
	testkit.Equal(t, "text", trail.New("j", []*tasks.TraceStep{step("a", "Welcome\nStep 2")}, nil).Text(), want)
	testkit.Equal(t, "no steps", trail.New("j", nil, nil).Text(), "No task of j has taken a step yet.\n")
}

func TestTextShowsARestartAndTheEnding(t *testing.T) {
	t.Parallel()
	result := &tasks.Result{Task: "t", Status: tasks.StatusTimeout, Error: &tasks.Error{Code: tasks.CodeTimeout, Message: "too slow"}}
	text := trail.New("j", []*tasks.TraceStep{step("a", ""), step("a", ""), step("b", "")}, []*tasks.Result{result}).Text()
	testkit.Equal(t, "restarts", strings.Count(text, "Another worker started the task again."), 1)
	testkit.Contains(t, text, "Cause    timeout: too slow")
}

func TestHTMLEscapesThePageAndEmbedsItsPicture(t *testing.T) {
	t.Parallel()
	seen := step("a", "<script>alert(1)</script>")
	seen.Screenshot = []byte("abc")
	var out strings.Builder
	testkit.Check(t, trail.New("j", []*tasks.TraceStep{seen}, nil).WriteHTML(&out))
	testkit.Contains(t, out.String(), "&lt;script&gt;", "data:image/jpeg;base64,YWJj")
	testkit.Lacks(t, out.String(), "<script")
}
