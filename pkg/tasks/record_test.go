package tasks_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestRecordRefusesWhatWouldKeepAPersonFromShowingTheJob(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		`"kind":"scrape"`:         "record: applies only to an agent",
		`"urls":["b.example"]`:    "from one start URL",
		`"rows":[{"a":"1"}]`:      "record: is for one run",
		`"learn":false`:           "learn: is false",
		`"render":"never"`:        "record needs a browser",
		`"device":"mobile"`:       "device: is mobile",
		`"dry_run":true`:          "dry_run: would stop the person",
		`"ask_timeout":"0s"`:      "ask_timeout: is 0",
		`"model":"a-large-model"`: "model: has no effect while a person does the job",
	} {
		job := testkit.Must(tasks.ParseJob([]byte(`{"url":"a.example","prompt":"Pay","record":true,` + fields + `}`)))
		_, err := job.Resolve()
		testkit.Fails(t, err, want)
	}
}

func TestARequestToRecordIsAnsweredByTakingThePageOrByNo(t *testing.T) {
	t.Parallel()
	ask := tasks.Ask{Kind: tasks.AskRecord}
	testkit.Check(t, ask.Check(&tasks.Answer{Live: true}))
	testkit.Check(t, ask.Check(&tasks.Answer{Approve: new(false)}))
	testkit.Fails(t, ask.Check(&tasks.Answer{Approve: new(true)}), "take the page over")
	testkit.Fails(t, ask.Check(&tasks.Answer{Text: "done"}), "take the page over")
}
