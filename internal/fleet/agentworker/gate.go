package agentworker

import (
	"context"
	"errors"
	"sync"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A gate holds the requests of a page that is read with a login or with actions. What the page sends
// as it loads goes freely, as on any visit. What Trawl then sets off goes to that stage's approver.
// It is safe for concurrent use.
type gate struct {
	// actions approves the writes of the job's actions, and expansion those of loading more.
	actions, expansion *approval.Approver

	mu           sync.Mutex
	current      *approval.Approver // nil while the page is left to itself
	refusesWrite bool
}

var errNoWrite = errors.New("nothing may be written in the user's name to decline a dialog")

// turnTo has an approver decide from now on.
func (g *gate) turnTo(approver *approval.Approver) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.current = approver
}

// refuseWrites lets no write through until allow is called. g may be nil.
func (g *gate) refuseWrites() (allow func()) {
	set := func(refuses bool) {
		if g != nil {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.refusesWrite = refuses
		}
	}
	set(true)
	return func() { set(false) }
}

func (g *gate) state() (current *approval.Approver, refusesWrite bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.current, g.refusesWrite
}

// Hold is the hook of that name in [browserfleet.SessionOptions].
func (g *gate) Hold(ctx context.Context, r *browserfleet.Request) error {
	switch current, refusesWrite := g.state(); {
	case refusesWrite && approval.IsWrite(r):
		return errNoWrite
	case current != nil:
		return current.Hold(ctx, r)
	}
	g.actions.Observe(r)
	g.expansion.Observe(r)
	return nil
}

// Vet is the hook of that name in [browserfleet.SessionOptions].
func (g *gate) Vet(ctx context.Context, describe browserfleet.DescribeFunc) error {
	if current, _ := g.state(); current != nil {
		return current.Vet(ctx, describe)
	}
	return nil
}
