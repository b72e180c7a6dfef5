package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// maxGrants is how many actions may be approved for the rest of one job.
const maxGrants = 20

// grantsKey is among the job's intents, so that only a worker may write it, and it expires with the job.
func grantsKey(job string) string { return keyIntent + job + ".grants" }

// Grants returns what has been approved for the rest of a job.
func (in *Intents) Grants(ctx context.Context, job string) ([]message.Grant, error) {
	grants, _, err := streams.Load[[]message.Grant](ctx, in.conn, grantsKey(job))
	return grants, err
}

// PutGrant stores an approval for the rest of a job, in place of any with its id.
func (in *Intents) PutGrant(ctx context.Context, job string, grant message.Grant) error {
	return streams.Update(ctx, in.conn, grantsKey(job), func(grants *[]message.Grant) error {
		*grants = slices.DeleteFunc(*grants, func(g message.Grant) bool { return g.ID == grant.ID })
		if len(*grants) == maxGrants {
			return fmt.Errorf("the job has %d such approvals, which is the limit", maxGrants)
		}
		*grants = append(*grants, grant)
		return nil
	})
}
