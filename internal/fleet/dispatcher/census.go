package dispatcher

import "sync"

// A Census is what a dispatcher tells of itself while it runs. The zero Census is ready for use.
type Census struct {
	mu          sync.Mutex
	leading     bool
	jobs, tasks int
}

// Read reports whether the dispatcher leads, and then its running jobs and their open tasks.
func (c *Census) Read() (leading bool, jobs, tasks int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leading, c.jobs, c.tasks
}

func (c *Census) take(leading bool, jobs map[string]*job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leading, c.jobs, c.tasks = leading, len(jobs), 0
	for _, j := range jobs {
		c.tasks += j.open
	}
}
