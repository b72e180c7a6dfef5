package dispatcher

import "sync"

// A Stats is what a dispatcher tells of itself while it runs. The zero Stats is ready for use.
type Stats struct {
	mu          sync.Mutex
	leading     bool
	jobs, tasks int
}

// Read reports whether the dispatcher leads, and then its running jobs and their open tasks.
func (c *Stats) Read() (leading bool, jobs, tasks int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leading, c.jobs, c.tasks
}

func (c *Stats) update(leading bool, jobs map[string]*job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leading, c.jobs, c.tasks = leading, len(jobs), 0
	for _, j := range jobs {
		c.tasks += j.open
	}
}
