package e2e

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestWorkersShareARobotsFile(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	site := testkit.NewSite(t, testkit.Pages{"/robots.txt": "User-agent: *\nDisallow: /private", "/a": "a", "/private": "private"})
	f.role("dispatcher")
	for range 2 {
		mapper := f.role("mapper")
		feed := f.start("trawl", "scrape", site.URL+"/a", site.URL+"/private", "--json").exits(3).feed()
		testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), map[string]string{"/a": "done", "/private": "robots"})
		mapper.kill()
	}
	asked := 0
	for _, hit := range site.AllHits() {
		if hit.Target == "/robots.txt" {
			asked++
		}
	}
	testkit.Equal(t, "requests for robots.txt", asked, 1)
}
