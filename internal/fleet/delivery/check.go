package delivery

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// checkTimeout is how long a job waits to hear whether its destinations will do.
const checkTimeout = 8 * time.Second

// Check returns why a destination of a resolved job will not do, or nil. One that is down counts as good,
// since the results can wait for it.
func Check(ctx context.Context, opener destination.Opener, job *tasks.Job) (refusal error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var group errgroup.Group
	for _, to := range job.Deliver {
		group.Go(func() error {
			if err := opener.Check(ctx, job, to); sink.IsRefusal(err) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}
