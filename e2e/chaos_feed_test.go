//go:build unix

package e2e

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A liveFeed is what subscribers to trawl.results.> have heard, one at each NATS server.
// A subscriber misses what comes while it is cut off, so a gap is no fault. A repeat is.
type liveFeed struct {
	t *testing.T

	mu    sync.Mutex
	jobs  map[string]map[string]*hearing // by job, and then by task
	count int
}

// A hearing is one result or summary.
type hearing struct {
	// storedAt orders messages, since one that a partition has held can arrive after a later one.
	storedAt time.Time
	servers  []string
}

func (c *chaos) listen() *liveFeed {
	f := &liveFeed{t: c.t, jobs: map[string]map[string]*hearing{}}
	for server := range strings.SplitSeq(c.natsAt, ",") {
		conn := testkit.Must(nats.Connect(server, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond)))
		testkit.Must(conn.Subscribe("trawl.results.>", func(msg *nats.Msg) { f.hear(server, msg) }))
		testkit.Check(c.t, conn.Flush())
		c.t.Cleanup(conn.Close)
	}
	return f
}

func (f *liveFeed) hear(server string, msg *nats.Msg) {
	if msg.Header == nil && bytes.Contains(msg.Data, []byte(`"status":"scheduled"`)) {
		return // the answer to a schedule, which belongs to no job's record
	}
	job, task, _ := strings.Cut(strings.TrimPrefix(msg.Subject, "trawl.results."), ".")
	storedAt, err := time.Parse(time.RFC3339Nano, msg.Header.Get(nats.JSTimeStamp))
	if err != nil {
		f.t.Errorf("%s does not say when it was stored: %v", msg.Subject, msg.Header)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.jobs[job] == nil {
		f.jobs[job] = map[string]*hearing{}
	}
	h := f.jobs[job][task]
	if h == nil {
		h = &hearing{storedAt: storedAt}
		f.jobs[job][task] = h
		f.count++
	}
	switch {
	case !storedAt.Equal(h.storedAt):
		f.t.Errorf("%s was stored twice: at %s, and with %v", msg.Subject, h.storedAt, msg.Header)
	case slices.Contains(h.servers, server): // a cluster that was killed applies its last writes again
		f.t.Logf("NATS has republished %s again", msg.Subject)
	}
	h.servers = append(h.servers, server)
}

// heard counts the results and summaries so far.
func (f *liveFeed) heard() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count
}

// check holds what was heard of a job to its record, and returns how many of the record's messages nobody heard.
func (f *liveFeed) check(job string, record *testkit.Feed) (missed int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	heard := maps.Clone(f.jobs[job])
	summary := heard[tasks.SummaryToken]
	delete(heard, tasks.SummaryToken)
	if summary == nil {
		missed++
	}
	for task, h := range heard {
		if summary != nil && h.storedAt.After(summary.storedAt) {
			f.t.Errorf("the result %s of %s was stored after the summary", task, job)
		}
	}
	for _, r := range record.Results {
		if heard[r.Task] == nil {
			missed++
		}
		delete(heard, r.Task)
		delete(heard, r.Corrects)
	}
	testkit.Equal(f.t, "results of "+job+" that were heard, and are not in its record", slices.Collect(maps.Keys(heard)), nil)
	return missed
}
