package store

import (
	"errors"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestReplicasAreRefusedWithoutACluster(t *testing.T) {
	t.Parallel()
	logger, _ := testkit.Logger(t)
	url := testkit.NATS(t)
	for range 2 { // on an empty server, and then on one that has the streams
		if _, err := Open(t.Context(), Config{URL: url, Wait: true, Replicas: 3, Logger: logger}); !errors.Is(err, ErrNotClustered) {
			t.Fatalf("got %v", err)
		}
		testkit.Must(Open(t.Context(), Config{URL: url, Logger: logger})).Close()
	}
}

func TestAJobsKeysAreApartFromAProfileOfTheSameName(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t, 0), t.Context()
	profiles := q.ShelfWithoutHistory("profiles")
	testkit.Check(t, profiles.Update(ctx, "a", func([]byte) ([]byte, error) { return []byte("login"), nil }))
	testkit.Check(t, q.Spend(ctx, "a", tasks.Usage{Calls: 1}))
	testkit.Check(t, testkit.Must(q.BeginPurge(ctx)).Clear(ctx, "a"))
	testkit.Equal(t, "the job's spending", testkit.Must(q.Spent(ctx, "a")).Calls, 0)
	testkit.Equal(t, "the profile", string(testkit.Must(profiles.Get(ctx, "a"))), "login")
}
