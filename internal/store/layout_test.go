package store

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAJobsKeysAreApartFromAProfileOfTheSameName(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t), t.Context()
	profiles := q.DocumentsWithoutHistory("profiles")
	testkit.Check(t, profiles.Update(ctx, "a", func([]byte) ([]byte, error) { return []byte("login"), nil }))
	testkit.Check(t, q.Jobs.Spend(ctx, "a", tasks.Usage{Calls: 1}))
	testkit.Check(t, testkit.Must(q.Expiry.BeginPurge(ctx)).Clear(ctx, "a"))
	testkit.Equal(t, "the job's spending", testkit.Must(q.Jobs.Spent(ctx, "a")).Calls, 0)
	testkit.Equal(t, "the profile", string(testkit.Must(profiles.Get(ctx, "a"))), "login")
}
