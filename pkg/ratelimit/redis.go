package ratelimit

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisKey carries the version of what the key holds. Its braces put the limits of one domain on one node of a cluster.
func redisKey(limit Limit) string {
	domain, rest, _ := strings.Cut(limit.Key, "/")
	return "trawl:1:pace:{" + domain + "}" + rest
}

var (
	//go:embed take.lua
	takeScript string
	//go:embed backoff.lua
	backOffScript string
)

// Redis is a [Limiter] shared by every process that uses the same server. All
// that it stores expires by itself, and losing it loses no work. On a cluster,
// the keys of the limits in one Take must be the same up to their first slash.
type Redis struct {
	client        redis.Cmdable
	take, backOff *redis.Script
}

// NewRedis returns a limiter on client, which stays the caller's to close.
func NewRedis(client redis.Cmdable) *Redis {
	return &Redis{client: client, take: redis.NewScript(takeScript), backOff: redis.NewScript(backOffScript)}
}

// Take implements [Limiter].
func (r *Redis) Take(ctx context.Context, limits ...Limit) (time.Duration, error) {
	var keys []string
	args := []any{recovery, negligibleGap.Microseconds(), memory.Microseconds()}
	for _, limit := range limits {
		keys, args = append(keys, redisKey(limit)), append(args, limit.Interval().Microseconds())
	}
	wait, err := r.take.Run(ctx, r.client, keys, args...).Int64()
	if err != nil {
		return 0, fmt.Errorf("take a turn: %w", err)
	}
	return time.Duration(wait) * time.Microsecond, nil
}

// BackOff implements [Limiter].
func (r *Redis) BackOff(ctx context.Context, limit Limit, pause time.Duration, slow bool) error {
	var least time.Duration
	if slow {
		least = limit.slowedGap()
	}
	err := r.backOff.Run(ctx, r.client, []string{redisKey(limit)},
		pause.Microseconds(), least.Microseconds(), maxGap.Microseconds(), (limit.Interval() + memory).Microseconds()).Err()
	if err != nil {
		return fmt.Errorf("back off: %w", err)
	}
	return nil
}
