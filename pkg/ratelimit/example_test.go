package ratelimit_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

func Example() {
	ctx := context.Background()
	var limiter ratelimit.Limiter = &ratelimit.Local{} // or NewRedis, to share it between processes
	limit := ratelimit.Limit{Key: "example.com", Rate: 20}

	for page := 1; page <= 3; {
		wait, err := limiter.Take(ctx, limit)
		if err != nil {
			log.Panic(err)
		}
		if wait > 0 {
			time.Sleep(wait) // nothing is reserved, so ask again afterwards
			continue
		}
		fmt.Println("fetch page", page)
		page++
	}
	// Output:
	// fetch page 1
	// fetch page 2
	// fetch page 3
}

func ExampleLimiter_backOff() {
	ctx := context.Background()
	var limiter ratelimit.Local
	limit := ratelimit.Limit{Key: "example.com", Rate: 2}

	// The site has answered 429, with a Retry-After of an hour.
	if err := limiter.BackOff(ctx, limit, time.Hour, true); err != nil {
		log.Panic(err)
	}
	states, err := limiter.Inspect(ctx, limit)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("paused for", states[0].Pause.Round(time.Hour), "and then at a rate of", states[0].Rate)
	// Output: paused for 1h0m0s and then at a rate of 1
}
