package store

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestASummaryStoredWithoutCompleteGetsItFromItsResults(t *testing.T) {
	t.Parallel()
	answered := func(status int) tasks.Result {
		return tasks.Result{Status: tasks.StatusError, HTTPStatus: status, Error: tasks.Errorf(tasks.CodeHTTPStatus, "%d", status)}
	}
	refused := tasks.Result{Status: tasks.StatusError, Error: tasks.Errorf(tasks.CodeNetwork, "refused")}
	for name, c := range map[string]struct {
		ending   string
		failures []tasks.Result
		want     *tasks.Incomplete
	}{
		"no failure":    {`"status":"done"`, nil, nil},
		"broken pages":  {`"status":"done"`, []tasks.Result{answered(404), answered(404), answered(500)}, nil},
		"a dead host":   {`"status":"done"`, []tasks.Result{refused, answered(404)}, &tasks.Incomplete{Code: tasks.CodeNetwork, Message: "refused", Tasks: 1}},
		"a run of 502s": {`"status":"done"`, []tasks.Result{answered(502), answered(502), answered(502)}, &tasks.Incomplete{Code: tasks.CodeHTTPStatus, Message: "502", Tasks: 3}},
		"a budget": {
			`"status":"budget","error":{"code":"budget","message":"spent"},"unstarted":7`, nil,
			&tasks.Incomplete{Code: tasks.CodeBudget, Message: "spent", Tasks: 7},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := setup(t)
			for i, r := range c.failures {
				r.Job, r.Task = "a", fmt.Sprint(i)
				testkit.Must(q.Results.Put(t.Context(), &r, Notes{}))
			}
			stored := fmt.Sprintf(`{"type":"summary","job":"a","kind":"scrape",%s,"tasks":%d,"counts":{"error":%[2]d}}`, c.ending, len(c.failures))
			testkit.Must(q.Conn.Write(t.Context(), streams.TopicOut.Subject("a", tasks.SummaryToken), json.RawMessage(stored)))

			s := testkit.Must(q.Jobs.Status(t.Context(), "a"))
			testkit.Equal(t, "complete", s.Complete, c.want == nil)
			testkit.Equal(t, "incomplete", s.Incomplete, c.want)
		})
	}
}
