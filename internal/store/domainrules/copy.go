package domainrules

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// copyKey carries the version of what it holds.
const copyKey = "trawl:1:rules"

// A Copy of the rules in Redis spares their home a read for each request.
type Copy struct{ Redis redis.Cmdable }

// ErrNoCopy means that Redis holds no copy of the rules. That says nothing
// about whether there are any, so the caller must ask their home.
var ErrNoCopy = errors.New("no copy of the rules in Redis")

// Get returns what Put has stored, or [ErrNoCopy].
func (c *Copy) Get(ctx context.Context) (Rules, error) {
	var rules Rules
	data, err := c.Redis.Get(ctx, copyKey).Bytes()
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

// Put stores rules for the other workers to read. The copy expires after
// ttl, which bounds how long a change takes to reach them.
func (c *Copy) Put(ctx context.Context, rules Rules, ttl time.Duration) error {
	data, err := json.Marshal(rules)
	if err == nil {
		err = c.Redis.Set(ctx, copyKey, data, ttl).Err()
	}
	if err != nil {
		return fmt.Errorf("copy the rules: %w", err)
	}
	return nil
}
