package robotscache

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"hash/crc32"

	"github.com/trawlfleet/trawl/internal/crawl/robots"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// All origins share a fixed number of keys, which bounds what a crawl of any breadth can put into Redis.
const (
	sharedKeys     = 1 << 14
	maxSharedBytes = 4 << 10
)

type sharedFile struct {
	Origin  string    `json:"origin"`
	Text    []byte    `json:"text"`
	Expires time.Time `json:"expires"`
}

func (f *File) sharedKey() string {
	return fmt.Sprintf("trawl:1:robots:%d", crc32.ChecksumIEEE([]byte(f.origin))%sharedKeys)
}

// LoadShared stores the copy that another worker has shared, and returns its rules.
// It returns nil if there is none or Redis fails, and the caller then asks the site.
func (f *File) LoadShared(ctx context.Context) *robots.Rules {
	if f.redis == nil {
		return nil
	}
	defer stopwatch.Pause(ctx)() // a Redis that hangs is no fault of the task
	var shared sharedFile
	data, err := f.redis.Get(ctx, f.sharedKey()).Bytes()
	if err != nil || json.Unmarshal(data, &shared) != nil || shared.Origin != f.origin || time.Now().After(shared.Expires) {
		return nil
	}
	return f.storeUntil(shared.Text, shared.Expires)
}

// Share offers the text of a response to the other workers, if it is small.
func (f *File) Share(ctx context.Context, text []byte, header http.Header) {
	if f.redis == nil || len(text) > maxSharedBytes {
		return
	}
	defer stopwatch.Pause(ctx)()
	ttl := lifetime(header)
	data, _ := json.Marshal(sharedFile{f.origin, text, time.Now().Add(ttl)}) // these types always encode
	f.redis.Set(ctx, f.sharedKey(), data, ttl)
}
