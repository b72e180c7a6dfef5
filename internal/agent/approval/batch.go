package approval

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxGrantRequests is how many writes of one action an approval for the rest of a job covers.
	maxGrantRequests = 10
	// grantPoll is how often a task that waits for a person looks whether another row's answer covers it.
	grantPoll = time.Second
)

// A Batch is the task's place in a job with rows.
type Batch struct {
	// Values are the row's own: those that the job's templates use.
	Values tasks.Pairs
	// Grants returns what has been approved for the rest of the job, and PutGrant adds to that or updates it.
	Grants   func(context.Context) ([]message.Grant, error)
	PutGrant func(context.Context, message.Grant) error
}

// A grantUse is the grant under which an action goes on. The approver's turn guards it.
type grantUse struct {
	message.Grant
	// isNew is set in the task whose question gave it. That action's further writes become part of the grant.
	isNew bool
	// used has the places in Requests that the action has sent.
	used []int
}

var errGranted = errors.New("the answer to another row's question covers this one")

func (ap *Approver) rowReader() rowReader { return rowReader{ap.cfg.Batch.Values, &ap.cfg.Keys.All} }

// findGrant returns the grant that covers a request, or nil. If the grants cannot be read, a person is asked.
func (ap *Approver) findGrant(ctx context.Context, req *approvalRequest) *grantUse {
	if req.parts == nil {
		return nil
	}
	grants, err := ap.cfg.Batch.Grants(ctx)
	if err != nil && ctx.Err() == nil {
		ap.cfg.Warn("Going on without what has been approved for the job: " + err.Error())
	}
	for _, grant := range grants {
		if ap.rowReader().fits(req.parts, grant.Requests[0]) {
			return &grantUse{Grant: grant, used: []int{0}}
		}
	}
	return nil
}

// askUnlessGranted puts a request to a person. It returns errGranted, and sets req.grant, if a grant covers it now or while it waits.
func (ap *Approver) askUnlessGranted(ctx context.Context, req *approvalRequest, ask *tasks.Ask) (*tasks.Answer, error) {
	if req.parts == nil {
		return ap.ask(ctx, ask, !req.blocksScreenshot)
	}
	req.grant = ap.findGrant(ctx, req)
	if req.grant != nil {
		return nil, errGranted
	}
	waiting, withdraw := context.WithCancelCause(ctx)
	defer withdraw(nil)
	var found *grantUse
	stopLooking := stopwatch.Every(waiting, grantPoll, func(ctx context.Context) {
		if grant := ap.findGrant(ctx, req); grant != nil {
			found = grant
			withdraw(errGranted)
		}
	})
	answer, err := ap.ask(waiting, ask, !req.blocksScreenshot)
	stopLooking()
	if answer == nil && found != nil {
		req.grant = found
		return nil, errGranted
	}
	return answer, err
}

// grantForJob stores an approval for the rest of the job, and reports whether it has.
func (ap *Approver) grantForJob(ctx context.Context, req *approvalRequest, id, by string) bool {
	grant := message.Grant{ID: id, By: by, Requests: []message.RequestPattern{ap.rowReader().pattern(req.parts)}}
	if err := ap.cfg.Batch.PutGrant(ctx, grant); err != nil {
		ap.cfg.Warn("The action is approved only this once, since the approval could not be stored: " + err.Error())
		return false
	}
	req.grant = &grantUse{Grant: grant, isNew: true}
	return true
}

// grantCovers reports whether an approved action may send one more write. An action that no person has
// seen may send only what the one that they approved did. The caller must hold the turn.
func (ap *Approver) grantCovers(ctx context.Context, grant *grantUse, h *heldRequest) bool {
	parts := partsOf(h, 0)
	if grant.isNew {
		ap.extendGrant(ctx, grant, parts)
		return true
	}
	for i, pattern := range grant.Requests {
		if !slices.Contains(grant.used, i) && ap.rowReader().fits(parts, pattern) {
			grant.used = append(grant.used, i)
			return true
		}
	}
	return false
}

func (ap *Approver) extendGrant(ctx context.Context, grant *grantUse, parts []part) {
	if parts == nil || len(grant.Requests) == maxGrantRequests {
		return
	}
	grant.Requests = append(grant.Requests, ap.rowReader().pattern(parts))
	if err := ap.cfg.Batch.PutGrant(ctx, grant.Grant); err != nil {
		ap.cfg.Warn("The next row will ask again, since the approval could not be stored: " + err.Error())
	}
}
