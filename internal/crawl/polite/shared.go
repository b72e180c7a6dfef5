package polite

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/trawlfleet/trawl/internal/crawl/robots"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// Origins share so many keys, which bounds what a crawl of any breadth can put into Redis.
const (
	sharedKeys     = 1 << 14
	maxSharedBytes = 4 << 10
)

// sharedRobots passes robots.txt files between workers, so that a site is not
// asked once by each. It only saves requests: on any failure, a worker asks the site.
type sharedRobots struct{ redis redis.Cmdable }

type sharedFile struct {
	Origin  string    `json:"origin"`
	Text    []byte    `json:"text"`
	Expires time.Time `json:"expires"`
}

func sharedKey(origin string) string {
	return fmt.Sprintf("trawl:1:robots:%d", crc32.ChecksumIEEE([]byte(origin))%sharedKeys)
}

// get returns nil if no worker has left the origin's file.
func (s sharedRobots) get(ctx context.Context, origin string) *robotsCopy {
	if s.redis == nil {
		return nil
	}
	defer stopwatch.Pause(ctx)() // a Redis that hangs is no fault of the task
	var file sharedFile
	data, err := s.redis.Get(ctx, sharedKey(origin)).Bytes()
	if err != nil || json.Unmarshal(data, &file) != nil || file.Origin != origin || time.Now().After(file.Expires) {
		return nil
	}
	return &robotsCopy{robots.Parse(file.Text, robotsToken), file.Expires}
}

func (s sharedRobots) put(ctx context.Context, file sharedFile) {
	defer stopwatch.Pause(ctx)()
	if data, err := json.Marshal(file); err == nil && s.redis != nil && len(file.Text) <= maxSharedBytes {
		s.redis.Set(ctx, sharedKey(file.Origin), data, max(time.Until(file.Expires), time.Second))
	}
}
