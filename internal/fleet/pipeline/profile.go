package pipeline

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// AcquireProfile gives the visit its job's profile, if it names one. While another job
// has that, the error is a [*store.Later]. The visit must go on under the context
// returned, and defer giveBack with the address of its error.
func (v *Visit) AcquireProfile(ctx context.Context, profiles *profile.Store) (_ context.Context, giveBack func(*error), err error) {
	if v.Spec.Profile == "" {
		return ctx, func(*error) {}, nil
	}
	start := ""
	if v.Depth == 0 && v.Need != message.NeedSitemap {
		start = v.URL
	}
	v.Profile, err = profiles.Acquire(ctx, v.Spec, start, v.conceal)
	if errors.As(err, new(*profile.BusyError)) {
		err = v.awaitProfile()
	}
	if err != nil {
		return nil, nil, err
	}
	v.Pass.UseJar(v.Profile)

	bound, unbind := v.Profile.Bind(ctx)
	return bound, func(err *error) {
		if *err != nil && bound.Err() != nil && ctx.Err() == nil {
			// Reading a page can be begun again, and an agent's work cannot.
			*err = context.Cause(bound)
			if v.Spec.Kind != tasks.KindAgent {
				*err = v.awaitProfile()
			}
		}
		unbind()
	}, nil
}

// conceal keeps a value of the profile inside the worker, as a secret is. One
// that is in the start URL is no secret, and is in every link that the job follows.
func (v *Visit) conceal(value string) {
	if strings.Contains(v.Root, value) {
		return
	}
	v.Keys.Strict.Add(value, secret.Masked)
	v.Keys.All.Add(value, secret.Masked)
}

func (v *Visit) awaitProfile() error {
	const first, longest = 250 * time.Millisecond, 4 * time.Second
	wait := min(first<<min(v.Tries.Waits/4, 8), longest)
	v.Tries.Waits++
	return &message.RetryAfter{For: wait, Domain: true}
}

// Wear is [profile.Loan.Wear] for the visit's profile, if it has one.
func (v *Visit) Wear(ctx context.Context, session *browserfleet.Session) (takeOff func(), err error) {
	if v.Profile == nil {
		return func() {}, nil
	}
	return v.Profile.Apply(ctx, session, v.Target())
}
