package browserfleet

import (
	"context"
	"maps"
	"slices"
)

// Usage returns the resident size of the pool's browsers, and its open sessions.
// The size is 0 if ctx ends while a browser is starting.
func (p *Pool) Usage(ctx context.Context) (bytes int64, sessions int) {
	var browsers []*browser
	select {
	case p.lock <- struct{}{}:
		browsers = slices.Collect(maps.Keys(p.users))
		<-p.lock
	case <-ctx.Done():
	}
	for _, b := range browsers {
		bytes += b.memory()
	}
	return bytes, len(p.slots)
}
