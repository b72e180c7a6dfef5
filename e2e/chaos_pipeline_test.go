//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// pipelinePages is how many pages each run of a pipeline reads.
const pipelinePages = 6

// A pipeline is a schedule that delivers to each kind of destination.
type pipeline struct {
	*chaos
	site     *testkit.Site
	postgres *sinkserver.Postgres
	s3       *sinkserver.S3
	hook     *sinkserver.Receiver
}

// addPipeline starts the destinations, and adds their deaths to the faults. It comes before the roles, which need their secrets.
func (c *chaos) addPipeline() *pipeline {
	t := c.t
	p := &pipeline{
		c, testkit.NewSiteAt(t, "127.0.0.65", testkit.Star(pipelinePages-1, "A page")),
		sinkserver.StartPostgres(t), sinkserver.StartS3(t), sinkserver.StartReceiver(t),
	}
	secrets := map[string]any{}
	for name, value := range map[string]string{
		sinkserver.PostgresSecret: sinkserver.PostgresPassword, sinkserver.S3Secret: sinkserver.S3Key, sinkserver.HookSecret: sinkserver.HookKey,
	} {
		secrets[name] = map[string]string{"value": value, "domains": sinkserver.Host}
	}
	path := filepath.Join(t.TempDir(), "secrets.json")
	testkit.Check(t, os.WriteFile(path, testkit.Must(json.Marshal(secrets)), 0o600))
	c.setenv("TRAWL_SECRETS_FILE", path)
	c.others = append(c.others, killing(t, "PostgreSQL", p.postgres), killing(t, "S3", p.s3), killing(t, "the webhook's receiver", p.hook))
	return p
}

func killing(t *testing.T, name string, server interface {
	Start() error
	Stop()
},
) fault {
	t.Helper()
	isDown := false
	return fault{"kill " + name, func() (cure func()) {
		if isDown {
			return nil
		}
		isDown = true
		server.Stop()
		return func() {
			testkit.Check(t, server.Start())
			isDown = false
		}
	}}
}

// begin submits a schedule that is slow enough to remember all its runs.
func (p *pipeline) begin(faults int) {
	every := max(4*time.Second, time.Duration(faults)*time.Second/10)
	p.start("trawl", "crawl", p.site.URL, "--name", "tick", "--schedule", "@every "+every.String(),
		"--deliver", p.postgres.To("latest"), "--deliver", p.postgres.To("history")+"&mode=append", "--deliver", p.s3.To("chaos/pages.jsonl"),
		"--deliver", fmt.Sprintf(`{"to":%q,"secret":%q,"on":["result","summary"]}`, p.hook.URL, sinkserver.HookSecret)).exits(0)
}

func (p *pipeline) read(v any, args ...string) {
	testkit.Check(p.t, json.Unmarshal([]byte(p.start("trawl", append(args, "--json")...).exits(0).stdout.String()), v))
}

// end pauses the schedule, waits for its deliveries, and returns the ids of its runs.
func (p *pipeline) end() (ids []string) {
	var schedule tasks.Schedule
	testkit.Eventually(p.t, "the last run ends", func() bool {
		p.read(&schedule, "schedules", "pause", "tick")
		return schedule.Running() == nil
	})
	ticks := map[time.Time]bool{}
	for _, run := range slices.Backward(schedule.Runs) {
		testkit.Equal(p.t, run.Job+": complete, and its tick is new", []bool{run.Complete, !ticks[run.Tick]}, []bool{true, true})
		ids, ticks[run.Tick] = append(ids, run.Job), true
		for range 3 { // the longest back-off outlasts one wait
			if p.isDelivered(run.Job) {
				break
			}
		}
	}
	jobs := p.start("trawl", "jobs", "--json").exits(0).stdout.String()
	testkit.Equal(p.t, "the schedule's jobs", strings.Count(jobs, `"name":"tick"`), len(ids))
	return ids
}

func (p *pipeline) isDelivered(id string) bool {
	for deadline := time.Now().Add(testkit.Timeout); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		var summary tasks.Summary
		p.read(&summary, "status", id)
		if !summary.HasPendingDelivery() {
			return true
		}
	}
	return false
}

// check holds each destination to having every record of every run once.
func (p *pipeline) check() {
	t, ids := p.t, p.end()
	want := map[string]int{}
	for _, id := range ids {
		want[id+" /"] = 1
		for page := 1; page < pipelinePages; page++ {
			want[fmt.Sprintf("%s /%d", id, page)] = 1
		}
	}
	count := func(counts map[string]int, job, url string) { counts[job+" "+strings.TrimPrefix(url, p.site.URL)]++ }
	countResult := func(counts map[string]int, data []byte) {
		var r tasks.Result
		testkit.Check(t, json.Unmarshal(data, &r))
		count(counts, r.Job, r.URL)
	}

	rows := map[string]int{}
	for _, row := range testkit.Must(p.postgres.Query(t.Context(), "select job, url from history")) {
		count(rows, row[0], row[1])
	}
	testkit.Equal(t, "the table with history", rows, want)
	testkit.Equal(t, "the other table", testkit.Must(p.postgres.Query(t.Context(), "select job, count(*) from latest group by job")),
		[][]string{{ids[len(ids)-1], fmt.Sprint(pipelinePages)}})

	lines := map[string]int{}
	for key, content := range testkit.Must(p.s3.Objects(t.Context(), "chaos/")) {
		if strings.HasSuffix(key, ".jsonl") {
			for line := range strings.Lines(string(content)) {
				countResult(lines, []byte(line))
			}
		}
	}
	testkit.Equal(t, "the bucket", lines, want)

	heard, summaries := map[string]int{}, 0
	for _, m := range p.hook.Distinct() {
		if m.Type == tasks.OnSummary {
			summaries++
		} else {
			countResult(heard, m.Data)
		}
	}
	testkit.Equal(t, "the webhook", []any{heard, summaries}, []any{want, len(ids)})
	t.Logf("%d runs of the schedule, with %d records; %d webhooks came twice",
		len(ids), len(want), len(p.hook.Messages())-len(p.hook.Distinct()))
}
