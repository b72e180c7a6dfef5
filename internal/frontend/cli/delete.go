package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/store"
)

func newDelete(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete ID...",
		Short:   "Erase jobs that have ended, with their results, files, trails and archives",
		Long:    "Erase jobs that have ended, with their results, files, trails and archives. What they have learned or delivered stays.",
		Example: "  trawl delete docs",
		Args:    cobra.MinimumNArgs(1),
	}
	return newClient(p, cmd, func(ctx context.Context, s *session, ids []string) (failures error) {
		s.mentionServe()
		for _, id := range ids {
			switch err := client.Erase(ctx, &s.settings, id, s.log); {
			case errors.Is(err, store.ErrNoJob):
				failures = errors.Join(failures, unknownJobError(id))
			case err != nil:
				failures = errors.Join(failures, fmt.Errorf("%s: %w", id, err))
			default:
				failures = errors.Join(failures, s.printOne(map[string]string{"deleted": id}, "Deleted "+id+".\n"))
			}
		}
		return failures
	})
}
