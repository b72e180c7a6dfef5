package dispatcher

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxWaitsShown bounds the hosts that a running job's summary says it waits for.
const maxWaitsShown = 20

// An outage is a host that a worker has found down. Workers decide how long to
// wait for it. The dispatcher keeps its tasks back meanwhile, and tells each
// worker how long the outage has lasted.
//
// Outages are not in the journal, so a job that is resumed a day later waits afresh.
type outage struct {
	reason       string
	since, until time.Time
	retryAt      time.Time
	givenUp      bool
}

// originOf returns the scheme, host and port of a canonical URL. It is called for
// every task, so it does not parse the rest.
func originOf(url string) string {
	start := strings.Index(url, "://") + len("://")
	if end := strings.IndexByte(url[start:], '/'); end >= 0 {
		return url[:start+end]
	}
	return url
}

// handsOnPage reports whether a task that goes on to need has got its page. An
// agent may be handed on before any request.
func (j *job) handsOnPage(need message.Need) bool {
	return need.TakesPage() && j.spec.Kind != tasks.KindAgent
}

// wasServed reports whether a task that ended with code got a page from its host.
func wasServed(t *task, code tasks.Code) bool {
	wasRead := code == "" || code == tasks.CodeNotFound || code == tasks.CodeNotIncluded || code == tasks.CodeNoMatch
	return wasRead && t.need != message.NeedListing
}

func (j *job) noteGoodPage(t *task) { j.goodPages[originOf(t.target())] = t.target() }

// hostOf returns what a worker is told about the host of t.
func (j *job) hostOf(t *task, now time.Time) message.Host {
	host := message.Host{GoodPage: j.goodPages[originOf(t.target())]}
	if down := j.outageOf(t); down != nil {
		host.DownFor = now.Sub(down.since)
	}
	return host
}

// outageOf returns the outage that stands in the way of t, or nil.
func (j *job) outageOf(t *task) *outage {
	if len(j.outages) == 0 || !t.touchesSite() {
		return nil
	}
	return j.outages[originOf(t.target())]
}

// trackHost takes in what a step shows of whether the host of t is up.
func (j *job) trackHost(t *task, step *message.Step, now time.Time) {
	switch {
	case step.Wait.Outage != nil:
		j.noteOutage(step.Wait, now)
	case step.End != nil && step.End.Lost != "":
		j.giveUpHost(t)
	case step.End != nil && step.End.Read, step.Wait.For == 0 && j.handsOnPage(step.Next):
		j.endOutage(t)
	}
}

// noteOutage takes in the wait of a task whose host is down.
func (j *job) noteOutage(wait message.Wait, now time.Time) {
	report := wait.Outage
	down := j.outages[report.Origin]
	if down == nil {
		down = &outage{since: now.Add(-report.Lasted)}
		j.outages[report.Origin] = down
	}
	down.reason = report.Reason
	down.until = now.Add(report.Timeout - report.Lasted)
	down.givenUp = false
	if retryAt := now.Add(wait.For); retryAt.After(down.retryAt) {
		down.retryAt = retryAt
	}
}

// giveUpHost notes that t has stopped waiting for its host.
func (j *job) giveUpHost(t *task) {
	if down := j.outageOf(t); down != nil {
		down.givenUp = true
	}
}

// endOutage notes that the host of t has answered it.
func (j *job) endOutage(t *task) {
	if j.outageOf(t) != nil {
		delete(j.outages, originOf(t.target()))
	}
}

// waiting lists the hosts that the job waits for.
func (j *job) waiting() []tasks.HostWait {
	var waits []tasks.HostWait
	for _, origin := range slices.Sorted(maps.Keys(j.outages)) {
		down := j.outages[origin]
		if down.givenUp || len(waits) == maxWaitsShown {
			continue
		}
		_, host, _ := strings.Cut(origin, "://")
		waits = append(waits, tasks.HostWait{Host: host, Reason: down.reason, Since: down.since.UTC(), Until: down.until.UTC()})
	}
	return waits
}
