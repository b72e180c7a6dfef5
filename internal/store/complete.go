package store

import (
	"context"
	"fmt"
	"net/http"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// fillCompleteness works out, from its results, whether a job was complete if its summary does not say.
func (j *Jobs) fillCompleteness(ctx context.Context, s *tasks.Summary) error {
	if !message.LacksCompleteness(s) {
		return nil
	}
	key := fmt.Sprint(s.Job, " ", s.Submitted) // an id may be used again once its job has expired
	losses, ok := j.storedLosses.Get(key)
	if !ok {
		var err error
		losses, err = j.readLosses(ctx, s)
		if err != nil {
			return fmt.Errorf("read the results of %s: %w", s.Job, err)
		}
		j.storedLosses.Add(key, losses)
	}
	losses.Conclude(s, 0)
	return nil
}

// readLosses counts the losses among results whose errors do not mark an outage.
func (j *Jobs) readLosses(ctx context.Context, s *tasks.Summary) (*message.Losses, error) {
	// So many pages that fail as in an outage are taken for one.
	const leastOutage = 3

	sure, likely := &message.Losses{}, &message.Losses{}
	if s.Tasks == s.Counts[tasks.StatusDone]+s.Counts[tasks.StatusSkipped] {
		return sure, nil
	}
	err := j.EachFailure(ctx, s.Job, func(r *tasks.Result) {
		isLost := r.Error.LosesWork() || r.Error.Code == tasks.CodeNetwork
		if isLost {
			sure.AddTask(r.Error.Code, r.Error.Message)
		}
		if isLost || failsLikeOutage(r) {
			likely.AddTask(r.Error.Code, r.Error.Message)
		}
	})
	if likely.Tasks >= leastOutage {
		return likely, err
	}
	return sure, err
}

func failsLikeOutage(r *tasks.Result) bool {
	isServerError := r.HTTPStatus >= http.StatusInternalServerError || r.HTTPStatus == http.StatusTooManyRequests
	return isServerError || r.Error.Code == tasks.CodeTimeout || r.Error.Code == tasks.CodeModel
}

// EachFailure passes each the results of an ended job that are neither done nor skipped, without their blobs.
func (j *Jobs) EachFailure(ctx context.Context, job string, each func(*tasks.Result)) error {
	ctx, stop := j.whileListed(ctx, job)
	defer stop()
	_, err := j.store.Results.scan(ctx, job, scan{mode: readHeaders}, func(m Mark) (bool, error) {
		if m.Status == "" || m.Status == tasks.StatusDone || m.Status == tasks.StatusSkipped {
			return false, nil
		}
		r, err := j.store.Results.stored(ctx, job, m)
		if err == nil && r.Error != nil {
			each(r)
		}
		return false, err
	})
	return err
}
