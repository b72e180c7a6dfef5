package dispatcher_test

import (
	"cmp"
	"errors"
	"testing"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAJobThatIsWithdrawnRunsNoTask(t *testing.T) {
	t.Parallel()
	forShards(t, func(r *rig, shards int) {
		t := r.t
		few, many := &web{sites: 5, pages: 3}, &web{sites: 2000, pages: 3} // the second is read in the background
		var ids []string
		for _, job := range []*tasks.Job{few.job("small"), many.job("large"), many.job("")} {
			receipt := testkit.Must(r.Jobs.Submit(t.Context(), job))
			id := cmp.Or(job.ID, tasks.ReceiptID(receipt))
			testkit.Equal(t, "the job", testkit.Must(r.Jobs.Withdraw(t.Context(), id)).Job, id)
			ids = append(ids, id)
		}
		r.serve(few)
		r.lead(shards, t.TempDir())
		r.accept(&tasks.Job{ID: "last", URL: pageURL(0, 0)})
		r.follow("last")

		for _, id := range ids {
			testkit.Eventually(t, id+" is accepted", func() bool { return testkit.Must(r.Jobs.Record(t.Context(), id)) != nil })
			results, summary := r.follow(id)
			testkit.Equal(t, id, []any{summary.Status, len(results)}, []any{tasks.StatusCanceled, 0})
			testkit.Check(t, r.Expiry.Erase(t.Context(), id))
		}
		testkit.Equal(t, "tasks that ran", few.runs.Load(), 1)
		halts := testkit.Must(r.Conn.Subjects(t.Context(), streams.LogStream, streams.TopicHalt.Subject("*")))
		testkit.Equal(t, "halts that are left", len(halts), 0)
	})
}

func TestAWithdrawalLeavesTheIDOfARefusedJobFree(t *testing.T) {
	t.Parallel()
	r := setup(t)
	refused := testkit.Must(r.Jobs.Submit(t.Context(), &tasks.Job{ID: "a", URL: "a.example", Since: "unknown"}))
	_, err := r.Jobs.Withdraw(t.Context(), "b")
	testkit.Equal(t, "another id is unknown", errors.Is(err, store.ErrNoJob), true)
	testkit.Must(r.Jobs.Withdraw(t.Context(), "a"))
	r.dispatch()
	testkit.Equal(t, "the verdict", testkit.Must(r.Jobs.Verdict(t.Context(), refused)).Job, tasks.ReceiptID(refused))

	r.work(succeed)
	r.submit("a.example")
	testkit.Equal(t, "the status", r.summary().Status, tasks.StatusDone)
}

func TestCancelingASubmissionSparesTheJobThatItRepeats(t *testing.T) {
	t.Parallel()
	r := setup(t)
	submit := func(id string) uint64 {
		return testkit.Must(r.Jobs.Submit(t.Context(), &tasks.Job{ID: id, URL: "a.example"}))
	}
	submit("kept")
	testkit.Check(t, r.Jobs.CancelSubmission(t.Context(), submit("kept"), "kept"))
	last := submit("canceled")
	testkit.Check(t, r.Jobs.CancelSubmission(t.Context(), last, "canceled"))
	r.dispatch()
	r.work(succeed)
	testkit.Must(r.Jobs.Verdict(t.Context(), last))
	for id, want := range map[string]tasks.Status{"kept": tasks.StatusDone, "canceled": tasks.StatusCanceled} {
		_, summary := r.follow(id)
		testkit.Equal(t, id, summary.Status, want)
	}
}
