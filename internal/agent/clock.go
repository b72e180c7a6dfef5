package agent

import "time"

// A pageClock tells how much time a page has had. It runs slowly while the browser
// is answering a look at the page: a browser that is short of processor time is as
// slow to load and to draw, and by the wall clock a flow would give up after one look.
type pageClock struct {
	// lag is how far it is behind the wall clock.
	lag time.Duration
}

// slowdown is how many times slower the clock runs during a look.
const slowdown = 10

func (c *pageClock) now() time.Time { return time.Now().Add(-c.lag) }

// noteLook tells the clock of a look that began at some time, and has just ended.
func (c *pageClock) noteLook(began time.Time) {
	took := time.Since(began)
	c.lag += took - took/slowdown
}
