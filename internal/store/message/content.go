package message

import "github.com/trawlfleet/trawl/pkg/tasks"

// Traits are what Trawl itself needs to know of a result's page. They are stored beside the result.
type Traits struct {
	Likeness
	// SetsCookies is set if the page gave the job its first cookies of the site.
	SetsCookies bool `json:"sets_cookies,omitempty"`
	// RowKey is the [tasks.Row.Key] of the result's row.
	RowKey string `json:"row_key,omitempty"`
}

// A Likeness is how a page compares with the others of its site.
type Likeness struct {
	// Content is the digest by which the job tells the page from its site's others, as Tier gave it.
	Content string     `json:"content,omitempty"`
	Tier    tasks.Tier `json:"tier,omitempty"`
	// Repeats is the task that first had the same page, if their URLs do not look alike.
	Repeats string `json:"repeats,omitempty"`
	// IsCommon is set if [ManyURLs] such URLs have given the page.
	IsCommon bool `json:"common,omitempty"`
}

// ManyURLs is how many unlike URLs must give one page before it is taken to stand in
// for theirs, as a login wall or a notice that a page is gone does.
const ManyURLs = 5

// A Claim says which task of a job keeps the page that has some content.
type Claim struct {
	Task string `json:"task"`
	URL  string `json:"url"`
	// Others are the first few unlike URLs that have the same content, and that keep results of their own.
	Others []string `json:"others,omitempty"`
}

// A Deferral has a task wait in the dispatcher, with its page, until others have shown whether it is a duplicate.
// The zero Deferral waits until the job has nothing else to do.
type Deferral struct {
	// After is the task to wait for. It need not have been made yet.
	After string `json:"after,omitempty"`
	// Content makes no wait. It asks whether the job that is being retried has read a page with this digest.
	Content string `json:"content,omitempty"`
}

// MarkDuplicate notes in r that the page at url has the same content, and returns the error that ends its task.
func MarkDuplicate(r *tasks.Result, url string) error {
	r.DuplicateOf = url
	return tasks.Errorf(tasks.CodeDuplicate, "it has the same content as %.300s", url)
}
