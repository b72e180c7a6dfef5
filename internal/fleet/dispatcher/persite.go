package dispatcher

import (
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// To the dispatcher, a job per site is a list of pages whose tasks have many stages. Only its summary differs.

// isDeadSite reports whether a task of a job per site has ended because its host never served the start page.
func (j *job) isDeadSite(t *task, d *done) bool {
	isAtStart := j.spec.Per == tasks.PerSite && t.tries.Site.Pages == 0 && t.need == message.NeedFetch
	isDown := d.Outage && d.Code != tasks.CodeRateLimited || d.Code == tasks.CodeRobotsUnavailable
	return isAtStart && isDown
}

// addUnfinishedSites counts what was spent on the sites that a halt has left between two pages.
func (j *job) addUnfinishedSites(s *tasks.Summary) {
	for _, t := range j.tasks {
		if t != nil {
			s.Usage.Add(t.tries.Site.Spent)
			s.PagesVisited += t.tries.Site.Pages
		}
	}
}
