//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Each run of a pipeline reads so many pages of each of its sites. Together they are more than TRAWL_SPILL_AFTER.
const pipelineSites, pipelinePages = 3, 6

// A pipeline is a schedule that delivers to each kind of destination.
type pipeline struct {
	*chaos
	sites    []string
	postgres *sinkserver.Postgres
	s3       *sinkserver.S3
	hook     *sinkserver.Receiver
}

// addPipeline starts the destinations, and adds their deaths to the faults. It comes before the roles, which need their secrets.
func (c *chaos) addPipeline() *pipeline {
	t := c.t
	p := &pipeline{chaos: c, postgres: sinkserver.StartPostgres(t), s3: sinkserver.StartS3(t), hook: sinkserver.StartReceiver(t)}
	t.Cleanup(c.restarting.Wait)
	for i := range pipelineSites {
		host := fmt.Sprint("127.0.0.", 91+i)
		p.sites = append(p.sites, testkit.NewSiteAt(t, host, starOf(host, pipelinePages-1, "A page")).URL)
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
	c.others = append(c.others, c.killing("PostgreSQL", p.postgres), c.killing("S3", p.s3), c.killing("the webhook's receiver", p.hook))
	return p
}

type restartable interface {
	Start() error
	Stop()
}

// killing returns a fault whose cure runs beside the next faults, since S3 takes 15 seconds to start.
func (c *chaos) killing(name string, server restartable) fault {
	var isDown atomic.Bool
	restart := func() {
		if err := server.Start(); err != nil {
			c.t.Error(err)
		}
		isDown.Store(false)
	}
	return fault{"kill " + name, func() (cure func()) {
		if isDown.Swap(true) {
			return nil
		}
		server.Stop()
		return func() { c.restarting.Go(restart) }
	}}
}

// begin submits a schedule that is slow enough to remember all its runs.
func (p *pipeline) begin(faults int) {
	every := max(8*time.Second, time.Duration(faults)*time.Second/10)
	p.ask("crawl", p.sites[0], p.sites[1], p.sites[2], "--name", "tick", "--schedule", "@every "+every.String(),
		"--deliver", p.postgres.To("latest"), "--deliver", p.postgres.To("history")+"&mode=append", "--deliver", p.s3.To("chaos/pages.jsonl"),
		"--deliver", fmt.Sprintf(`{"to":%q,"secret":%q,"on":["result","summary"]}`, p.hook.URL, sinkserver.HookSecret))
}

func (p *pipeline) read(v any, args ...string) {
	testkit.Check(p.t, json.Unmarshal([]byte(p.ask(append(args, "--json")...).stdout.String()), v))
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
	jobs := p.ask("jobs", "--json").stdout.String()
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
		for _, site := range p.sites {
			want[id+" "+site+"/"] = 1
			for page := 1; page < pipelinePages; page++ {
				want[fmt.Sprintf("%s %s/%d", id, site, page)] = 1
			}
		}
	}
	count := func(counts map[string]int, job, url string) { counts[job+" "+url]++ }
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
		[][]string{{ids[len(ids)-1], fmt.Sprint(pipelineSites * pipelinePages)}})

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
