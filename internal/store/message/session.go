package message

// A Cookie is one that a site has set, in a form that only workers read.
type Cookie struct {
	// ID is the same for a cookie that replaces this one.
	ID string `json:"id"`
	// Sealed is empty for a cookie that the site has removed.
	Sealed []byte `json:"sealed,omitempty"`
}

// A Session is what a job has of a task's site, when the task's ticket is released.
type Session struct {
	Cookies []Cookie `json:"cookies,omitempty"`
	// Visit is a page to fetch first, for the cookies that it sets.
	Visit string `json:"visit,omitempty"`
	// Unguarded is set if the site has cleared its session so often that this no longer fails a task.
	Unguarded bool `json:"unguarded,omitempty"`
}
