package embedded

import (
	"context"
	"testing"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestARunIsReadAgainIfItsProcessClosesIt(t *testing.T) {
	t.Parallel()
	logger, _ := testkit.Logger(t)
	runs := NewRuns(&config.Settings{DataDir: t.TempDir()}, logger)
	job := testkit.Must((&tasks.Job{ID: "a", URL: "a.example"}).Resolve())
	owner := testkit.Must(runs.Create(t.Context(), job, nil))
	testkit.Check(t, owner.Jobs.Put(t.Context(), &message.JobRecord{Spec: job}))

	var ownServers []bool
	testkit.Check(t, runs.Read(t.Context(), "a", func(ctx context.Context, run *Store) error {
		ownServers = append(ownServers, run.HasOwnServer())
		if len(ownServers) == 1 {
			owner.Close()
		}
		_, err := run.Jobs.Status(ctx, "a")
		return err
	}))
	testkit.Equal(t, "whether each try had its own server", ownServers, []bool{false, true})
}
