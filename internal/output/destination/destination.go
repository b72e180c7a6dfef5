// Package destination owns turning what a user names into a [sink.Sink].
package destination

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Delivery is one job's results on their way to one destination.
type Delivery struct {
	// ID is the same for every attempt at this delivery, and for no other delivery.
	ID string
	// Job is resolved, and has its id.
	Job *tasks.Job
	To  tasks.Destination
	// State is that of the last [sink.Progress], or nil at the start.
	State json.RawMessage
}

// An Opener opens the destinations that jobs name. It uses no file and no credential of its own process.
type Opener struct {
	// Guard dials every connection.
	Guard   *guard.Guard
	Secrets *secret.Vault
}

// Open connects to a destination. No error holds the value of a secret.
func (o Opener) Open(ctx context.Context, d Delivery) (sink.Sink, error) {
	return nil, errors.ErrUnsupported
}

// Check returns the refusal that Open would give, and changes nothing at the destination.
// It returns another error if it cannot tell.
func (o Opener) Check(ctx context.Context, job *tasks.Job, to tasks.Destination) error {
	return errors.ErrUnsupported
}
