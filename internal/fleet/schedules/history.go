package schedules

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Reading is what one run of a schedule has read on a page.
type Reading struct {
	Job       string          `json:"job"`
	Task      string          `json:"task"`
	FetchedAt time.Time       `json:"fetched_at"`
	Data      json.RawMessage `json:"data,omitempty"`
}

// History returns the readings of a result's page by the runs of a schedule that have not expired, oldest first.
func History(ctx context.Context, s *store.Store, name string, page *tasks.Result) ([]Reading, error) {
	schedule, err := s.Schedules.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	readings, ids := []Reading{}, message.RelatedIDs(page.Task)
	for _, run := range slices.Backward(schedule.Runs) {
		for _, id := range ids {
			r, err := s.Results.Get(ctx, run.Job, id)
			if err != nil {
				return nil, err
			}
			if r != nil && r.URL == page.URL && r.Status == tasks.StatusDone {
				readings = append(readings, Reading{Job: r.Job, Task: r.Task, FetchedAt: r.FetchedAt, Data: r.Data})
				break
			}
		}
	}
	return readings, nil
}
