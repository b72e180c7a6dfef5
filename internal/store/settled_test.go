package store

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAFollowerGoesOnFromAnyPositionWithTheSameResults(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t), t.Context()
	for seed := range uint64(4) {
		random, id := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("j", seed)
		spec := testkit.Must((&tasks.Job{ID: id, Kind: tasks.KindCrawl, URL: "a.example", Prompt: "The price"}).Resolve())
		testkit.Check(t, q.Jobs.Put(ctx, &message.JobRecord{Spec: spec}))
		const results = 25
		for i := range results {
			trust, recipe := &message.Trust{Fetched: int64(i + random.IntN(5))}, fmt.Sprint("r@", random.IntN(2))
			if random.IntN(4) == 0 {
				trust.Vouches = recipe
			} else {
				trust.ReadBy = recipe
			}
			testkit.Must(q.Results.Put(ctx, &tasks.Result{Job: id, Task: fmt.Sprint("t", i), Status: tasks.StatusDone}, Notes{Trust: trust}))
		}
		testkit.Must(q.Jobs.PutSummary(ctx, &tasks.Summary{Job: id, Kind: spec.Kind, Status: tasks.StatusDone, Complete: true, Tasks: results}))

		follow := func(after message.Position) (read []string, positions []message.Position) {
			read = []string{}
			testkit.Must(q.Results.FollowSettled(ctx, id, after, func(m Mark, at message.Position) error {
				read, positions = append(read, testkit.Must(q.Results.Read(ctx, id, m)).Task), append(positions, at)
				return nil
			}))
			return read, positions
		}
		all, positions := follow(message.Position{})
		testkit.Equal(t, "results", len(all), results)
		for i, at := range positions {
			rest, _ := follow(at)
			testkit.Equal(t, fmt.Sprintf("seed %d, after %v", seed, at), rest, all[i+1:])
		}
	}
}
