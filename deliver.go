package trawl

import (
	"context"

	"github.com/trawlfleet/trawl/internal/fleet/client"
)

// Deliver sends a job's results to some destinations, and waits for them as [Run.Wait] does.
// Without any, it goes on with the deliveries that are pending, or if none is,
// sends the results again to the job's own destinations. An embedded job's Run must be closed first.
func (f *Fleet) Deliver(ctx context.Context, id string, to ...Destination) (*Summary, error) {
	return f.launcher.Redeliver(ctx, client.Redelivery{Job: id, To: to})
}
