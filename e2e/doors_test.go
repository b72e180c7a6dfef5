package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// storeRecrawl stores the job "lamps", which has a result of each kind that needs explaining, and has lost work to an outage.
func storeRecrawl(t *testing.T, natsURL string) {
	t.Helper()
	logger, _ := testkit.Logger(t)
	q := testkit.Must(queue.Open(t.Context(), queue.Config{URL: natsURL, Logger: logger}))
	defer q.Close()
	for _, text := range []string{
		`{"task":"1","url":"https://shop.example/arc","title":"Arc","status":"done","change":"changed",
		  "data":{"name":"Arc","price":null,"bulbs":12},"ungrounded":["/bulbs"],"rejected":{"/price":"<b>11</b>\u001b[2J"},
		  "diff":{"/name":{"from":"Bow","to":"Arc"}}}`,
		`{"task":"2","url":"https://shop.example/orb","title":"Orb","status":"skipped","change":"removed","depth":1,
		  "error":{"code":"removed","message":"it is gone"},"previous":{"name":"Orb lamp","price":40,"bulbs":1}}`,
	} {
		r := &tasks.Result{Type: tasks.TypeResult, Job: "lamps", Tier: tasks.TierHTTP}
		testkit.Check(t, json.Unmarshal([]byte(text), r))
		testkit.Must(q.PutResult(t.Context(), r))
	}

	job := tasks.Job{
		ID: "lamps", Kind: tasks.KindCrawl, URL: "shop.example", Since: "before",
		Schema: json.RawMessage(`{"properties":{"name":{},"price":{},"bulbs":{}}}`),
	}
	record := &queue.JobRecord{Spec: testkit.Must(job.Resolve()), Submitted: time.Now()}
	s := record.Summary()
	s.Status, s.Tasks, s.Counts = tasks.StatusDone, 2, map[tasks.Status]int{tasks.StatusDone: 1, tasks.StatusSkipped: 1}
	s.Rejected, s.Ungrounded, s.ModelReason = 1, 1, "the prompt picks among like pages"
	s.Incomplete = &tasks.Incomplete{Code: tasks.CodeNetwork, Message: "shop.example was down", Sitemaps: 1}
	testkit.Must(q.PutSummary(t.Context(), &s))
	testkit.Check(t, q.PutJob(t.Context(), record)) // last, or it would be taken up as work
}

func TestEveryDoorTellsOfGuessesChangesAndLostWork(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	serve := f.start("trawl", "serve", "--nats-listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	serve.awaitLog(`"msg":"dispatching"`)
	testkit.Eventually(t, "serve prints its address", func() bool { return serve.stdout.String() != "" })
	natsURL := strings.TrimSpace(strings.TrimPrefix(serve.stdout.String(), "export NATS_URL="))
	storeRecrawl(t, natsURL)

	f.setenv("NATS_URL", natsURL)
	said := f.start("trawl", "results", "lamps", "--follow").exits(3).stderr.String()
	testkit.Contains(t, said,
		`rejected: https://shop.example/arc: left empty, since the page does not show it: /price (the model guessed "<b>11</b>\u001b[2J")`,
		"ungrounded: https://shop.example/arc: the page does not show /bulbs",
		"changed: https://shop.example/arc\n  /name: \"Bow\" -> \"Arc\"",
		"removed: https://shop.example/orb\n  Its last data: {", `"name": "Orb lamp"`,
		"do not show them: 1.", "from their pages: 1.", "Why the model judged pages: the prompt picks among like pages.",
		"Incomplete: shop.example was down. Sitemaps left: 1. To get the rest, run: trawl retry lamps\n")
	testkit.Lacks(t, said, "\x1b")

	a := newAPI(t, serve.httpURL())
	testkit.Contains(t, a.do("GET", "/v1/jobs/lamps", "", http.StatusOK), `"complete":false`, `"incomplete":{"code":"network"`)
	resp, csv := a.exchange("GET", "/v1/jobs/lamps/results?format=csv", "") //nolint:bodyclose // exchange has closed it
	testkit.Equal(t, "Trawl-Complete", resp.Header.Get("Trawl-Complete"), "false")
	testkit.Contains(t, resp.Header.Get("Content-Disposition"), "lamps.partial.csv")
	testkit.Contains(t, csv, "url,name,price,bulbs,change,status,error,diff,ungrounded,rejected\n", "/orb,Orb lamp,40,1,removed,skipped,")

	v := f.view(serve.httpURL())
	v.sees("incomplete")
	v.click("lamps")
	v.sees("Incomplete: shop.example was down. Sitemaps left: 1.", "trawl retry lamps", "the prompt picks among like pages",
		"Values rejected and left empty: 1.", "Values that the model worked out: 1.",
		"Rejected. The page does not show <b>11</b>", "Worked out.", "Was Bow.", "Orb lamp")
	v.click("Arc")
	v.sees("Rejected guesses", "Changes", "Bow")
}

func TestFollowedResultsEndWithWhetherTheyAreComplete(t *testing.T) {
	t.Parallel()
	site, open := gatedSite(t, 6)
	a := newAPI(t, newMachine(t).serve())
	a.do("POST", "/v1/jobs", `{"id":"docs","kind":"crawl","nav_timeout":"1h","url":"`+site.URL+`"}`, http.StatusAccepted)

	req := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, a.url+"/v1/jobs/docs/results?follow=true", nil))
	resp, err := http.DefaultTransport.RoundTrip(req)
	testkit.Check(t, err)
	defer resp.Body.Close()
	open()
	testkit.Must(io.Copy(io.Discard, resp.Body))
	testkit.Equal(t, "the trailer", resp.Trailer.Get("Trawl-Complete"), "true")
}
