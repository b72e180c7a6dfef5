package ratelimit

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// The keys carry the version of what they hold.
const (
	pacePrefix = "trawl:1:pace:"
	rulesKey   = "trawl:1:rules"
)

var (
	//go:embed take.lua
	takeScript string
	//go:embed backoff.lua
	backOffScript string
)

// Redis is a [Limiter] shared by every process that uses the same server. All
// that it stores expires by itself, and losing it loses no work.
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
		keys, args = append(keys, pacePrefix+limit.Key), append(args, limit.Interval().Microseconds())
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
	err := r.backOff.Run(ctx, r.client, []string{pacePrefix + limit.Key},
		pause.Microseconds(), least.Microseconds(), maxGap.Microseconds(), (limit.Interval() + memory).Microseconds()).Err()
	if err != nil {
		return fmt.Errorf("back off: %w", err)
	}
	return nil
}

// ErrNoCopy means that Redis holds no copy of the rules. That says nothing
// about whether there are any, so the caller must ask their home.
var ErrNoCopy = errors.New("no copy of the rules in Redis")

// Rules returns the copy that CopyRules made, or [ErrNoCopy].
func (r *Redis) Rules(ctx context.Context) (Rules, error) {
	var rules Rules
	data, err := r.client.Get(ctx, rulesKey).Bytes()
	if errors.Is(err, redis.Nil) {
		return rules, ErrNoCopy
	}
	if err == nil {
		err = json.Unmarshal(data, &rules)
	}
	if err != nil {
		return Rules{}, fmt.Errorf("read the rules: %w", err)
	}
	return rules, nil
}

// CopyRules stores rules for the other workers to read. The copy expires after
// ttl, which bounds how long a change takes to reach them.
func (r *Redis) CopyRules(ctx context.Context, rules Rules, ttl time.Duration) error {
	data, err := json.Marshal(rules)
	if err == nil {
		err = r.client.Set(ctx, rulesKey, data, ttl).Err()
	}
	if err != nil {
		return fmt.Errorf("copy the rules: %w", err)
	}
	return nil
}
