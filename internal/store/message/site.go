package message

import (
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// SiteProgress is how far a task of a job per site has come. It travels in the task's tickets.
type SiteProgress struct {
	// Pages counts the pages that the task has finished with. It names the [SiteVisit] that the last of them left.
	Pages int `json:"pages"`
	// Home is where the start URL led.
	Home string `json:"home"`
	// Spent and Elapsed add up what those pages took.
	Spent   tasks.Usage   `json:"spent"`
	Elapsed time.Duration `json:"elapsed"`
}

// A SiteVisit is all that such a task knows between two pages. It is too large for a ticket, and is stored beside it.
type SiteVisit struct {
	// Record is the task's result so far.
	Record tasks.Result `json:"record"`
	// Next has the links that the model has picked, best first. The task goes on with the first.
	Next []SiteLink `json:"next"`
	// Others has the further links that the model is offered again.
	Others []SiteLink `json:"others,omitempty"`
	// Visited has the ids of the pages that the task has asked for or been led to.
	Visited []string `json:"visited"`
	// Missed is the error of the first page that may hold values, and that could not be read.
	Missed *tasks.Error `json:"missed,omitempty"`
}

// A SiteLink is a link that a task of a job per site may follow.
type SiteLink struct {
	URL   string `json:"url"`
	Text  string `json:"text,omitempty"`
	Depth int    `json:"depth"`
	// Rank is lower for a link that is likelier to be part of the site's menus.
	Rank int `json:"rank"`
}
