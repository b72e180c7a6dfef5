package dispatcher

import "sync"

// A Stats is what a dispatcher tells of itself while it runs. The zero Stats is ready for use.
type Stats struct {
	mu      sync.Mutex
	byShard map[int]shardStats // those that it leads
}

type shardStats struct{ jobs, tasks int }

// Read returns how many shards the dispatcher leads, and their running jobs and open tasks. A job counts in its first shard.
func (c *Stats) Read() (shards, jobs, tasks int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, own := range c.byShard {
		jobs, tasks = jobs+own.jobs, tasks+own.tasks
	}
	return len(c.byShard), jobs, tasks
}

func (c *Stats) update(shard int, jobs map[string]*job) {
	var own shardStats
	for _, j := range jobs {
		own.tasks += j.open
		if j.record.AllParts()[0] == shard {
			own.jobs++
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byShard = orEmpty(c.byShard)
	c.byShard[shard] = own
}

func (c *Stats) leave(shard int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byShard, shard)
}
