package pipeline

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// withProfile leases the job's saved login, if it names one, and calls run. If another job
// holds the lease, the task is postponed. The context of run ends if the lease is lost.
func (t *Task) withProfile(ctx context.Context, run func(context.Context) worker.Outcome) worker.Outcome {
	if t.Spec.Profile == "" {
		return t.withCookies(ctx, run)
	}
	start := ""
	if t.Depth == 0 && t.Need != message.NeedSitemap {
		start = t.URL
	}
	var err error
	t.Profile, err = t.pipeline.profiles.Acquire(ctx, t.Spec, start, t.conceal)
	if errors.As(err, new(*profile.BusyError)) {
		return t.awaitProfile()
	}
	if err != nil {
		return worker.OutcomeOf(err)
	}
	t.Access.UseJar(t.Profile)

	leased, unbind := t.Profile.Bind(ctx)
	defer unbind()
	outcome := run(leased)
	lostLease := leased.Err() != nil && ctx.Err() == nil
	switch {
	case outcome.Err == nil || !lostLease:
		return outcome
	case t.Spec.Kind == tasks.KindAgent: // its work cannot be begun again
		return worker.OutcomeOf(context.Cause(leased))
	}
	return t.awaitProfile()
}

// conceal keeps a value of the profile inside the worker, as a secret is. One
// that is in the start URL is no secret, and is in every link that the job follows.
func (t *Task) conceal(value string) {
	if strings.Contains(t.Root, value) {
		return
	}
	t.Keys.Strict.Add(value, secret.Masked)
	t.Keys.All.Add(value, secret.Masked)
}

func (t *Task) awaitProfile() worker.Outcome {
	backoff := stopwatch.Backoff{First: 250 * time.Millisecond, Max: 4 * time.Second}
	wait := backoff.Delay(1 + t.Tries.Waits/4) // it doubles at every fourth wait
	t.Tries.Waits++
	return worker.OutcomeOf(&message.RetryAfter{For: wait, Domain: true})
}
