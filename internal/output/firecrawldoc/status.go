package firecrawldoc

import "github.com/trawlfleet/trawl/pkg/tasks"

// A Status is that of a crawl or a batch.
type Status string

// The statuses.
const (
	Scraping  Status = "scraping"
	Completed Status = "completed"
	Failed    Status = "failed"
	Canceled  Status = "cancelled" // as the clients spell it
)

// StatusOf returns a job's status, and why if that is Failed. A batch may complete without some of its
// pages, which its errors then list. A crawl that has lost work fails, since nothing lists what it has not found.
func StatusOf(s *tasks.Summary) (_ Status, reason string) {
	switch {
	case s.Status == tasks.StatusRunning:
		return Scraping, ""
	case s.Error != nil && s.Error.Code == tasks.CodeCanceled:
		return Canceled, ""
	case s.Error != nil:
		return Failed, s.Error.Message
	case s.Incomplete != nil && s.Kind == tasks.KindCrawl:
		return Failed, s.Incomplete.Message
	case s.Counts[tasks.StatusDone]+s.Counts[tasks.StatusSkipped] == 0:
		return Failed, "no page could be read; the job's errors say why"
	}
	return Completed, ""
}
