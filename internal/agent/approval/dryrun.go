package approval

import (
	"strings"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// stopDryRun ends a dry run at what would need approval, whatever the job's approve says.
func (ap *Approver) stopDryRun(ask *tasks.Ask) error {
	record := tasks.Approval{Action: ask.Action, Values: ask.Values, Verdict: tasks.VerdictDryRun, Time: time.Now().UTC()}
	ap.update(func() {
		ap.events.Approvals = append(ap.events.Approvals, record)
		ap.wouldSend = &record
	})
	what := []string{ask.Action}
	for _, value := range ask.Values {
		what = append(what, value.Describe())
	}
	return ap.fail(tasks.Errorf(tasks.CodeDryRun, "nothing was sent; a real run would %s", strings.Join(what, "; ")))
}

// WouldSend returns what a dry run has stopped at, or nil.
func (ap *Approver) WouldSend() (record *tasks.Approval) {
	ap.update(func() { record = ap.wouldSend })
	return record
}
