package dispatcher_test

import (
	"context"
	"path"
	"testing"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func outage(code tasks.Code, message string) *tasks.Error {
	return &tasks.Error{Code: code, Message: message, Outage: true}
}

func TestAJobIsCompleteUnlessWorkWasLost(t *testing.T) {
	t.Parallel()
	type failures = map[string]*tasks.Error // by the last part of the URL
	for name, c := range map[string]struct {
		failures failures
		want     *tasks.Incomplete
	}{
		"no failure":     {nil, nil},
		"the pages' own": {failures{"1": tasks.Errorf(tasks.CodeHTTPStatus, "404"), "2": tasks.Errorf(tasks.CodeTimeout, "slow")}, nil},
		"a host":         {failures{"1": outage(tasks.CodeNetwork, "down")}, &tasks.Incomplete{Code: tasks.CodeNetwork, Message: "down", Tasks: 1}},
		"lost workers":   {failures{"1": tasks.Errorf(tasks.CodeWorkerLost, "died")}, &tasks.Incomplete{Code: tasks.CodeWorkerLost, Message: "died", Tasks: 1}},
		"no browser":     {failures{"1": tasks.Errorf(tasks.CodeBrowser, "missing")}, &tasks.Incomplete{Code: tasks.CodeBrowser, Message: "missing", Tasks: 1}},
		"mostly the model": {
			failures{"1": outage(tasks.CodeHTTPStatus, "502"), "2": outage(tasks.CodeModel, "babble"), "3": outage(tasks.CodeModel, "babble")},
			&tasks.Incomplete{Code: tasks.CodeModel, Message: "babble", Tasks: 3},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := setup(t)
			r.dispatch()
			r.submit("a.example/1", "a.example/2", "a.example/3")
			testkit.Equal(t, "complete, while it runs", testkit.Must(r.Jobs.Status(t.Context(), "a")).Complete, false)
			r.work(func(_ context.Context, w *worker.Work) error {
				if failure := c.failures[path.Base(w.URL)]; failure != nil {
					return failure
				}
				return nil
			})
			s := r.summary()
			testkit.Equal(t, "complete", s.Complete, c.want == nil)
			testkit.Equal(t, "incomplete", s.Incomplete, c.want)
		})
	}
}

func TestACanceledJobIsNotComplete(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.dispatch()
	r.submit("a.example/1", "a.example/2")
	testkit.Check(t, r.Jobs.Cancel(t.Context(), "a"))
	testkit.Equal(t, "incomplete", r.summary().Incomplete, &tasks.Incomplete{Code: tasks.CodeCanceled, Message: "the job was canceled", Tasks: 2})
}

func TestASitemapLostToAnOutageLeavesAJobIncomplete(t *testing.T) {
	t.Parallel()
	for failure, want := range map[*tasks.Error]*tasks.Incomplete{
		tasks.Errorf(tasks.CodeHTTPStatus, "404"): nil,
		outage(tasks.CodeNetwork, "down"):         {Code: tasks.CodeNetwork, Message: "https://a.example/robots.txt: down", Sitemaps: 1},
	} {
		r := setup(t)
		r.dispatch()
		receipt := testkit.Must(r.Jobs.Submit(t.Context(), &tasks.Job{ID: "a", Kind: tasks.KindMap, URL: "a.example"}))
		testkit.Must(r.Jobs.Verdict(t.Context(), receipt))
		r.work(func(_ context.Context, w *worker.Work) error {
			if w.Need == message.NeedSitemap {
				return failure
			}
			return nil
		})
		testkit.Equal(t, failure.Message, r.summary().Incomplete, want)
	}
}

func TestPartialResultsAreCounted(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.dispatch()
	r.submit("a.example/whole", "a.example/endless")
	r.work(func(_ context.Context, w *worker.Work) error {
		if w.URL == "https://a.example/endless" {
			w.Result.Partial = &tasks.Partial{Reason: tasks.PartialMaxScrolls}
		}
		return nil
	})
	testkit.Equal(t, "partial", r.summary().Partial, 1)
}
