// Package robotscache owns the robots.txt files that a worker has read, and the
// copies in Redis that spare a site one request from each worker.
package robotscache

import (
	"context"
	"net/http"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"

	"github.com/trawlfleet/trawl/internal/crawl/robots"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/lrumap"
)

// Token is the name under which Trawl reads a robots.txt.
const Token = "trawl"

const (
	maxLifetime = time.Hour
	maxOrigins  = 10_000
)

// A Cache holds a worker's robots.txt files. It is safe for concurrent use.
type Cache struct {
	redis redis.Cmdable
	files lrumap.Map[string, *File] // the key is the origin
}

// New returns a Cache. If shared is nil, it shares no file with other workers.
func New(shared redis.Cmdable) *Cache {
	return &Cache{redis: shared, files: lrumap.New[string, *File](maxOrigins)}
}

// File returns the entry for an origin, which is empty at first.
func (c *Cache) File(origin string) *File {
	return c.files.GetOrCreate(origin, func() *File { return &File{origin: origin, redis: c.redis, fetching: semaphore.NewWeighted(1)} })
}

// A File is what a worker knows of one origin's robots.txt.
type File struct {
	origin   string
	redis    redis.Cmdable
	fetching *semaphore.Weighted
	current  atomic.Pointer[parsed]
}

type parsed struct {
	rules   *robots.Rules
	expires time.Time
}

// Rules returns the file's rules, or nil if they are unknown or have expired.
func (f *File) Rules() *robots.Rules {
	if current := f.current.Load(); current != nil && time.Now().Before(current.expires) {
		return current.rules
	}
	return nil
}

// Lock waits until no other task is fetching the file. The wait does not count against the task's time limits.
func (f *File) Lock(ctx context.Context) (unlock func(), err error) {
	defer stopwatch.Pause(ctx)()
	if f.fetching.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	return func() { f.fetching.Release(1) }, nil
}

// Store keeps the text of a response for as long as its header allows, and returns its rules.
func (f *File) Store(text []byte, header http.Header) *robots.Rules {
	return f.storeUntil(text, time.Now().Add(lifetime(header)))
}

func (f *File) storeUntil(text []byte, expires time.Time) *robots.Rules {
	rules := robots.Parse(text, Token)
	f.current.Store(&parsed{rules, expires})
	return rules
}

var maxAge = regexp.MustCompile(`(?i)(?:^|[, ])max-age=(\d{1,9})`)

func lifetime(header http.Header) time.Duration {
	// Many sites send max-age=0 with everything, and do not mean a request for each page.
	if m := maxAge.FindStringSubmatch(header.Get("Cache-Control")); m != nil {
		if seconds, _ := strconv.Atoi(m[1]); seconds > 0 {
			return min(time.Duration(seconds)*time.Second, maxLifetime)
		}
	}
	return maxLifetime
}
